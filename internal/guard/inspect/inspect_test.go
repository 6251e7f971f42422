package inspect

import (
	"testing"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

func kinds(t *testing.T, call tool.Call, result tool.Result) (all string) {
	t.Helper()
	Marks{}.Inspect(t.Context(), nil, call, &result)
	for _, note := range result.Notes {
		all += note.Kind
	}
	if Doubtful(result) != (all != "") {
		t.Errorf("Doubtful is %v with the notes %q", Doubtful(result), all)
	}
	return all
}

func TestMarksOnCommandsThatExitWithZero(t *testing.T) {
	const silent = "(no output)"
	for want, tests := range map[string][][2]string{
		"": {
			{"mkdir -p a/b", silent}, {"cd a", silent + "\n[The current folder is now /a]"}, {"go build ./...", silent}, {"git diff", silent},
			{"cat > a <<END\nError: x\nEND", silent}, {"sed -i s/a/b/ f", silent}, {"curl -so f http://localhost", silent}, {"curl -s http://localhost > f", silent},
			{"rm -f a || true", silent}, {"pkill server || true", silent}, {"grep x f || true", silent}, {"find . -name '*.o' -delete", silent},
			{"grep error log", "error: disk full"}, {"cat log | tail", "cp: x: No such file or directory"}, {"tail log", "Traceback (most recent call last):"},
			{"git log", "Error: fixed"}, {"docker logs web | tail", "ERROR: x"}, {"find . -name '*.log' | xargs grep -h ERROR", "ERROR: x"},
			{"./run", "0 errors, error handling is on"}, {"ls | wc -l", "3"}, {"./run | head", "fine"},
			{"go test ./... 2>&1 | tail -5", "ok  \tm\t0.1s"}, {"pytest | tail -1", "3 passed in 0.1s"}, {"set -o pipefail; make test | tail", "done"},
			{"make test; echo $?", "0"}, {"go test ./...", "?   \tm/a\t[no test files]\nok  \tm/b\t0.1s"}, {"if (", "Error: x"},
		},
		KindEmpty: {
			{"cat a", silent}, {"curl -s http://localhost", silent}, {"find . -name x", silent}, {"grep x f | head", silent},
			{"go test -run X", "ok  \tm\t0.1s [no tests to run]"}, {"python3 -m unittest", "Ran 0 tests in 0.000s\n\nOK"},
		},
		KindErrorText: {
			{"./deploy", "uploading\nError: bucket is full"}, {"python3 a.py", "Traceback (most recent call last):\nKeyError: 1"},
			{"curl -s http://localhost", `{"error":"no such user"}`}, {"curl -s http://localhost", "<head><title>502 Bad Gateway</title>"},
			{"cp a b; cat c", "cp: cannot stat 'a': No such file or directory\nhello"}, {"echo 'fatal: no'; exit 0", "fatal: no"},
			{"./deploy", "\x1b[31mError:\x1b[0m no"},
		},
		KindHiddenFailure: {
			{"go test ./... | tail -3", "FAIL\tm\t0.1s\nFAIL"}, {"go test ./... | head -1", "ok  \tm\t0.1s"}, {"pytest | tail -1", "1 failed, 2 passed in 0.1s"},
			{"make test || true", "done"}, {"make; echo done", "done"}, {"./migrate 2>/dev/null || true", silent}, {"false | cat", silent},
			{"cat x | wc -l", "cat: x: No such file or directory\n0"}, {"frob | sort", "bash: line 1: frob: command not found"},
			{"git push || true", "fatal: no upstream"},
		},
	} {
		for _, test := range tests {
			if got := kinds(t, tool.Call{Name: "terminal", Effects: tool.Effects{Command: test[0]}}, tool.OK(test[1])); got != want {
				t.Errorf("%q printing %q is marked %q, want %q", test[0], test[1], got, want)
			}
		}
	}
}

func TestMarksOnOtherResults(t *testing.T) {
	for _, test := range []struct {
		tool   string
		result tool.Result
		want   string
	}{
		{"search_files", tool.Result{Status: tool.StatusOK, Text: "a", Truncated: true}, KindCutShort},
		{"read_file", tool.Result{Status: tool.StatusOK, Text: "Error: a", Truncated: true}, ""},
		{"terminal", tool.Result{Status: tool.StatusFailed, Text: "a\n[Timed out after 1s]", TimedOut: true}, KindCutShort},
		{"terminal", tool.Result{Status: tool.StatusFailed, Text: "(no output)\n[Timed out after 1s]", TimedOut: true}, ""},
		{"web_extract", tool.OK(" \n"), KindEmpty},
		{"web_extract", tool.Failf(tool.ClassLasting, "Error: 404"), ""},
	} {
		if got := kinds(t, tool.Call{Name: test.tool}, test.result); got != test.want {
			t.Errorf("%s giving %q is marked %q, want %q", test.tool, test.result.Text, got, test.want)
		}
	}
}

func lastCommand(t *testing.T, line string) shellscan.Command {
	t.Helper()
	script, err := shellscan.Parse(line)
	if err != nil {
		t.Fatal(err)
	}
	return script.Commands[len(script.Commands)-1]
}

func TestActOf(t *testing.T) {
	for want, lines := range map[Act][]string{
		Looks:  {"ls -l", "sed -n p f", "git -C a status", "git branch", "git stash list", "python3 --version", "echo a 2> err", "echo a > /dev/null", "curl -sS http://localhost", "A=1"},
		Waits:  {"sleep 1"},
		Checks: {"make", "go test > log", "gofmt -l ."},
		Runs:   {"npm install", "sudo apt install jq", "./fix", "git commit", "curl -X POST http://localhost", "go get x"},
		Edits:  {"sed -Ei s/a/b/ f", "perl -pi -e s/a/b/ f", "echo a > f", ": > f", "cp a b", "git checkout main", "gofmt -w ."},
	} {
		for _, line := range lines {
			if got := ActOf(lastCommand(t, line)); got != want {
				t.Errorf("ActOf(%q) = %d, want %d", line, got, want)
			}
		}
	}
}

func TestProofOf(t *testing.T) {
	for want, lines := range map[Proof][]string{
		0: {"echo tests pass", "test -f a", "cat test.sh", "npm ci", "make clean", "make -n test", "pytest --collect-only", "python3 app.py", "./latest.sh",
			"python3 -m pip install pytest", "git checkout test", "docker run test", "python3 -c 'print(1)' test"},
		Tests | Build: {"go test ./...", "npm test", "npm run test:unit", "python3 -m pytest", "python3 test_a.py", "uv run pytest", "npx jest", "./test.sh",
			"bash tests/run.sh", "cargo test", "./gradlew test", "node --test", "timeout 9 make -j 4 test", ".venv/bin/pytest"},
		Tests | Build | Lint: {"make check", "./scripts/ci.sh"},
		Build:                {"make", "make -j 4", "go build", "npm run build", "gcc a.c", "docker build ."},
		Lint:                 {"ruff check", "npm run lint", "golangci-lint run"},
	} {
		for _, line := range lines {
			if got := ProofOf(lastCommand(t, line)); got != want {
				t.Errorf("ProofOf(%q) = %d, want %d", line, got, want)
			}
		}
	}
}
