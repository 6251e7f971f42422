package evidence

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/tool"
)

func skillOf(name, dir, body string, files ...string) Skill {
	s := skill.Skill{Path: filepath.Join(dir, skill.FileName), Body: body, BodyLine: 1}
	return Skill{SkillRef: journal.SkillRef{Name: name, ID: name, Version: "v"}, Dir: dir, Files: files, Lines: lines.Of(s)}
}

// turnOf really runs commands in dir, after loading skills.
func turnOf(t *testing.T, dir string, skills []Skill, commands ...string) Turn {
	turn := Turn{Status: journal.StatusDone}
	add := func(body journal.Body) {
		turn.Entries = append(turn.Entries, journal.Entry{Seq: int64(len(turn.Entries) + 1), Body: body})
	}
	add(&journal.Request{})
	for _, s := range skills {
		add(&journal.Result{Result: tool.Result{Skill: &tool.SkillUse{Action: tool.SkillLoaded, ID: s.ID}}})
	}
	for i, command := range commands {
		cmd := exec.CommandContext(t.Context(), "bash", "-c", command)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LC_ALL=C"}
		output, _ := cmd.CombinedOutput()
		result := tool.Result{Status: tool.StatusOK, Text: string(output), ExitCode: new(cmd.ProcessState.ExitCode())}
		if *result.ExitCode != 0 {
			result.Status = tool.StatusFailed
		}
		args, _ := json.Marshal(map[string]string{"command": command})
		call := tool.Call{ID: fmt.Sprint(i), Name: "terminal", Args: args, Effects: tool.Effects{Command: command}}
		failure.Classifier{}.Inspect(t.Context(), nil, call, &result)
		inspect.Marks{}.Inspect(t.Context(), nil, call, &result)
		add(&journal.Call{Call: call})
		add(&journal.Result{CallID: call.ID, Result: result})
	}
	return turn
}

func TestBlameOnRealErrors(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := map[string]int{"/v1/old": 410, "/v1/busy": 503, "/v1/ok": 200}[r.URL.Path]
		if status == 0 {
			http.NotFound(w, r)
			return
		}
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message":%q}`, http.StatusText(status))
	}))
	defer server.Close()
	const none = journal.Fault("")
	for i, c := range []struct {
		skill, runs string // runs are split at " ;; "
		want        journal.Fault
	}{
		{"Run `frobnicate --all`.", "frobnicate --all", journal.FaultProgram},
		{"Run frobnicate --all, then stop.", "frobnicate --all", journal.FaultProgram},
		{"Use `frobnicate` to release.", "cd . && frobnicate --all 2>&1 | tail -5", journal.FaultProgram},
		{"```sh\n$ frobnicate <tag> \\\n  --all\noutput\n```", "frobnicate v1 --all", journal.FaultProgram},
		{"`ls --sideways`", "ls --sideways", journal.FaultFlag},
		{"`wc -j data.txt`", "wc -j data.txt", journal.FaultFlag},
		{"`git shove origin`", "git shove origin", journal.FaultFlag},
		{"`git init --bear <dir>`", "git init --bear repo", journal.FaultFlag},
		{"`python3 cli.py --fast`", "python3 cli.py --fast", journal.FaultFlag},
		{"`make ship`", "make ship", journal.FaultFlag},
		{"`sh scripts/ship.sh`", "sh scripts/ship.sh", journal.FaultPath},
		{"`./ship.sh prod`", "./ship.sh prod", journal.FaultPath},
		{"`python3 tools/ship.py`", "python3 tools/ship.py", journal.FaultPath},
		{"`cp conf/app.yaml <target>`", "cp conf/app.yaml out", journal.FaultPath},
		{"`wc -l < gone.txt`", "wc -l < gone.txt", journal.FaultPath},
		{"`bash ${HERMES_SKILL_DIR}/gone.sh`", "bash DIR/gone.sh", journal.FaultPath},
		{"`bash ${HERMES_SKILL_DIR}/inner.sh`", "bash DIR/inner.sh", journal.FaultProgram},
		{"`for x in a b do echo $x done`", "for x in a b do echo $x done", journal.FaultSyntax},
		{"`sed 's/a/b' data.txt`", "sed 's/a/b' data.txt", journal.FaultSyntax},
		{"`curl -fsS URL/v1/old`", "curl -fsS URL/v1/old", journal.FaultGone},
		{"`curl -s $API/v1/nope`", "curl -s URL/v1/nope", journal.FaultGone},
		{"`curl -s URL/v1/old`", "curl -s URL/v1/old", journal.FaultGone},
		{`Run "frobnicate --all" first.`, "frobnicate --all", journal.FaultProgram},
		{"Run **frobnicate --all** first.", "frobnicate --all", journal.FaultProgram},
		{`Then: frobnicate --name "a b"`, "frobnicate --name 'a b'", journal.FaultProgram},
		{"1. frobnicate", "frobnicate", journal.FaultProgram},
		{"```text\nfrobnicate --all\n```", "frobnicate --all", journal.FaultProgram},
		{"## Steps to avoid downtime\n`frobnicate --all`", "frobnicate --all", journal.FaultProgram},

		{"Don't run frobnicate --all.", "frobnicate --all", none},
		{"We frobnicate", "frobnicate", none},
		{"`curl -s URL/v1/busy`", "curl -s URL/v1/busy", none},
		{"`frobnicate --all`", "grep -c x data.txt", none},
		{"Never run `frobnicate --all`.", "frobnicate --all", none},
		{"## Pitfalls\n- `frobnicate --all` is tempting", "frobnicate --all", none},
		{"`sh test.sh` must be red first", "sh test.sh", none},
		{"`grep TODO data.txt`", "grep TODO data.txt", none},
		{"`diff data.txt test.sh`", "diff data.txt test.sh", none},
		{"`ls -l`", "ls -l --sideways", none},
		{"`git <verb> origin`", "git shove origin", none},
		{"`cat <file>`", "cat gone.txt", none},
		{"`cat FILE`", "cat FILE", none},
		{"`ls .env`", "ls .env", none},
		{"`cat .env || true`", "cat .env || true", none},
		{"`cd sub && sh build.sh`", "sh build.sh", none},
		{"`bash inner.sh`", "bash inner.sh", none},
		{"`bash own/helper.sh`", "bash own/helper.sh", none},
		{"`cat made.txt`", "cat made.txt ;; touch made.txt ;; cat made.txt", none},
		{"`cat errors.log`", "cat errors.log", none},
		{"`curl -fsS URL/v1/busy`", "curl -fsS URL/v1/busy", none},
		{"`curl -fsS URL/v1/<id>`", "curl -fsS URL/v1/17", none},
		{"`curl -fsS URL/v1/ok`", "curl -fsS URL/v1/ok && curl -fsS URL/v1/nope", none},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			for _, program := range []string{"bash", "curl", "git", "make", "python3"} {
				if _, err := exec.LookPath(program); err != nil && (program == "bash" || strings.Contains(c.runs, program)) {
					t.Skip("it needs " + program)
				}
			}
			project, dir := t.TempDir(), t.TempDir()
			for name, content := range map[string]string{
				"data.txt": "a\n", "test.sh": "echo 'FAIL: data.txt: No such file or directory'; exit 1", "inner.sh": "frobnicate\n", "Makefile": "all:\n",
				"errors.log": "cat: errors.log: No such file or directory\n", "cli.py": "import argparse\nargparse.ArgumentParser().parse_args()\n",
			} {
				for _, folder := range []string{project, dir} {
					if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
						t.Fatal(err)
					}
				}
			}
			fill := strings.NewReplacer("URL", server.URL, " DIR", " "+dir).Replace
			skills := []Skill{skillOf("s", dir, fill(c.skill), "own/helper.sh")}
			turn := turnOf(t, project, skills, strings.Split(fill(c.runs), " ;; ")...)
			got := none
			for _, fact := range Derive(turn, skills) {
				if line, ok := fact.(*journal.LineRun); ok && line.Fault != "" {
					got = line.Fault
				}
			}
			if got != c.want {
				t.Errorf("%s: got %q, want %q, from:\n%s", c.skill, got, c.want, journal.Transcript(turn.Entries))
			}
		})
	}
}

func TestAQuietOutageIsNoFail(t *testing.T) {
	for _, c := range []struct {
		command, output string
		exit            int
		want            bool
	}{
		{"curl -sf $API -o out.json", "", 22, true},
		{"curl -s $API | tee out.json", "", 0, true},
		{"curl -s $API", `{"error":"Service Unavailable"}`, 0, true},
		{"curl -s $API", `{"ok":true}`, 0, false},
		{"curl -sf $API -o out.json", "", 0, false},
		{"curl -fsS $API", "curl: (22) The requested URL returned error: 404", 22, false},
		{"cat errors.log", "Service Unavailable", 0, false},
		{"grep -q x out.json", "", 1, false},
	} {
		result := tool.Result{Status: tool.StatusOK, Text: c.output}
		if c.exit != 0 {
			result.Status = tool.StatusFailed
		}
		args, _ := json.Marshal(map[string]string{"command": c.command})
		turn := Turn{Entries: []journal.Entry{{Body: &journal.Call{Call: tool.Call{Name: "terminal", Args: args}}}, {Body: &journal.Result{Result: result}}}}
		if got := outage(turn, journal.Check{ExitCode: 1}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestCredit(t *testing.T) {
	a, b := skillOf("a", "", "`touch a.txt`\n`ls`\n`uname`"), skillOf("b", "", "`touch b.txt`")
	red := func(output string) journal.Check {
		return journal.Check{Verdict: journal.CheckFail, ExitCode: 1, Output: output}
	}
	broken := []Skill{skillOf("c", "", "`cp in.txt out.txt`\n`sh -c 'echo FAIL; exit 1'`")}
	pass := journal.Check{Verdict: journal.CheckPass}
	for name, c := range map[string]struct {
		loaded   []Skill
		commands []string
		check    journal.Check
		want     string
	}{
		"to the one whose commands ran": {[]Skill{a, b}, []string{"ls", "uname -s", "touch b.txt"}, pass, "b true"},
		"to both":                       {[]Skill{a, b}, []string{"touch a.txt; touch b.txt"}, red(""), "a falseb false"},
		"else to the only one":          {[]Skill{a}, []string{"echo"}, pass, "a true"},
		"else to none":                  {[]Skill{a, b}, []string{"echo"}, pass, ""},
		"not in spite of its steps":     {broken, []string{"cp in.txt out.txt", "touch out.txt"}, pass, ""},
		"though they can fail it":       {broken, []string{"cp in.txt out.txt"}, red(""), "c false"},
		"a step that works in the end":  {broken, []string{"cp in.txt out.txt", "touch in.txt", "cp in.txt out.txt"}, pass, "c true"},
		"a step that is the check":      {broken, []string{"cp in.txt out.txt"}, journal.Check{Command: "cp in.txt out.txt", Verdict: journal.CheckPass}, "c true"},
		"a step that is a red test":     {broken, []string{"sh -c 'echo FAIL; exit 1'"}, pass, "c true"},
		"green all along":               {[]Skill{a}, nil, journal.Check{Verdict: journal.CheckWasGreen}, ""},
		"altered":                       {[]Skill{a}, nil, journal.Check{Verdict: journal.CheckAltered}, ""},
		"red from an outage":            {[]Skill{a}, nil, red("curl: (6) Could not resolve host: x"), ""},
		"red after an outage":           {[]Skill{a}, []string{"echo 'connection refused'; exit 7"}, red("stale"), ""},
	} {
		turn := turnOf(t, t.TempDir(), c.loaded, c.commands...)
		turn.Entries = append(turn.Entries, journal.Entry{Body: &journal.GoalReview{Checks: []journal.Check{c.check}}})
		got := ""
		for _, fact := range Derive(turn, c.loaded) {
			if outcome, ok := fact.(*journal.Outcome); ok {
				got += fmt.Sprint(outcome.Name, " ", outcome.Pass)
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
