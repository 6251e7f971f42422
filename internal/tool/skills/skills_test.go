package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/tool"
)

const limit = 2000

type bench struct {
	*testing.T
	root  string
	book  ledger.Ledger
	tools map[string]*tool.Tool
}

func newBench(t *testing.T) bench {
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	b := bench{T: t, root: t.TempDir(), tools: map[string]*tool.Tool{}}
	b.book = ledger.Ledger{Store: store, Library: skill.Open(b.root, "")}
	t.Cleanup(func() { _, _ = b.book.Library.Close(), store.Close() })
	for _, each := range Tools(b.book, Options{Conversation: "c42"}) {
		b.tools[each.Name] = each
	}
	return b
}

func (b bench) put(name, content string) {
	path := filepath.Join(b.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		b.Fatal(err)
	}
}

// call runs a tool and checks its status, its size and the parts of its text.
func (b bench) call(name, args string, status tool.Status, parts ...string) tool.Result {
	b.Helper()
	_, run, err := b.tools[name].Prepare(json.RawMessage(args))
	if err != nil {
		b.Fatal(err)
	}
	result := run(tool.WithOutputLimit(b.Context(), limit))
	if result.Status != status || len(result.Text) > limit {
		b.Fatalf("%s: %s, %d bytes: %s", args, result.Status, len(result.Text), result.Text)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			b.Errorf("%s: no %q in\n%s", args, part, result.Text)
		}
	}
	return result
}

// pages follows the notes that say how to read on.
func (b bench) pages(name, args string) (texts []string, loads int) {
	note := regexp.MustCompile(`\[\d+ more.*offset=(\d+).*\]$`)
	for offset := "0"; ; {
		result := b.call(name, `{`+args+`"offset":`+offset+`}`, tool.StatusOK)
		texts = append(texts, note.ReplaceAllString(result.Text, ""))
		if result.Skill != nil {
			loads++
		}
		if !result.Truncated {
			return texts, loads
		}
		offset = note.FindStringSubmatch(result.Text)[1]
	}
}

func TestSpecsAreSmall(t *testing.T) {
	b := newBench(t)
	for name, most := range map[string]int{"skill_view": 350, "skill_manage": 1000, "skills_list": 350} {
		data, _ := json.Marshal(b.tools[name].Spec())
		if t.Logf("%d bytes: %s", len(data), data); len(data) >= most {
			t.Errorf("%s is over %d bytes", name, most)
		}
	}
}

func TestLifeOfASkill(t *testing.T) {
	b := newBench(t)
	created := b.call("skill_manage", `{"name": "own", "operations": [
		{"action": "create", "category": "ops", "description": "Ship it", "content": "Run ${HERMES_SKILL_DIR}/go.sh ${HERMES_SESSION_ID} ${HOME}"},
		{"action": "write_file", "file_path": "go.sh", "file_content": "echo one"}]}`, tool.StatusOK)
	viewed := b.call("skill_view", `{"name": "own"}`, tool.StatusOK,
		"experimental (unproven)", "Ship it", "file_path): go.sh", b.root+"/ops/own/go.sh c42 ${HOME}")
	if created.Skill.Action != tool.SkillCreated || viewed.Skill.Action != tool.SkillLoaded || viewed.Skill.Version != created.Skill.Version {
		t.Errorf("created %+v, viewed %+v", created.Skill, viewed.Skill)
	}
	b.call("skill_manage", `{"action": "create", "name": "own", "description": "d", "content": "b"}`, tool.StatusFailed, "already")

	patched := b.call("skill_manage", `{"action": "patch", "name": "own", "file_path": "go.sh", "old_string": " one", "new_string": ""}`, tool.StatusOK)
	if patched.Skill.Action != tool.SkillUpdated || patched.Skill.Version == created.Skill.Version || !strings.Contains(patched.Diff, "-echo one") {
		t.Errorf("got %+v", patched)
	}
	b.call("skill_view", `{"name": "own", "file_path": "go.sh"}`, tool.StatusOK, "echo")
	b.call("skill_view", `{"name": "own", "file_path": "no.sh"}`, tool.StatusFailed, "go.sh")
	b.call("skill_view", `{"name": "own", "file_path": "../../.lock"}`, tool.StatusFailed, "inside the skill's folder")

	partial := b.call("skill_manage", `{"operations": [{"action": "edit", "name": "own", "content": "New."},
		{"action": "remove_file", "file_path": "no.sh"}]}`, tool.StatusFailed, "operation 2 failed, so nothing was changed")
	if now := b.call("skill_view", `{"name": "own"}`, tool.StatusOK); partial.Skill != nil || now.Skill.Version != patched.Skill.Version {
		t.Error("half of a change was made")
	}
	if archived := b.call("skill_manage", `{"action": "delete", "name": "own"}`, tool.StatusOK, ".archive"); archived.Skill.Action != tool.SkillArchived {
		t.Errorf("got %+v", archived.Skill)
	}
	b.call("skill_view", `{"name": "own"}`, tool.StatusFailed, "no skill is named")
}

func TestPatchTakesTextAsItWasViewed(t *testing.T) {
	b := newBench(t)
	b.put("own/SKILL.md", "Run ${HERMES_SKILL_DIR}/a.sh")
	args := fmt.Sprintf(`{"action": "patch", "name": "own", "old_string": %q, "new_string": %q}`, b.root+"/own/a.sh", b.root+"/own/b.sh")
	if diff := b.call("skill_manage", args, tool.StatusOK).Diff; !strings.Contains(diff, "+Run ${HERMES_SKILL_DIR}/b.sh") {
		t.Errorf("got\n%s", diff)
	}
}

func TestIncompleteCallsChangeNothing(t *testing.T) {
	b := newBench(t)
	b.put("own/SKILL.md", "Keep.")
	for args, want := range map[string]string{
		`{}`:                   "needs action",
		`{"action": "delete"}`: "needs name",
		`{"action": "patch", "name": "own", "old_string": "Keep"}`:                                               "new_string",
		`{"action": "write_file", "name": "own", "file_path": "x"}`:                                              "file_content",
		`{"action": "edit", "name": "own", "file_path": "x", "content": "c"}`:                                    "write_file",
		`{"operations": [{"action": "edit", "name": "own", "content": "c"}, {"action": "delete"}]}`:              "alone",
		`{"operations": [{"action": "edit", "name": "own", "content": "c"}, {"action": "delete", "name": "x"}]}`: "one skill",
	} {
		b.call("skill_manage", args, tool.StatusFailed, want)
	}
	b.call("skill_view", `{"name": "own"}`, tool.StatusOK, "Keep.")
}

func TestOnlyTheAgentsUnprovenSkillsChangeAtOnce(t *testing.T) {
	for _, op := range []string{
		`"action": "delete"`, `"action": "edit", "content": "c"`, `"action": "patch", "old_string": "Text", "new_string": "t"`,
		`"action": "write_file", "file_path": "x", "file_content": ""`, `"action": "remove_file", "file_path": "y"`,
	} {
		b := newBench(t)
		b.put("theirs/SKILL.md", "Text.")
		b.put("theirs/y", "")
		for _, name := range []string{"own", "approved", "pinned", "reworded"} {
			b.call("skill_manage", `{"name": "`+name+`", "operations": [{"action": "create", "description": "d", "content": "Text."},
				{"action": "write_file", "file_path": "y", "file_content": ""}]}`, tool.StatusOK)
		}
		b.put("reworded/SKILL.md", "Text of mine.")
		approved, _ := b.book.Library.Get(t.Context(), "approved")
		if err := errors.Join(b.book.Rule(approved, journal.Verdict{Ruling: journal.RuleApprove}), b.book.Pin(journal.Pin{Pattern: "pin*"})); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"own", "theirs", "approved", "pinned", "reworded"} {
			s, _ := b.book.Library.Get(t.Context(), name)
			before, _ := skill.Version(s)
			result := b.call("skill_manage", fmt.Sprintf(`{"name": %q, %s}`, strings.ToUpper(name), op), tool.StatusOK)
			after, _ := skill.Version(s)
			if waits := name != "own"; (before == after) != waits || (result.Skill.Action == tool.SkillProposed) != waits {
				t.Errorf("%s, %s: %s", name, op, result.Text)
			}
		}
	}
}

func TestARejectedSkillCannotBeWrittenAfresh(t *testing.T) {
	b := newBench(t)
	b.call("skill_manage", `{"action":"create","name":"ship-app","description":"Ship the app.","content":"Push to the live server."}`, tool.StatusOK)
	s, err := b.book.Library.Get(t.Context(), "ship-app")
	if err := errors.Join(err, b.book.Rule(s, journal.Verdict{Ruling: journal.RuleReject})); err != nil {
		t.Fatal(err)
	}
	b.call("skill_manage", `{"action":"delete","name":"ship-app"}`, tool.StatusOK, "proposal")
	b.call("skill_manage", `{"action":"create","name":"app-shipping","description":"Ship the app.","content":"Push it to the live server."}`, tool.StatusOK, "an edit of that one")
	b.call("skill_view", `{"name":"ship-app"}`, tool.StatusOK, "you rejected it", "Push it")
}

func TestLongSkillIsReadInPages(t *testing.T) {
	b := newBench(t)
	body := strings.Repeat("A step.\n", 500) + strings.Repeat("界", 2000)
	b.put("long/SKILL.md", body)
	for i := range 100 {
		b.put(fmt.Sprintf("long/references/%d.md", i), "x")
	}
	texts, loads := b.pages("skill_view", `"name": "long",`)
	var whole string
	for i, text := range texts {
		_, part, _ := strings.Cut(text, "\n\n")
		if i < len(texts)-1 {
			part = strings.TrimSuffix(part, "\n")
		}
		whole += part
	}
	if whole != body || loads != 1 {
		t.Errorf("read %d of %d bytes in %d loads", len(whole), len(body), loads)
	}
	b.call("skill_view", `{"name": "long", "offset": 999999}`, tool.StatusFailed, "offset")
}

func TestList(t *testing.T) {
	b := newBench(t)
	b.call("skills_list", `{}`, tool.StatusOK, "no skills yet")
	for i := range 60 {
		b.put(fmt.Sprintf("ops/job-%d/SKILL.md", i), strings.Repeat("Long purpose. ", 30))
	}
	b.put("web/deploy/SKILL.md", "Publish the site.")
	if texts, _ := b.pages("skills_list", ""); strings.Count(strings.Join(texts, ""), "\n- ") != 61 {
		t.Errorf("got %q", texts)
	}
	b.call("skills_list", `{"query": "publishing"}`, tool.StatusOK, "1 skill,", "- deploy [web]: Publish the site.")
	b.call("skills_list", `{"category": "Web"}`, tool.StatusOK, "1 skill,")
	b.call("skills_list", `{"category": "we"}`, tool.StatusOK, "ops, web")
	b.call("skills_list", `{"query": "zebra"}`, tool.StatusOK, "No skill matches")
}
