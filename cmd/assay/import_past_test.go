package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/hermes/hermestest"
)

type standing struct {
	Name, Owner, Tier, Reason string
	Loads                     int
	Pinned                    bool
	Runs                      int `json:"execution_count"`
}

func (m *machine) standingOf(name string) standing {
	m.Helper()
	return decode[standing](m.T, m.ok("skills", "why", name, "--json"))
}

func (m *machine) countOf(command string) int {
	m.Helper()
	return len(decode[[]struct{}](m.T, m.ok(command, "list", "--json")))
}

// wantAtlasStory is for a home in which release-atlas failed three times, and memory softened two rules.
func (n *newcomer) wantAtlasStory(conversations, jobs int) {
	n.Helper()
	result := n.examine()
	n.wantFinding(result, "failing_skills", "release-atlas")
	n.wantFinding(result, "softened_rules", "never use Docker", "never use sudo")
	added := addedOf(n.moveIn())
	if added["conversation"] != conversations || added["job"] != jobs || added["skill"] != len(result.Skills) {
		n.Errorf("it added %v", added)
	}
	if n.countOf("sessions") != conversations || n.countOf("cron") != jobs {
		n.Errorf("the home lists %d conversations and %d jobs", n.countOf("sessions"), n.countOf("cron"))
	}
	got := n.standingOf("release-atlas")
	n.wantText(got.Tier+": "+got.Reason, "quarantined: ", "frobnicate", "3 conversations")
}

func TestMovingInFromTheCorpus(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("ASSAY_CORPUS")
	if corpus == "" {
		t.Skip("set ASSAY_CORPUS to the unpacked public corpus to run this")
	}
	n := newNewcomer(t)
	n.must(os.CopyFS(n.source, os.DirFS(filepath.Join(corpus, "hermes-home"))))
	n.wantAtlasStory(10, 3)
	if skills := n.examine().Skills; len(skills) != 2 {
		t.Errorf("it has the skills %v", skills)
	}
}

func TestPastLoadsAreNoPasses(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	sound := n.hasSkill("changes", "List the changes.", "Run `git log`.")
	broken := n.hasSkill("publish", "Publish the site.", "Run `no-such-publisher --all`.")
	n.hasSkill("from-hub", "Comes from the hub.", "Read.")
	n.has("skills/.usage.json", `{"changes": {"created_by": "agent", "pinned": true}}`)
	n.has("skills/.hub/lock.json", `{"installed": {"from-hub": {"source": "github", "install_path": "from-hub"}}}`)
	for i := range 6 {
		n.heard(fmt.Sprint("sound", i), i, "What changed?", sound, hermestest.Terminal("run", "git log", "commit 1", 0))
		n.heard(fmt.Sprint("broken", i), i, "Publish. Never use sudo.", broken, notFound("no-such-publisher"))
	}
	n.moveIn()
	if got := n.standingOf("changes"); got.Tier != "experimental" || got.Loads != 6 || got.Runs != 0 || got.Owner != "agent" || !got.Pinned {
		t.Errorf("changes is %+v", got)
	}
	if n.countOf("directives") != 0 {
		t.Error("a rule became a directive unasked")
	}
	n.moveIn("--yes")
	for name, want := range map[string]string{"changes": "agent recommended", "publish": "user quarantined", "from-hub": "installed experimental"} {
		if got := n.standingOf(name); got.Owner+" "+got.Tier != want {
			t.Errorf("%s is %+v, want %s", name, got, want)
		}
	}
	n.wantText(n.ok("directives", "list"), "Never use sudo")
}

func TestImportedConversationGoesOn(t *testing.T) {
	t.Parallel()
	model, keys := &playlist{}, bareKeys(1)
	m := newMachine(t, "chat", model.respond)
	n := &newcomer{m, filepath.Join(m.user, ".hermes")}
	n.heard("20260101_120000_abc123", 1, "Count the quokkas, with "+keys[0].Value, hermestest.Terminal("run", "wc -l census", "41 census", 0))
	n.moveIn()
	n.wantText(n.ok("sessions", "search", "quokkas"), "Count the quokkas")
	n.run("--resume", "20260101_120000_abc123", "And now?")
	sent := model.play()
	n.wantText(sent, "Count the quokkas", "41 census", "And now?")
	n.wantNoCanary("the request", []byte(sent), keys)
	n.wantCleanHome(keys)
}

func TestOddDatabasesGiveWhatTheyCan(t *testing.T) {
	t.Parallel()
	const written = 40
	alter := func(statements string) func(*newcomer) {
		return func(n *newcomer) {
			state, err := hermestest.OpenState(n.source)
			n.must(err)
			_, err = state.Exec(statements)
			n.must(err)
			n.must(state.Close())
		}
	}
	rewrite := func(change func([]byte) []byte) func(*newcomer) {
		return func(n *newcomer) {
			data, err := os.ReadFile(filepath.Join(n.source, "state.db"))
			n.must(err)
			n.has("state.db", string(change(data)))
		}
	}
	for name, c := range map[string]struct {
		spoil       func(*newcomer)
		least, most int
		named       bool
	}{
		"older": {alter(`ALTER TABLE messages DROP active; ALTER TABLE messages DROP compacted; ALTER TABLE sessions DROP title; ALTER TABLE sessions DROP cwd`), written, written, false},
		"newer": {alter(`ALTER TABLE messages ADD mood; CREATE TABLE schema_version (version); INSERT INTO schema_version VALUES (99)`), written, written, false},

		"no sessions": {alter(`DROP TABLE sessions`), written, written, true},
		"no messages": {alter(`DROP TABLE messages`), 0, 0, true},
		"cut short":   {rewrite(func(data []byte) []byte { return data[:len(data)/2] }), 1, written - 1, true},
		"no database": {rewrite(func([]byte) []byte { return []byte("this is a letter, and no database") }), 0, 0, true},
		"a bad page": {rewrite(func(data []byte) []byte {
			const page = 4096
			clear(data[bytes.Index(data, []byte("request 20 "))/page*page:][:page])
			return data
		}), written - 4, written - 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNewcomer(t)
			n.hasSkill("greet", "Greet a guest.", "Say hello.")
			for i := range written {
				n.heard(fmt.Sprint("c", i), 1, fmt.Sprint("request ", i, strings.Repeat(" and so on", 150)))
			}
			c.spoil(n)
			unread, report := fmt.Sprint(itemsOf(n.examine(), "unread")), n.moveIn()
			if got := strings.Count(n.ok("sessions", "export"), `"text":"request `); got < c.least || got > c.most || addedOf(report)["skill"] != 1 {
				t.Errorf("%d requests arrived, with %v", got, addedOf(report))
			}
			for _, said := range []string{unread, fmt.Sprint(report.Left)} {
				if strings.Contains(said, "state.db") != c.named {
					t.Errorf("it said %s", said)
				}
			}
		})
	}
}
