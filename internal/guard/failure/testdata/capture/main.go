// Command capture runs real programs into errors and prints what they said, as
// JSON Lines. Run it through ../capture.sh, which cuts it off from the network.
//
// In its input, a line "[class]" names the cause that the lines below it
// arrange. Each of those is a bash line, run in an empty folder.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

type capture struct {
	Class    string `json:"class"`
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	Output   string `json:"output"`
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("the interface %s is up; run capture.sh, so that nothing leaves this machine", i.Name)
		}
	}
	scenarios, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "capture")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	env, err := serve()
	if err != nil {
		return err
	}
	env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+root, "LANG=C.UTF-8", "GOCACHE="+os.Getenv("GOCACHE"),
		"GOENV=off", "GOTOOLCHAIN=local", "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-vet=off", "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"npm_config_registry=http://127.0.0.1:9", "npm_config_fetch_retries=0", "npm_config_update_notifier=false", "npm_config_audit=false",
		"PIP_CONFIG_FILE=/dev/null", "PIP_INDEX_URL=http://127.0.0.1:9", "PIP_RETRIES=1", "PIP_DISABLE_PIP_VERSION_CHECK=1")

	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	class := ""
	for line := range strings.Lines(string(scenarios)) {
		switch line = strings.TrimSpace(line); {
		case line == "", line[0] == '#':
		case line[0] == '[' && !strings.Contains(line, " "):
			class = strings.Trim(line, "[]")
		default:
			c, err := play(root, env, line)
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
			c.Class = class
			if err := out.Encode(c); err != nil {
				return err
			}
		}
	}
	return nil
}

const prelude = `repo() { git init -q -b main . && git config user.name t && git config user.email t@example.com && echo one > a && git add a && git commit -qm one; }
mod() { printf 'module m\n\ngo 1.21\n' > go.mod; }
prog() { mod; printf 'package main\n%b\n' "$1" > main.go; }
gotest() { mod; printf 'package m\nimport "testing"\n%b\n' "$1" > m_test.go; go test ./...; }
mk() { printf '%b\n' "$1" > Makefile; }
py() { printf '%b\n' "$1" > app.py; python3 app.py; }
pytests() { printf 'import unittest\nclass T(unittest.TestCase):\n%b\n' "$1" > test_app.py; python3 -m unittest; }
jstest() { printf '{"scripts":{"test":"node --test"}}' > package.json; printf 'const test=require("node:test"),assert=require("assert");\n%b\n' "$1" > a.test.js; npm test; }
eval "$1"`

func play(root string, env []string, line string) (capture, error) {
	dir, err := os.MkdirTemp(root, "")
	if err != nil {
		return capture{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", prelude, "bash", line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, env, time.Second
	output, err := cmd.CombinedOutput()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed || ctx.Err() != nil {
		return capture{}, fmt.Errorf("it did not fail by itself (%v): %s", err, output)
	}
	return capture{Command: line, ExitCode: exit.ExitCode(), Output: scrub(string(output), root, dir)}, nil
}

// scrub removes what is particular to the machine that ran the capture.
func scrub(output, root, dir string) string {
	output = strings.NewReplacer(dir, "/project", root, "/home/user").Replace(output)
	if name, err := os.Hostname(); err == nil && len(name) > 3 {
		output = strings.ReplaceAll(output, name, "machine")
	}
	for _, program := range []string{"python3", "go", "node"} {
		if path, err := exec.LookPath(program); err == nil {
			output = strings.ReplaceAll(output, filepath.Dir(filepath.Dir(path))+"/", "/usr/")
		}
	}
	output = regexp.MustCompile(`on \S+:53\b`).ReplaceAllString(output, "on 192.0.2.1:53")
	return regexp.MustCompile(`udp \S+:53\b`).ReplaceAllString(output, "udp 192.0.2.1:53")
}
