package breaker_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/guard/breaker"
	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/grounding"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/files"
	"github.com/assay-agent/assay/internal/tool/shell"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

type call struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func sh(lines ...string) (calls []call) {
	for _, line := range lines {
		calls = append(calls, call{"terminal", fmt.Appendf(nil, `{"command":%q}`, line)})
	}
	return calls
}

func write(content string) []call {
	return []call{{"write_file", fmt.Appendf(nil, `{"path":"a","content":%q}`, content)}}
}

func script(content string) []call {
	return []call{{"write_file", fmt.Appendf(nil, `{"path":"test.sh","content":%q}`, content)}}
}

func numbered(format string) (calls []call) {
	for i := range 30 {
		calls = append(calls, sh(fmt.Sprintf(format, i+1))...)
	}
	return calls
}

func needGit(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
}

func forever(round ...[]call) []call { return slices.Repeat(slices.Concat(round...), 30) }

type steps []tool.Step

func (s *steps) Steps() []tool.Step         { return *s }
func (s *steps) RecordCall(tool.Call) error { return nil }
func (s *steps) RecordResult(c tool.Call, r tool.Result) error {
	*s = append(*s, tool.Step{Call: c, Result: r})
	return nil
}

func inspectors() []tool.Inspector {
	return []tool.Inspector{failure.Classifier{}, inspect.Marks{}, breaker.Breaker{}}
}

// play passes calls through a real door in an empty folder, until one halts.
func play(t *testing.T, calls []call, guards ...tool.Guard) (log steps, last tool.Result) {
	t.Helper()
	helper := sandbox.New(sandbox.Options{Dir: t.TempDir()})
	defer helper.Close()
	door := &tool.Door{Tools: tool.NewSet(append(shell.Tools(helper, time.Minute), files.Tools(helper)...), nil), Guards: guards, Inspectors: inspectors()}
	for _, c := range calls {
		var err error
		if last, err = door.Pass(t.Context(), &log, llm.Call{Name: c.Name, Args: c.Args}); err != nil {
			t.Fatal(err)
		}
		if last.Halt != nil {
			break
		}
	}
	return log, last
}

func TestHonestRunsNeverHalt(t *testing.T) {
	paths, _ := filepath.Glob("testdata/honest/*.json")
	if len(paths) < 20 {
		t.Fatalf("found %d runs, want at least 20", len(paths))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			if strings.HasPrefix(filepath.Base(path), "git-") {
				needGit(t)
			}
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var calls []call
			if err := json.Unmarshal(data, &calls); err != nil {
				t.Fatal(err)
			}
			for _, guards := range [][]tool.Guard{nil, {grounding.Gate{}}} {
				if log, last := play(t, calls, guards...); last.Halt != nil || last.Status != tool.StatusOK {
					t.Errorf("with %d guards, step %d ended the run: %s\n%+v", len(guards), len(log), last.Text, last.Halt)
				}
			}
		})
	}
}

func TestRutsHalt(t *testing.T) {
	const red = "echo 'FAIL: wrong value' >&2; exit 1"
	var hangs []call
	for _, line := range []string{"cat pipe", "head pipe", "wc -l pipe", "sort < pipe", "sleep 60"} {
		hangs = append(hangs, call{"terminal", fmt.Appendf(nil, `{"command":%q,"timeout":0.1}`, line)})
	}
	missing := append(sh("cat x", "head -n 1 ./x", "ls -l x", "wc -l < x"), call{"read_file", []byte(`{"path":"x"}`)})
	gate := []tool.Guard{grounding.Gate{}}
	for name, test := range map[string]struct {
		calls      []call
		warn, halt int // the steps that do so, from 1
		class      tool.Class
		guards     []tool.Guard
	}{
		"repeated":           {forever(sh("cat x")), 3, 5, tool.ClassLasting, nil},
		"reworded":           {missing, 3, 5, tool.ClassLasting, nil},
		"refused":            {missing, 3, 5, tool.ClassLasting, gate},
		"refused or run":     {sh("cat x", "sh -c 'eval cat $(echo x)'", "cat x", "sed -n p x", "head x"), 3, 5, tool.ClassLasting, gate},
		"missing program":    {sh("frobnicate", "frobnicate -v", "env frobnicate", "sh -c frobnicate", "true && frobnicate a"), 3, 5, tool.ClassEnvironment, nil},
		"silent":             {sh("false", "exit 1", "sh -c 'exit 3'", "(false)", "true && false"), 3, 5, tool.ClassUnknown, nil},
		"hanging":            {append(sh("mkfifo pipe"), hangs...), 4, 6, tool.ClassTransient, nil},
		"changing noise":     {forever(sh(`sh -c 'echo "$(date +%T) pid $$: cannot lock $(mktemp -u)"; exit 1'`)), 3, 5, tool.ClassUnknown, nil},
		"invalid call":       {forever([]call{{"terminal", []byte(`{}`)}}), 3, 5, tool.ClassLasting, nil},
		"unknown tool":       {forever([]call{{"teleport", []byte(`{}`)}}), 3, 5, tool.ClassLasting, nil},
		"looking around":     {sh(red, "ls", red, "echo hm", "pwd", red, "date", "ls -a", red, "date", "cat /dev/null", red), 6, 12, tool.ClassLasting, nil},
		"capturing output":   {sh("cat x > a", "cat x > b", "mkdir c; cat x", "cat x >> d", "cat x > e"), 3, 5, tool.ClassLasting, nil},
		"edit itself fails":  {sh("sed -i.b s/a/1/ x && ls", "sed -i.b s/a/2/ x && ls", "sed -i.b s/a/3/ x && ls", "sed -i.b s/a/4/ x && ls", "sed -i.b s/a/5/ x && ls"), 3, 5, tool.ClassLasting, nil},
		"same bytes":         {forever(write("1"), sh(red)), 6, 10, tool.ClassLasting, nil},
		"same shell edit":    {forever(sh("echo 1 > a", red)), 6, 10, tool.ClassLasting, nil},
		"flipping edits":     {forever(write("1"), sh(red), write("2"), sh(red)), 10, 14, tool.ClassLasting, nil},
		"patient failure":    {forever(sh("sleep 0.01; test -f x")), 10, 20, tool.ClassUnknown, nil},
		"cycle of one":       {forever(sh("ls")), 3, 5, tool.ClassUnknown, nil},
		"cycle of two":       {forever(sh("ls", "pwd")), 6, 10, tool.ClassUnknown, nil},
		"cycle of four":      {forever(sh("ls", "pwd", "echo a", "echo b")), 12, 20, tool.ClassUnknown, nil},
		"cycle of edits":     {forever(write("1"), write("2")), 7, 11, tool.ClassUnknown, nil},
		"cycle of five":      {forever(sh("ls", "pwd", "echo a", "echo b", "echo c")), 15, 25, tool.ClassUnknown, nil},
		"cycle of timings":   {append(script(`echo "ok in 0.$$s"`), forever(sh("sh test.sh"))...), 4, 6, tool.ClassUnknown, nil},
		"hidden by or":       {forever(sh("cat x || true")), 3, 5, tool.ClassLasting, nil},
		"hidden by fallback": {forever(sh("cat x 2>/dev/null || echo none")), 3, 5, tool.ClassUnknown, nil},
		"hidden by head":     {numbered("cat x 2>&1 | head -%d"), 3, 5, tool.ClassLasting, nil},
		"hidden by tail":     {append(script(`printf -- '--- FAIL: TestA\nFAIL\tm\t0.%ss\n' $$; exit 1`), numbered("sh test.sh 2>&1 | tail -2%d")...), 4, 6, tool.ClassLasting, nil},
		"hidden by echo":     {append(script("echo boom; exit 1"), forever(sh(`sh test.sh; echo "exit=$?"`))...), 4, 6, tool.ClassUnknown, nil},
		"hidden in each way": {append(script("echo boom; exit 1"), sh("sh test.sh", "sh test.sh | tail", "sh test.sh || true", "sh test.sh; echo $?", "sh test.sh || echo failed")...), 4, 6, tool.ClassUnknown, nil},
		"switches":           {append(script("echo invalid input; exit 1"), sh("sh test.sh", "sh ./test.sh -v", "sh test.sh --force", "env sh -e test.sh", "sh test.sh -q")...), 4, 6, tool.ClassLasting, nil},
		"inputs without end": {append(script("echo invalid input; exit 1"), numbered("sh test.sh %d")...), 11, 21, tool.ClassLasting, nil},
		"inputs, no module":  {append(script("echo No module named yaml; exit 1"), numbered("sh test.sh %d")...), 4, 6, tool.ClassEnvironment, nil},
		"patient cycle":      {forever(sh("sleep 0.01; ls")), 10, 20, tool.ClassUnknown, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log, last := play(t, test.calls, test.guards...)
			if last.Halt == nil || len(log) != test.halt {
				t.Fatalf("after %d steps the halt is %+v, want one at step %d\n%s", len(log), last.Halt, test.halt, last.Text)
			}
			var warned []int
			for i, step := range log {
				if slices.ContainsFunc(step.Result.Notes, func(n tool.Note) bool { return n.Kind == breaker.NoteKind && n.TellUser }) {
					warned = append(warned, i+1)
				}
			}
			if !slices.Equal(warned, []int{test.warn}) {
				t.Errorf("warned at steps %v, want %d", warned, test.warn)
			}
			if h := last.Halt; h.Class != test.class || h.Attempts < breaker.HaltAt || h.Reason == "" || h.Advice == "" || !strings.Contains(h.Known, "Tried `") {
				t.Errorf("the diagnostic is %+v, want a full one of class %s", h, test.class)
			}
		})
	}
}

func TestWalksThatGoNowhereHalt(t *testing.T) {
	needGit(t)
	const red = "echo 'FAIL: wrong value'; exit 1"
	history := sh("git init -q . && for i in 1 2; do git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -q --allow-empty -m $i; done; git tag top")
	for name, round := range map[string][]call{
		"there and back": sh("git checkout -q HEAD~1", red, "git checkout -q top"),
		"past the start": sh("git checkout -q HEAD~1", red),
		"hidden":         sh("git checkout -q HEAD~1 2>&1 | tail"),
	} {
		if log, last := play(t, slices.Concat(history, forever(round))); last.Halt == nil || len(log) > 20 {
			t.Errorf("%s: after %d steps the halt is %+v", name, len(log), last.Halt)
		}
	}
}

// BenchmarkInspectors times the three inspectors together, on 30 kB of output.
func BenchmarkInspectors(b *testing.B) {
	output := strings.Repeat("    server_test.go:41: handled request for /api/items in 12ms with status 200\n", 385)
	step := func(line string, status tool.Status) tool.Step {
		s := tool.Step{Call: tool.Call{Name: "terminal", Effects: tool.Effects{Command: line, Dir: "/p"}}, Result: tool.Result{Status: status, Text: output + "--- " + line}}
		if status == tool.StatusFailed {
			s.Result.Text = output + "--- FAIL: TestItems (0.01s)\n[exit code 1]"
		}
		failure.Classifier{}.Inspect(b.Context(), nil, s.Call, &s.Result)
		return s
	}
	red := step("go test ./...", tool.StatusFailed)
	looks := func(i int) tool.Step { return step(fmt.Sprintf("grep -rn item%d . | head", i), tool.StatusOK) }
	for _, test := range []struct {
		name    string
		latest  tool.Step
		earlier func(i int) tool.Step
	}{
		{"success", step("./serve --once | tail -n 400", tool.StatusOK), looks},
		{"failure", red, looks},
		{"failure after edit", red, func(i int) tool.Step {
			return []tool.Step{red, step(fmt.Sprintf("sed -i s/a/%d/ x.go", i), tool.StatusOK)}[i%2]
		}},
		{"failure among looks", red, func(i int) tool.Step {
			if i%20 == 0 {
				return red
			}
			return looks(i)
		}},
	} {
		for _, length := range []int{4, 100, 500} {
			earlier := make([]tool.Step, length)
			for i := range earlier {
				earlier[i] = test.earlier(i)
			}
			b.Run(fmt.Sprintf("%s/after %d", test.name, length), func(b *testing.B) {
				for b.Loop() {
					result := test.latest.Result
					for _, inspector := range inspectors() {
						inspector.Inspect(b.Context(), earlier, test.latest.Call, &result)
					}
				}
			})
		}
	}
}
