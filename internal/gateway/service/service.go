// Package service has the system keep the gateway running: systemd on Linux, and launchd on macOS.
package service

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/fsutil"
)

// Spec is what to run.
type Spec struct {
	Name    string // letters, digits, - and _
	Command []string
	Env     []string // NAME=value, and never a secret: the file is plain text
	Log     string   // for a system that keeps none itself
}

// Service is a Spec as one system wants it.
type Service struct {
	Path, Text string
	Logs       string // the command that shows them

	enable, start, stop, disable [][]string
	linger                       []string
}

// For describes the service for an operating system, and for the user with a home folder and an id.
func For(system, userHome string, uid int, spec Spec) (Service, error) {
	if all := strings.Join(append(spec.Command, spec.Env...), ""); strings.ContainsFunc(all, func(r rune) bool { return r < ' ' }) {
		return Service{}, errors.New("a path or variable of the service has a control character in it")
	}
	switch system {
	case "linux":
		return systemd(userHome, uid, spec), nil
	case "darwin":
		return launchd(userHome, uid, spec), nil
	}
	return Service{}, fmt.Errorf("no service can be installed on %s", system)
}

// Installed reports whether the service's file exists.
func (s Service) Installed() bool {
	_, err := os.Stat(s.Path)
	return err == nil
}

// Install writes the file and starts the service, anew if it ran. The warning is for one that will stop at logout.
func (s Service) Install(ctx context.Context) (warning string, err error) {
	existed := s.Installed()
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o755); err != nil {
		return "", err
	}
	if err := fsutil.WriteFile(s.Path, []byte(s.Text), 0o644); err != nil {
		return "", err
	}
	if err := run(ctx, s.enable); err != nil {
		if !existed {
			_ = os.Remove(s.Path) // or stop and start would take it for a working service
		}
		return "", err
	}
	if s.linger != nil && run(ctx, [][]string{s.linger}) != nil {
		warning = "It will stop when you log out, unless you run: sudo " + strings.Join(s.linger, " ")
	}
	return warning, s.Start(ctx)
}

// Start starts the service, anew if it ran.
func (s Service) Start(ctx context.Context) error { return run(ctx, s.start) }

// Stop stops the service until the next start or boot.
func (s Service) Stop(ctx context.Context) error { return run(ctx, s.stop) }

// Uninstall stops the service and removes its file.
func (s Service) Uninstall(ctx context.Context) error {
	return errors.Join(run(ctx, s.disable), os.Remove(s.Path))
}

// run runs commands in order. One that starts with "-" may fail.
func run(ctx context.Context, commands [][]string) error {
	for _, command := range commands {
		program, optional := strings.CutPrefix(command[0], "-")
		output, err := exec.CommandContext(ctx, program, command[1:]...).CombinedOutput()
		if err != nil && !optional {
			return fmt.Errorf("`%s %s` failed: %s", program, strings.Join(command[1:], " "), strings.TrimSpace(string(output)+" ("+err.Error()+")"))
		}
	}
	return nil
}
