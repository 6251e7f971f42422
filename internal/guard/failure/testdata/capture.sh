#!/bin/sh
# Regenerates BATCH.jsonl from BATCH.txt: sh capture.sh first
#
# Needs Linux, git, curl, go, npm, python3 with pip, make and cc. The scenarios
# run with only a loopback interface, and with no capabilities, so that file
# permissions bind root too.
set -eu
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go build -o "$scratch/capture" ./capture
GOCACHE=$(go env GOCACHE)
PATH=$(python3 -c 'import os, sys; print(os.path.dirname(sys.executable))'):$(go env GOROOT)/bin:$PATH
export GOCACHE PATH
unshare -rn sh -c 'ip link set lo up && exec setpriv --bounding-set=-all --inh-caps=-all "$0"' "$scratch/capture" <"$1.txt" >"$scratch/out"
mv "$scratch/out" "$1.jsonl"
