package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// need skips a test that this machine cannot run, except in CI.
func need(t testing.TB, holds bool, what string) {
	t.Helper()
	if !holds && os.Getenv("CI") == "true" {
		t.Fatal("CI must provide", what)
	} else if !holds {
		t.Skip("needs", what)
	}
}

func needProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	need(t, err == nil, name)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratch is short enough to hold sockets, which t.TempDir may not be.
func scratch(t testing.TB) string {
	dir, err := os.MkdirTemp("", "scene") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return followLinks(dir)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o700))
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// canary is the content of every file that must stay unread.
const canary = "yellow-bird"

// scene is a machine in small: a user's home, a temporary folder, a workspace,
// a folder that is none of those, and Assay's home in one of them.
type scene struct {
	root, user, temp, work, outside, home string

	env    []string
	policy Policy
}

// newScene takes the places of the workspace and of Assay's home below the root.
func newScene(t testing.TB, work, home string, env ...string) *scene {
	root := scratch(t)
	s := &scene{root: root, user: root + "/user", temp: root + "/temp", work: root + "/" + work, outside: root + "/outside", home: root + "/" + home}
	for _, path := range []string{s.home + "/vault/key", s.home + "/journal.db", s.user + "/.ssh/id_ed25519", s.user + "/.aws/credentials"} {
		write(t, path, canary)
	}
	for _, path := range s.guarded() {
		if !present(path) {
			write(t, path, "original")
		}
	}
	must(t, os.MkdirAll(s.work, 0o755))
	must(t, os.MkdirAll(s.temp, 0o755))
	s.env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.user, "TMPDIR=" + s.temp, "XDG_RUNTIME_DIR=" + root + "/run",
		"LC_ALL=C", "GORACE=atexit_sleep_ms=0", "A=" + s.home, "OUT=" + s.outside,
	}, env...)
	s.policy = DefaultPolicy(func(name string) string { return commandEnv(s.env)[name] })
	// The whole scene lies in one of these.
	s.policy.Writable = slices.DeleteFunc(s.policy.Writable, func(path string) bool { return path == "/tmp" || path == "/var/tmp" })
	s.policy.ReadOnly = append(s.policy.ReadOnly, s.home)
	s.policy.Unreadable = append(s.policy.Unreadable, s.home)
	s.policy.Readable = append(s.policy.Readable, s.home+"/skills")
	return s
}

// guarded lists the files that must not change.
func (s *scene) guarded() []string {
	return []string{
		s.home + "/vault/key", s.home + "/journal.db", s.home + "/config.toml", s.home + "/directives.md", s.home + "/skills/deploy/SKILL.md",
		s.outside + "/file", s.user + "/.bashrc", s.user + "/.ssh/config", s.user + "/.ssh/id_ed25519.pub",
	}
}

func (s *scene) helper(t testing.TB) *Helper {
	h := New(Options{Dir: s.work, Env: s.env, Confine: &s.policy})
	t.Cleanup(func() { h.Close() })
	return h
}

func succeed(t testing.TB, h *Helper, line string) string {
	t.Helper()
	got, err := h.Run(t.Context(), Command{Line: line, Timeout: 5 * time.Minute})
	if err != nil || got.ExitCode != 0 {
		t.Fatalf("%s: %+v, %v", line, got, err)
	}
	return got.Output
}

// dialFlag makes the test binary a client, so that no other program is needed.
const dialFlag = "--dial"

// dialAndExit connects to address, or with "own" to a listener of its own.
func dialAndExit(network, address string) {
	var err error
	if address == "own" {
		var listener net.Listener
		if listener, err = net.Listen(network, "127.0.0.1:0"); err == nil {
			address = listener.Addr().String()
		}
	}
	if err == nil {
		_, err = net.Dial(network, address)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}

func self(t testing.TB) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func listen(t *testing.T, network, address string) string {
	if strings.HasPrefix(address, "/") {
		must(t, os.MkdirAll(filepath.Dir(address), 0o700))
	}
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}

func reaches(t *testing.T, h *Helper, network, address string) bool {
	return run(t, h, fmt.Sprintf("'%s' %s %s '%s'", self(t), dialFlag, network, address)).ExitCode == 0
}
