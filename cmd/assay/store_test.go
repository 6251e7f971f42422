package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func sayHello(*mockapi.Request) mockapi.Reply { return mockapi.Reply{Text: "hello"} }

func (m *machine) wantOneFailure(result outcome, words ...string) {
	m.Helper()
	if result.code != 1 || strings.Count(result.stderr, "assay: ") != 1 || strings.Contains(result.stderr, "goroutine") {
		m.Errorf("want exit 1 and one message, got exit %d:\n%s", result.code, result.stderr)
	}
	for _, word := range words {
		if !strings.Contains(result.stderr, word) {
			m.Errorf("the message lacks %q:\n%s", word, result.stderr)
		}
	}
}

func TestUnusableStoreIsLeftAlone(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		spoil func(path string) error
		words []string
	}{
		"newer": {func(path string) error {
			db, err := sql.Open("sqlite", path)
			if err != nil {
				return err
			}
			defer db.Close()
			_, err = db.Exec("PRAGMA user_version = 999")
			return err
		}, []string{"newer version", "Upgrade Assay"}},
		"damaged": {func(path string) error {
			return os.WriteFile(path, bytes.Repeat([]byte("not a database "), 500), 0o600)
		}, []string{"damaged", "move it aside"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "chat", sayHello)
			m.run("hi")
			path := filepath.Join(m.home, "assay.db")
			if err := c.spoil(path); err != nil {
				t.Fatal(err)
			}
			before, _ := os.ReadFile(path)
			m.wantOneFailure(capture(m.command("run", "hi")), c.words...)
			m.wantOneFailure(capture(m.command("sessions", "list")), c.words...)
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the store was changed")
			}
		})
	}
}

// withMounts runs a shell script, in which $0 is Assay, where it may mount
// file systems that nobody else sees.
func (m *machine) withMounts(script string) outcome {
	m.Helper()
	probe := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "none", m.project)
	if output, err := probe.CombinedOutput(); err != nil {
		m.Skipf("needs Linux user namespaces, for a small or read-only disk: %v %s", err, output)
	}
	template := m.command()
	cmd := exec.Command("unshare", "-rm", "sh", "-ec", script, binary)
	cmd.Dir, cmd.Env = template.Dir, template.Env
	return capture(cmd)
}

func TestReadOnlyHome(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", sayHello)
	const readOnly = `mount --bind "$ASSAY_HOME" "$ASSAY_HOME"; mount -o remount,bind,ro "$ASSAY_HOME"; `
	for range 2 { // without a store, then with one
		m.wantOneFailure(m.withMounts(readOnly+`"$0" run hi`), "read-only", "ASSAY_HOME")
		m.wantOneFailure(m.withMounts(readOnly+`"$0" config set agent.max_steps 5`), "read-only", "ASSAY_HOME")
		m.wantOneFailure(m.withMounts(readOnly+`ASSAY_HOME=$ASSAY_HOME/new "$0" run hi`), "read-only", "ASSAY_HOME")
		m.run("hi")
	}
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if strings.HasSuffix(last(request).Text, "wrap up") {
			return mockapi.Reply{Text: fmt.Sprintf("kept: %t", strings.Contains(string(request.Body), "first step"))}
		}
		if steps := resultsSinceUser(request); steps > 0 {
			return shell(fmt.Sprintf("cat /dev/zero > small/filler 2>/dev/null; seq %d 5000", steps))
		}
		return shell("echo first step")
	})
	const small = `mkdir -p small; mount -t tmpfs -o size=2m none small; mkdir small/home; cp "$ASSAY_HOME/config.toml" small/home; export ASSAY_HOME=$PWD/small/home; `

	midTurn := m.withMounts(small + `"$0" run --yes work || code=$?; rm small/filler; "$0" run --continue "wrap up"; exit $code`)
	if m.wantOneFailure(midTurn, "is full", "Free some space"); midTurn.stdout != "kept: true\n" {
		t.Errorf("after making room, --continue gave %q\n%s", midTurn.stdout, midTurn.stderr)
	}
	const fill = `cat /dev/zero > small/filler 2>/dev/null || true; `
	m.wantOneFailure(m.withMounts(small+fill+`"$0" run work`), "is full", "Free some space")
	edit := m.withMounts(small + fill + `"$0" config set agent.max_steps 5 || code=$?; "$0" config get model.name; exit $code`)
	if m.wantOneFailure(edit, "is full"); edit.stdout != "main\n" {
		t.Errorf("the configuration did not survive: %q", edit.stdout)
	}
}
