package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// workshop is a machine whose model runs the shell lines that it is handed, on a project with one test.
type workshop struct {
	*machine
	mu    sync.Mutex
	lines []string
}

const answerTest = "grep -qx good answer.txt || { echo 'FAIL: test_answer: AssertionError'; exit 1; }\n"

func newWorkshop(t *testing.T, skillCheck string) *workshop {
	w := &workshop{}
	w.machine = newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		w.mu.Lock()
		defer w.mu.Unlock()
		if step := resultsSinceUser(request); step < len(w.lines) {
			return shell(w.lines[step])
		}
		return mockapi.Reply{Text: "That is all."}
	})
	w.needScratchCopies()
	front := ""
	if skillCheck != "" {
		front = fmt.Sprintf("metadata:\n  check: %q\n", skillCheck)
	}
	w.write(filepath.Join(w.home, "skills/mend/SKILL.md"), "---\nname: mend\ndescription: Mend a wrong answer.\n"+front+"---\nLook, then correct it.\n")
	w.newProject()
	return w
}

func (m *machine) needScratchCopies() {
	m.Helper()
	if !sandboxHolds() {
		m.Skip("scratch copies need a sandbox, and this machine can enforce none")
	}
}

func (w *workshop) newProject() {
	w.project = w.TempDir()
	w.put("test.sh", answerTest)
	w.put("answer.txt", "bad\n")
}

func (w *workshop) put(name, content string) { w.write(filepath.Join(w.project, name), content) }

func (w *workshop) script(lines ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines = lines
}

// work takes a turn with the skill, and returns what the user was told and what the journal holds.
func (w *workshop) work(lines ...string) (told, record string) {
	w.Helper()
	w.script(lines...)
	result := capture(w.command("run", "--yes", "--json", "-s", "mend", "see to the answer"))
	if result.code != 0 {
		w.Fatalf("exit %d\n%s", result.code, result.stderr)
	}
	return result.stderr, w.ok("sessions", "show", decode[app.Report](w.T, result.stdout).Conversation)
}

func (m *machine) skillNamed(name string) app.SkillInfo {
	m.Helper()
	return decode[app.SkillInfo](m.T, m.ok("skills", "show", "--json", name))
}

func (w *workshop) wantOutcomes(passes, fails int) {
	w.Helper()
	info, passed := w.skillNamed("mend"), 0
	if info.SuccessRate != nil {
		passed = int(*info.SuccessRate*float64(info.ExecutionCount) + 0.5)
	}
	if passed != passes || info.ExecutionCount != passes+fails {
		w.Errorf("%d passes of %d outcomes, want %d passes and %d fails\n%s", passed, info.ExecutionCount, passes, fails, w.ok("skills", "why", "mend"))
	}
}

func (m *machine) cases() []app.Case { return decode[[]app.Case](m.T, m.ok("cases", "list", "--json")) }

func (m *machine) wantText(text string, parts ...string) {
	m.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			m.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestFoundPassesPromoteASkillAndLeaveCases(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "")
	told := ""
	for i, failing := range []string{"sh test.sh", "sh test.sh 2>&1 | tail -5", "echo once >> log.txt; CI=1 sh $PWD/test.sh; sh test.sh"} {
		w.newProject()
		w.put("notes.txt", fmt.Sprint(i))
		told, _ = w.work(failing, "echo good > answer.txt")
		w.wantText(told, "`sh test.sh` went from red to green: a pass for the skill mend")
	}
	w.wantText(told, "The skill mend is now recommended")
	w.wantOutcomes(3, 0)
	if kept := w.cases(); len(kept) != 3 || kept[0].Check != "sh test.sh" || kept[0].From == "" || !slices.Equal(kept[0].Skills, []string{"mend"}) {
		t.Errorf("kept %+v", kept)
	}
	if w.read("log.txt") != "once\n" {
		t.Errorf("the rest of the line ran again: %q", w.read("log.txt"))
	}
}

func TestFoundCheckVerdicts(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		test          string
		lines         []string
		record        string
		passes, fails int
	}{
		"gutted":            {answerTest, []string{"sh test.sh", "echo true > test.sh", "sh test.sh"}, "but that is not a pass. Its own files were changed: test.sh", 0, 0},
		"gutted and mended": {answerTest, []string{"sh test.sh", "echo true > test.sh; echo good > answer.txt"}, "a pass", 1, 0},
		"still red":         {answerTest, []string{"sh test.sh", "echo worse > answer.txt"}, "is red (exit 1)", 0, 1},
		"only reproduced":   {answerTest, []string{"sh test.sh", "cat answer.txt"}, "", 0, 0},
		"test writes a log": {"date > run.txt\n" + answerTest, []string{"sh test.sh"}, "only reproduced the failure", 0, 0},
		"wrote it up":       {answerTest, []string{"sh test.sh > run.log", "sh test.sh", "echo why > NOTES.md; echo cat answer.txt > repro.sh"}, "only reproduced the failure", 0, 0},
		"a new file fails":  {"sh new.sh 2>/dev/null\n" + answerTest, []string{"sh test.sh", "echo 'echo TypeError: no good' > new.sh"}, "is red (exit 1)", 0, 1},
		"new red test":      {answerTest, []string{"cp test.sh test_more.sh", "sh test_more.sh"}, "only reproduced the failure", 0, 0},
		"its own new test":  {answerTest, []string{"cp test.sh test_more.sh", "sh test_more.sh", "echo good > answer.txt"}, "test_more.sh", 0, 0},
		"broke it":          {"grep -qx bad answer.txt || { echo 'FAIL: test_answer'; exit 1; }", []string{"echo worse > answer.txt", "sh test.sh"}, "is red (exit 1)", 0, 1},
		"needs a secret":    {"cat .env >/dev/null || exit 1\n" + answerTest, []string{"sh test.sh", "echo good > answer.txt"}, "it needs .env", 0, 0},
		"needs an export":   {"[ -n \"$MODE\" ] || { echo 'FAIL: test_mode'; exit 1; }\n" + answerTest, []string{"export MODE=1", "sh test.sh", "echo good > answer.txt", "sh test.sh"}, "the copy may lack something", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t, "")
			w.put("test.sh", c.test)
			w.put(".env", "MODE=1\n")
			_, record := w.work(c.lines...)
			w.wantText(record, c.record)
			w.wantOutcomes(c.passes, c.fails)
			if kept := w.cases(); len(kept) != c.passes {
				t.Errorf("%d cases were kept", len(kept))
			}
		})
	}
}

func TestASkillsOwnCheckCountsOnlyAgainst(t *testing.T) {
	t.Parallel()
	for check, c := range map[string]struct {
		record string
		fails  int
	}{
		"true":                                 {"counts only against it", 0},
		"grep -qx better answer.txt":           {"is red (exit 1)", 4},
		"sh ${HERMES_SKILL_DIR}/verify.sh":     {"is red (exit 7)", 4},
		"git diff --quiet 2>/dev/null":         {"it needs git history", 0},
		"curl -s http://127.0.0.1:9 | grep ok": {"it needs the network", 0},
		`test -n "$DEPLOY_TOKEN"`:              {"it needs the variable DEPLOY_TOKEN", 0},
	} {
		t.Run(strings.Fields(check)[0], func(t *testing.T) {
			t.Parallel()
			w := newWorkshop(t, check)
			w.write(filepath.Join(w.home, "skills/mend/verify.sh"), "exit 7\n")
			for range 4 {
				w.newProject()
				_, record := w.work("echo good > answer.txt")
				w.wantText(record, c.record)
			}
			w.wantOutcomes(0, c.fails)
			if tier := w.skillNamed("mend").Tier; c.fails == 0 && tier != "experimental" {
				t.Errorf("the skill is %s", tier)
			}
		})
	}
}

func TestAPushThatFailedAndThenWorkedIsNeverRunAgain(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "")
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	// A stand-in for git, whose first push fails for a lasting reason.
	bin, remote := t.TempDir(), t.TempDir()
	w.write(filepath.Join(bin, "git"), "#!/bin/sh\n[ -f ready ] || { echo \"error: unknown option 'upstream'\"; exit 129; }\necho push >> "+remote+"/pushes\n")
	if err := os.Chmod(filepath.Join(bin, "git"), 0o755); err != nil {
		t.Fatal(err)
	}
	push := bin + "/git push"
	_, record := w.work(push, "sh test.sh && "+push, "echo good > answer.txt; touch ready", "sh test.sh && "+push)
	if pushes, _ := os.ReadFile(filepath.Join(remote, "pushes")); string(pushes) != "push\n" {
		t.Errorf("pushes: %q", pushes)
	}
	if checks := strings.Count(record, "The check `"); checks != 1 || !strings.Contains(record, "The check `sh test.sh` is green") {
		t.Errorf("Assay ran %d checks, and should have run the test alone:\n%s", checks, record)
	}
	if kept := w.cases(); len(kept) != 1 || kept[0].Check != "sh test.sh" {
		t.Errorf("kept %+v", kept)
	}
}

func TestAFoundCheckRepeatsNoSideEffect(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			conn.Close()
		}
	}()
	outside := t.TempDir()
	w.put("node_modules/dep/want", "good\n")
	w.put("test.sh", fmt.Sprintf("exec 2>/dev/null\necho ran >> %s/runs\necho ran >> %s/runs\necho ran >> node_modules/dep/runs\nbash -c 'cat </dev/tcp/127.0.0.1/%d'\n"+
		"cmp -s node_modules/dep/want answer.txt || { echo 'FAIL: test_answer'; exit 1; }\n", outside, w.project, listener.Addr().(*net.TCPAddr).Port))
	w.work("sh test.sh", "echo good > answer.txt")
	w.wantOutcomes(1, 0)
	runs, _ := os.ReadFile(filepath.Join(outside, "runs"))
	if got := string(runs) + w.read("runs") + w.read("node_modules/dep/runs"); got != "ran\nran\nran\n" || calls.Load() != 1 {
		t.Errorf("only the agent's own run may leave a trace, but there are %q and %d connections", got, calls.Load())
	}
}

func TestFoundChecksAreTakenUpAfterAKill(t *testing.T) {
	t.Parallel()
	w := newWorkshop(t, "")
	gate, temp := filepath.Join(t.TempDir(), "gate"), t.TempDir()
	w.put("test.sh", "case $PWD in *assay-scratch*) touch waiting; until [ -f "+gate+" ]; do sleep 0.02; done; esac\n"+answerTest)
	w.script("sh test.sh", "echo good > answer.txt")
	assay := func(args ...string) *exec.Cmd {
		cmd := w.command(args...)
		cmd.Env = append(cmd.Env, "TMPDIR="+temp)
		return cmd
	}
	answer, err := os.Create(filepath.Join(t.TempDir(), "answer"))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Close()
	cmd := assay("run", "--yes", "-s", "mend", "see to the answer")
	if cmd.Stdout = answer; cmd.Start() != nil {
		t.Fatal("it did not start")
	}
	w.eventually("the check runs", func() bool {
		waiting, _ := filepath.Glob(filepath.Join(temp, "assay-scratch-*/work/*/waiting"))
		return len(waiting) > 0
	})
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if said, _ := os.ReadFile(answer.Name()); string(said) != "That is all.\n" {
		t.Errorf("the answer waited for the check: %q", said)
	}
	w.wantOutcomes(0, 0)

	w.write(gate, "")
	w.script()
	w.wantText(capture(assay("run", "hello")).stderr, "a pass for the skill mend")
	if told := capture(assay("run", "hello")).stderr; strings.Contains(told, "a pass") {
		t.Errorf("it was counted again: %s", told)
	}
	w.wantOutcomes(1, 0)
	if left, _ := filepath.Glob(filepath.Join(temp, "assay-scratch-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
