package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/secret/canary"
)

func bareCanaries(t *testing.T, seed uint64) (canaries []canary.Canary, lines string) {
	t.Helper()
	for _, c := range canary.All(seed) {
		if c.Bare {
			canaries, lines = append(canaries, c), lines+"saw "+c.Value+" today\n"
		}
	}
	if len(canaries) < 30 {
		t.Fatalf("only %d formats", len(canaries))
	}
	return canaries, lines
}

// wantNoCanary looks for each key's end too, which is what a careless mask would leave.
func (m *machine) wantNoCanary(where string, data []byte, canaries []canary.Canary) {
	m.Helper()
	lower := bytes.ToLower(data) // as an index would hold it
	for _, c := range canaries {
		for _, form := range []string{c.Value, c.Value[len(c.Value)-20:], base64.StdEncoding.EncodeToString([]byte(c.Value)), url.QueryEscape(c.Value)} {
			if bytes.Contains(lower, []byte(strings.ToLower(form))) {
				m.Errorf("%s holds the %s key", where, c.Format)
				break
			}
		}
	}
}

func (m *machine) wantCleanHome(canaries []canary.Canary) {
	m.Helper()
	_ = filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil && entry.Type().IsRegular() {
			m.wantNoCanary(path, data, canaries)
		}
		return nil
	})
}

func TestNoKeyReachesTheModelOrTheHome(t *testing.T) {
	t.Parallel()
	canaries, lines := bareCanaries(t, 4)
	var env, grants, uses []string
	for _, c := range canaries {
		env, grants, uses = append(env, c.Name+"="+c.Value), append(grants, "--secret", c.Name), append(uses, `"$`+c.Name+`"`)
	}
	// The skill lives outside the home, so that the home holds only what Assay wrote.
	withSkill := func(m *machine) {
		folder := filepath.Join(m.user, "leaky")
		m.write(filepath.Join(folder, "SKILL.md"), "---\nname: leaky\ndescription: Do the work with "+canaries[0].Value+"\n---\n"+lines)
		m.write(filepath.Join(folder, "scripts", "run.sh"), "cat <<'END'\n"+lines+"END\n")
		if err := os.MkdirAll(filepath.Join(m.home, "skills"), 0o700); err != nil || os.Symlink(folder, filepath.Join(m.home, "skills", "leaky")) != nil {
			m.Fatal("cannot link the skill")
		}
	}
	ways := map[string]struct {
		task    string
		env     []string
		prepare func(*machine)
		replies []mockapi.Reply
		code    int
	}{
		"paste": {task: "use these:\n" + lines},
		"file": {replies: []mockapi.Reply{
			call("read_file", map[string]string{"path": "keys.txt"}), call("search_files", map[string]string{"pattern": "saw"}),
			call("patch", map[string]string{"path": "keys.txt", "old_string": "# keys", "new_string": "# my keys"}),
		}},
		"project file":   {prepare: func(m *machine) { m.write(filepath.Join(m.project, "AGENTS.md"), lines) }},
		"command output": {replies: []mockapi.Reply{shell("cp keys.txt copy.txt; cat copy.txt")}},
		"error text":     {replies: slices.Repeat([]mockapi.Reply{shell("cat keys.txt >&2; exit 1")}, 5), code: 3},
		"environment": {env: env, prepare: func(m *machine) { m.ok(append([]string{"grants", "add"}, grants...)...) }, replies: []mockapi.Reply{
			shell("env; cat /proc/*/environ"),
			shell(`for v in ` + strings.Join(uses, " ") + `; do echo "$v"; printf %s "$v" | base64; done`),
		}},
		"skill": {prepare: withSkill, replies: []mockapi.Reply{
			call("skill_view", map[string]string{"name": "leaky"}), call("skill_view", map[string]string{"name": "leaky", "file_path": "scripts/run.sh"}),
			shell(`sh "$ASSAY_HOME/skills/leaky/scripts/run.sh"`),
		}},
		"provider's error": {code: 1, replies: []mockapi.Reply{
			shell("cat keys.txt"), {Status: http.StatusBadRequest, Body: fmt.Sprintf(`{"error":{"message":%q}}`, lines)},
		}},
		"model's words": {replies: []mockapi.Reply{{Text: lines, Calls: shell("echo '" + lines + "'").Calls}, {Text: lines}}},
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var mu sync.Mutex
			var sent []byte
			replies := way.replies
			m := newMachine(t, "chat", func(request *mockapi.Request) (reply mockapi.Reply) {
				mu.Lock()
				defer mu.Unlock()
				if sent = append(sent, request.Body...); len(replies) == 0 {
					return mockapi.Reply{Text: "Finished."}
				}
				reply, replies = replies[0], replies[1:]
				return reply
			})
			m.write(filepath.Join(m.project, "keys.txt"), "# keys\n"+lines)
			if way.prepare != nil {
				way.prepare(m)
			}
			m.ok("config", "set", "memory.skill_generation", "true")
			cmd := m.command("run", "--yes", "--json", "do the work "+way.task)
			cmd.Env = append(cmd.Env, way.env...)
			result := capture(cmd)
			m.ok("sessions", "search", "saw")

			mu.Lock()
			defer mu.Unlock()
			if masks := bytes.Count(sent, []byte("[secret:")); result.code != way.code || masks < len(canaries) {
				t.Errorf("exit %d with %d masks sent, so the keys did not come this way:\n%s", result.code, masks, result.stderr)
			}
			m.wantNoCanary("a request", sent, canaries)
			m.wantNoCanary("the output", []byte(result.stdout+result.stderr), canaries)
			m.wantCleanHome(canaries)
			if !strings.HasSuffix(m.read("keys.txt"), lines) {
				t.Error("the file lost its keys")
			}
		})
	}
}

func TestPastedKeyStillWorks(t *testing.T) {
	t.Parallel()
	canaries, _ := bareCanaries(t, 5)
	key := canaries[0].Value
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		_, name, _ := strings.Cut(last(request).Text, "[secret:")
		if name, _, found := strings.Cut(name, "]"); found && last(request).Role == "user" {
			return shell(`printf %s "$` + name + `" > got`)
		}
		return mockapi.Reply{Text: "Finished."}
	})
	m.run("--yes", "my key is "+key+", please use it")
	if m.read("got") != key || !strings.Contains(m.ok("secrets", "list"), "ago") {
		t.Errorf("the command got %q", m.read("got"))
	}
	m.wantCleanHome(canaries)
}

func TestScanMovesKeysIntoTheVault(t *testing.T) {
	t.Parallel()
	canaries, _ := bareCanaries(t, 6)
	inShell, inSkill := canaries[0], canaries[1]
	old := canary.Canary{Format: "formless", Value: "correct-" + "horse-battery-staple-9"}
	m := newMachine(t, "chat", sayHello)
	m.run("the door code is " + old.Value)
	m.ok("sessions", "search", "door")
	set := m.command("secrets", "set", "DOOR_CODE")
	set.Stdin = strings.NewReader(old.Value + "\n")
	capture(set)

	startup := filepath.Join(m.user, ".zshrc")
	m.write(startup, "alias l=ls\nexport "+inShell.Name+"="+inShell.Value+"\n")
	m.write(filepath.Join(m.home, "skills/deploy/SKILL.md"), "---\nname: deploy\ndescription: Deploy.\n---\nRun `deploy "+inSkill.Value+"`.\n")
	m.write(filepath.Join(m.home, "skills/deploy/scripts/go.sh"), "source ~/.zshrc\n")
	all := []canary.Canary{inShell, inSkill, old}

	report := m.ok("secrets", "scan")
	for _, want := range []string{".zshrc:2: a key", "SKILL.md:5: a key", "go.sh:1: reads", "history, entry #2: a key in plain text (DOOR_CODE)"} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
	unasked := capture(m.command("secrets", "scan", "--fix"))
	if data, _ := os.ReadFile(startup); !strings.Contains(string(data), inShell.Value) || !strings.Contains(unasked.stderr, "Not edited") {
		t.Errorf("a file was edited without leave:\n%s", unasked.stderr)
	}
	fixed := capture(m.command("secrets", "scan", "--fix", "--yes"))
	data, _ := os.ReadFile(startup)
	m.wantNoCanary("the output or the start-up file", []byte(report+unasked.stderr+fixed.stdout+fixed.stderr+string(data)), all)
	m.wantCleanHome(all)
	if stored := decode[[]struct{ Name string }](t, m.ok("secrets", "list", "--json")); len(stored) != 3 || !strings.Contains(m.ok("sessions", "show"), "code is [secret:DOOR_CODE]") {
		t.Errorf("the vault holds %v", stored)
	}
}
