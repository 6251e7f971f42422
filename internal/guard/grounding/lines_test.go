package grounding_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/guard/grounding"
	"github.com/assay-agent/assay/internal/tool"
)

// fixture is a small project and a home folder, both under root.
type fixture struct{ root string }

func newFixture(t testing.TB) fixture {
	t.Helper()
	f := fixture{t.TempDir()}
	for name, content := range map[string]string{
		"project/README.md":           "# Demo\n",
		"project/a.txt":               "alpha\nbeta\n",
		"project/b.txt":               "gamma\n",
		"project/deleted.txt":         "gone\n",
		"project/config/app.yaml":     "port: 8080\n",
		"project/data/users.csv":      "id,name\n1,root\n",
		"project/docs/user manual.md": "Read me.\n",
		"project/logs/app.log":        "started\n",
		"project/src/main.go":         "package main\n",
		"project/src/util/strings.go": "package util\n",
		"project/scripts/build.sh":    "#!/bin/sh\n: > built.txt\n",
		"project/scripts/cat":         "#!/bin/sh\n",
		"project/scripts/lib.sh":      "helper() { :; }\nLIB_FILE=a.txt\n",
		"home/.notes":                 "note\n",
		"home/bin/onpath.sh":          "true\n",
	} {
		path := filepath.Join(f.root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o755))
	}
	for link, target := range map[string]string{"link.txt": "a.txt", "dangling": "nowhere", "deep": "src/util"} {
		must(t, os.Symlink(target, filepath.Join(f.dir(), link)))
	}
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f fixture) dir() string { return filepath.Join(f.root, "project") }

func (f fixture) environ() []string {
	home := filepath.Join(f.root, "home")
	return []string{
		"HOME=" + home, "PATH=" + home + "/bin:" + os.Getenv("PATH"), "TMPDIR=" + f.root, "DATA_FILE=data/users.csv",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}
}

func (f fixture) gate(extra ...string) grounding.Gate {
	env := map[string]string{}
	for _, entry := range append(f.environ(), extra...) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return grounding.Gate{LookupEnv: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}}
}

func (f fixture) check(t testing.TB, gate grounding.Gate, line string) tool.Decision {
	t.Helper()
	decision, err := gate.Check(t.Context(), tool.Call{Effects: tool.Effects{Command: line, Dir: f.dir()}})
	must(t, err)
	return decision
}

func (f fixture) run(t *testing.T, line string) ([]byte, error) {
	cmd := exec.CommandContext(t.Context(), "bash", "-c", line)
	cmd.Dir, cmd.Env = f.dir(), f.environ()
	return cmd.CombinedOutput()
}

// prepare runs a line that stores a file, and then takes the file away.
func (f fixture) prepare(t *testing.T, line, stored string) {
	t.Helper()
	if output, err := f.run(t, line); err != nil {
		t.Fatalf("%s: %v\n%s", line, err, output)
	}
	must(t, os.Remove(filepath.Join(f.dir(), stored)))
}

func readLines(t testing.TB, file string) []string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file))
	must(t, err)
	var lines []string
	for line := range strings.SplitSeq(string(data), "\n") {
		if line != "" && line[0] != '#' {
			lines = append(lines, strings.ReplaceAll(line, "⏎", "\n"))
		}
	}
	return lines
}

// trial asks the gate about each line of a file and then runs it, each in a
// fixture of its own.
func trial(t *testing.T, file string, judge func(line string, decision tool.Decision, output []byte, err error)) {
	t.Helper()
	for program := range strings.FieldsSeq("bash cat grep sed awk find tar git") {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("these lines need %s, which is not installed", program)
		}
	}
	for _, line := range readLines(t, file) {
		f := newFixture(t)
		if strings.Contains(line, "git ") {
			f.prepare(t, "git init -q --template= && git add . && git commit -qm start", "deleted.txt")
		}
		if strings.Contains(line, "pack.tar") {
			f.prepare(t, "touch packed.txt && tar -cf pack.tar packed.txt", "packed.txt")
		}
		decision := f.check(t, f.gate(), line)
		output, err := f.run(t, line)
		judge(line, decision, output, err)
	}
}

func TestNoWorkingLineIsRefused(t *testing.T) {
	t.Parallel()
	worked := 0
	trial(t, "working.txt", func(line string, decision tool.Decision, output []byte, err error) {
		switch {
		case err != nil: // some options are GNU's alone
			t.Logf("not counted, as it fails on this %s machine: %q: %s", runtime.GOOS, line, output)
		case decision.Verdict != tool.Allow:
			t.Errorf("%q works but was refused: %s", line, decision.Reason)
		default:
			worked++
		}
	})
	t.Logf("%d lines worked and were allowed", worked)
	if worked < 300 {
		t.Errorf("only %d lines worked, want at least 300", worked)
	}
}

func TestInventedLinesAreStopped(t *testing.T) {
	t.Parallel()
	failed, stopped := 0, 0
	trial(t, "invented.txt", func(line string, decision tool.Decision, _ []byte, err error) {
		switch {
		case err == nil:
			t.Logf("not counted, as it works on this %s machine: %q", runtime.GOOS, line)
			if decision.Verdict != tool.Allow {
				t.Errorf("%q works but was refused: %s", line, decision.Reason)
			}
		case decision.Verdict == tool.Deny:
			failed, stopped = failed+1, stopped+1
		default:
			failed++
			t.Logf("missed: %q", line)
		}
	})
	t.Logf("stopped %d of %d", stopped, failed)
	if failed < 100 || stopped*10 < failed*9 {
		t.Errorf("stopped %d of %d failing lines, want at least 90%% of at least 100", stopped, failed)
	}
}
