package service

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// Every failure is restarted: a mistake in the settings exits with 2, but so does a crash of Go's runtime.
// The gateway ends its own commands, so only it is sent SIGTERM.
const unit = `[Unit]
Description=Assay's gateway
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
ExecStart=%s
%sRestart=on-failure
RestartSec=5
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`

// systemd makes a unit of the user's, or for root, who may have no user manager, one of the system's.
func systemd(userHome string, uid int, spec Spec) Service {
	name, dir, scope := spec.Name+".service", filepath.Join(userHome, ".config", "systemd", "user"), []string{"--user"}
	linger := []string{"loginctl", "--no-ask-password", "enable-linger", strconv.Itoa(uid)}
	if uid == 0 {
		dir, scope, linger = "/etc/systemd/system", nil, nil
	}
	control := func(args ...string) []string { return append(append([]string{"systemctl"}, scope...), args...) }
	var words []string
	for i, word := range spec.Command {
		if i > 0 { // the program's path is never expanded
			word = strings.ReplaceAll(word, "$", "$$")
		}
		words = append(words, quote(word))
	}
	env := ""
	for _, pair := range spec.Env {
		env += "Environment=" + quote(pair) + "\n"
	}
	return Service{
		Path: filepath.Join(dir, name), Text: fmt.Sprintf(unit, strings.Join(words, " "), env),
		Logs:   strings.Join(append(append([]string{"journalctl"}, scope...), "-u", spec.Name), " "),
		enable: [][]string{control("daemon-reload"), control("enable", name)}, disable: [][]string{control("disable", "--now", name)},
		start: [][]string{control("restart", name)}, stop: [][]string{control("stop", name)}, linger: linger,
	}
}

func quote(word string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word) + `"`
}
