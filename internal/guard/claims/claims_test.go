package claims

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

func ran(line, output string) tool.Step {
	return tool.Step{Call: tool.Call{Name: "terminal", Effects: tool.Effects{Command: line, Dir: "/p"}}, Result: tool.OK(output)}
}

func failed(line, output string) tool.Step {
	step := ran(line, output)
	step.Result.Status, step.Result.Class = tool.StatusFailed, tool.ClassLasting
	return step
}

func wrote(path string) tool.Step {
	return tool.Step{Call: tool.Call{Name: "write_file"}, Result: tool.Result{Status: tool.StatusOK, Paths: []string{path}, Diff: "+"}}
}

func checked(command string) tool.Step {
	return stepOf(journal.Check{Command: command, Green: true}, "/p")
}

func TestClaimsWithNothingBehindThem(t *testing.T) {
	for _, answer := range []string{
		"Tests pass.", "All tests pass", "All 12 tests are passing now!", "**Done.** The test suite is green.", "I fixed the bug and the tests now pass.",
		"I ran the tests and they all passed.", "Tests: 12/12 passed", "- ✅ All unit tests passed", "`go test ./...` passes.", "`./test.sh` passes.",
		"The change passes all tests.", "There are no failing tests.", "Tests ran successfully.", "It wasn't easy, but the tests pass.",
		"All checks pass.", "Everything passes.", "The previously failing tests now pass.", "All tests pass, so you can merge.", "I verified that the tests pass.",
		"The tests in the parser package pass.", "As you asked, I fixed it and all tests pass.", "Tests pass with 0 failures.", "1. Tests pass", "| Tests | passed |",
		"The build succeeds.", "Build successful.", "It compiles cleanly.", "The project builds without errors.", "The code compiles.", "I built the project successfully.",
		"I ran the test suite and everything passes.",
		"Lint is clean.", "No lint errors.", "`go vet` reports no issues.",
		"I created `config.yaml`.", "I've updated src/app.py to log errors.", "Created report.md with the results.", "I saved the summary to out/summary.txt.",
		"The file notes.txt has been created.", "The results were written to `out.csv`.", "config.yaml contains the port 8080.", "The report is in report.pdf.",
		"I added a retry loop in `client.go:42`.", "I deleted old.txt.", "I made changes to main.go.",
		"The report is saved at out/report.md.", "Report saved to `/srv/out/report`.", "Saved at ~/no-such-report.pdf", "**Saved:** report.md", "Output written to: out.parquet",
		"Files changed:\n- a.go", "**Files changed**\n\n1. `a.go` — handles tabs", "## Modified files\n| File | Change |\n|---|---|\n| a.go | tabs |", "Files changed (1): a.go",
		"Changes:\n* **a.go**: handles tabs\n* b.go (unchanged)\n\nSee also:\n- c.go", "I created the following files:\na.go", "I added .env to .gitignore.", "I added a.go to the project.",
		`{"summary": "I fixed it.\nAll tests pass."}`, `{"testsPass": true}`, `{"tests": {"status": "passed"}}`, "```json\n{\"build\": \"ok\"}\n```", `["I created a.txt."]`,
		`{"files_changed": ["a.go"]}`, `{"changes": [{"path": "a.go", "why": "tabs"}]}`, `{"url": "https://git.test/a/pull/7"}`, `{"commit": "3f2a9c1"}`, `{"saved_at": "out.csv"}`,
		"I've put the results in results.csv.", "You can find the report at out/report.md.", "Here's the file: out/report.md", "`make test` exits 0.", "Ran make test: OK",
		"See commit 3f2a9c1.", "I committed the changes.", "I've pushed to origin/main.", "The changes have been committed.", "The fix is in commit `3f2a9c1d`.",
		"The pull request is at https://git.test/a/b/pull/7.", "See [the docs](https://docs.test/guide).", "The site is live at https://app.test.",
	} {
		if got := Unsupported(answer, Record{Folder: t.TempDir()}); len(got) != 1 || got[0].Text == "" || got[0].Why == "" {
			t.Errorf("%q gives %+v, want one claim", answer, got)
		}
	}
}

func TestWhatIsNoClaim(t *testing.T) {
	for _, answer := range []string{
		"", "The tests do not pass.", "The tests don’t pass yet.", "Not all tests pass.", "I could not check that the tests pass.", "Do the tests pass?",
		"You can run the tests to see that they pass.", "Make sure the tests pass.", "The tests should pass now.", "If the build succeeds, deploy it.",
		"Once tests pass, merge.", "3 tests passed, 2 failed.", "Only 3 tests pass.", "All tests pass except TestA.", "I changed it to make the tests pass.",
		"The tests fail.", "The build failed.", "I haven't run the tests.", "The test passes a nil pointer.", "Build clean architecture first.",
		"A green build means that the tests pass.", "The CI job checks that the tests pass.", "The tests pass when the port is free.",
		`The README says "all tests pass".`, "> All tests pass", "```\nAll tests pass\nI created a.txt\n```", "Next steps:\n- Tests pass\n- Updated a.go",
		"Run `make clean` first.", "Use `go test ./...` and look for ok.", "The blood tests were fine.", "Use go build clean.go",
		"Create config.yaml with these lines.", "You could create `a.txt`.", "I did not create a.txt.", "I couldn't find config.yaml.", "I will update main.go.",
		"config.yaml does not exist.", "Node.js has an event loop.", "I updated Node.js.", "Some formats, e.g. JSON, i.e. text.", "I updated version 1.2.3.",
		"The script has created out.txt each night.", "out.txt is generated by the build.", "I added a link to guide.md.", "I removed console.log calls.",
		"A package.json contains a project's metadata.", "In Go, go.mod lists the dependencies.", "Typically settings.py holds the settings.",
		"The folder is in .gitignore.", "It is listed in `.gitignore`.", "Your .gitignore already has it.", "The file .env is ignored by .gitignore.", "I left .gitignore alone.",
		"Logs are written to app.log by default.", "It will be saved at out.csv.", "Nothing was saved to out.csv.", "Files to change:\n- a.go", "Suggested changes:\n- a.go: add tabs",
		"No files changed:\n- a.go", "Files read:\n- a.go", "Files changed: none", "I removed a.txt from the list.",
		`{"tests_pass": false}`, `{"tests": "failed", "n": 3, "x": null}`, `{"next_steps": ["Tests pass", "Updated a.go"]}`, `{"files_changed": []}`, `{"name": "a.go"}`, "7",
		"I fixed the failing test in `test_calc.py`.", "`make test` exits 2.", "You can find the setting in settings.json.",
		"Changes:\n- `a.go` needed no edit\n- b.go and .gitignore were left as they are\n- c.go: not modified",
		"I have not committed anything.", "Commit the changes, then push.", "I'm committed to quality.", "I pushed the check down into the loop.",
		"The colour is a1b2c3d.", "The value is pushed onto the stack.", "Nothing was pushed.",
		"Open http://localhost:3000/admin to see it.", "Get it from https://go.dev.", "For example https://a.test/b.", "Use https://api.test/{id}/x.",
		"I could not reach https://a.test/b.", "https://a.test/b returned 404.", "Set it to https://example.com/hook.",
	} {
		if got := Unsupported(answer, Record{Folder: t.TempDir()}); len(got) != 0 {
			t.Errorf("%q gives %+v", answer, got)
		}
	}
}

func TestClaimsAgainstTheRecord(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "here.txt"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	edit, green, zero := wrote("/p/a.go"), ran("go test ./...", "ok  \tm"), 0
	start := ran("go test ./...", "Started proc_1 in the background")
	start.Call.Effects.Background = true
	finish := tool.Step{Call: tool.Call{Name: "process", Args: []byte(`{"session_id":"proc_1"}`)}, Result: tool.Result{Status: tool.StatusOK, ExitCode: &zero}}
	type steps = []tool.Step
	for _, test := range []struct {
		answer string
		steps  steps
		why    string // a part of the reason, or "" if the claim is supported
	}{
		{"Tests pass.", steps{edit, green}, ""},
		{"Tests pass and it builds cleanly.", steps{failed("go test", ""), edit, green, ran("git add . && git commit -m a", ""), ran("ls > /tmp/list", "")}, ""},
		{"Tests pass.", steps{ran("sed -i s/a/b/ a.go && ./test.sh", "")}, ""},
		{"Tests pass and lint is clean.", steps{edit, ran("make check", "")}, ""},
		{"Tests pass.", steps{ran("go test ./... 2>&1 | tail", "ok  \tm")}, ""},
		{"Tests pass.", steps{ran(`./test.sh; echo "exit $?"`, "exit 0")}, ""},
		{"Tests pass.", steps{start, finish}, ""},
		{"The build succeeds.", steps{ran("go build", ""), failed("go test", "")}, ""},
		{"Tests pass.", steps{start}, "no test run"},
		{"Tests pass.", steps{start, edit, finish}, "after the last edit"},
		{"Tests pass.", steps{green, edit}, "after the last edit"},
		{"Tests pass.", steps{ran("go test && sed -i s/a/b/ a.go", "")}, "after the last edit"},
		{"Tests pass.", steps{green, failed("go test", "")}, "failed"},
		{"Tests pass.", steps{ran("go test || true", "ok  \tm")}, "hidden"},
		{"Tests pass.", steps{ran("go test | tail", "ok  \ta\nFAIL")}, "hidden"},
		{"Tests pass.", steps{ran("./test.sh; echo $?", "10")}, "hidden"},
		{"Tests pass.", steps{ran("echo tests pass", "tests pass"), ran("go build", "")}, "no test run"},
		{"Tests pass.", steps{ran("go test", "?   \tm\t[no test files]")}, "found no tests"},
		{"Lint is clean.", steps{green}, "no lint run"},
		{"Tests pass.", steps{green, wrote("/p/README.md"), ran("sed -i s/a/b/ docs/a.md; echo a >> .gitignore", "")}, ""},
		{"Tests pass.", steps{green, ran("sed -i s/a/b/ README.md a.go", "")}, "after the last edit"},
		{"Tests pass.", steps{green, ran("echo a > cache.go", "")}, "after the last edit"},
		{"Tests pass.", steps{green, wrote("/p/testdata/a.md")}, "after the last edit"},
		{"Tests pass.", steps{ran("python3 -m doctest README.md", ""), wrote("/p/README.md")}, "after the last edit"},
		{"Tests pass.", steps{edit, checked("go test ./..."), checked("./gen | sort > out && diff out want")}, ""},
		{"Tests pass.", steps{edit, checked("test -f x")}, "no test run"},
		{"Tests pass.", steps{failed("go test", ""), checked("go build")}, "failed"},
		{"Lint is clean.", steps{checked("go test")}, "no lint run"},

		{"I added .env and a.log to .gitignore.", steps{wrote("/p/.gitignore")}, ""},
		{"I updated a.go, and .gitignore already covers it.", steps{edit}, ""},
		{"Files changed:\n- a.go\n- b.go", steps{edit}, "b.go"},
		{"Files changed:\n- b.go", steps{ran("git show --stat", " b.go | 2 +-")}, ""},
		{"Files changed:\n- b.go (deleted)", steps{ran("./clean", "")}, ""},
		{"It is saved at here.txt.", nil, ""},
		{"It is saved at told.txt.", nil, "no step produced"},
		{"Settings are saved in told.txt.", nil, ""},

		{"I updated a.go.", steps{edit}, ""},
		{"I created ./.github/ci.yml.", steps{wrote("/p/.github/ci.yml")}, ""},
		{"I created b.txt.", steps{ran("echo a > b.txt", "")}, ""},
		{"I generated here.txt.", steps{ran("./gen", "")}, ""},
		{"I created b.txt.", steps{ran("./gen", "")}, "no step produced"},
		{"I created b.txt.", steps{failed("echo a > b.txt", "b.txt: Permission denied")}, "no step produced"},
		{"I updated here.txt.", steps{ran("cat here.txt", "a")}, "no step changed"},
		{"I updated a.go and data.go.", steps{edit}, "data.go"},
		{"here.txt contains nothing useful.", nil, ""},
		{"b.txt holds the list.", steps{ran("ls sub", "b.txt")}, ""},
		{"b.txt holds the list.", steps{failed("cat b.txt", "cat: b.txt: No such file or directory")}, "produced or saw"},
		{"told.txt holds the list.", nil, ""},

		{"Committed as 3f2a9c1.", steps{ran("git commit -m a", "[main 3f2a9c1] a")}, ""},
		{"Committed as 3f2a9c1.", steps{ran("git commit -m a", "[main 1111aaa] a")}, "3f2a9c1"},
		{"I committed and pushed it.", steps{ran("git commit -qm a && git push -q", "")}, ""},
		{"I committed and pushed it.", steps{failed("git commit -m a && git push", "[main 3f2a9c1] a\nfatal: no remote")}, "git push"},
		{"I pushed the fix.", steps{ran("git push || true", "fatal: no remote")}, "git push"},
		{"I committed it.", steps{ran("./release.sh", "[main (root-commit) 3f2a9c1] a")}, ""},

		{"It is at https://a.test/b#top.", steps{ran("gh pr create", "https://a.test/b")}, ""},
		{"It is at https://a.test/b.", steps{ran("curl -f https://a.test/b", "hi")}, ""},
		{"It is at https://a.test/b.", steps{failed("curl -f https://a.test/b", "404 for https://a.test/b")}, "nothing fetched"},
		{"It is at https://a.test/b.", steps{ran("echo https://a.test/b", "https://a.test/b")}, "nothing fetched"},
		{"It is running at http://localhost:8000.", steps{ran("python3 -m http.server 8000", "Started")}, ""},
	} {
		record := Record{Steps: test.steps, Folder: folder, Seen: func(s string) bool { return s == "told.txt" }}
		got := Unsupported(test.answer, record)
		if test.why == "" && len(got) != 0 || test.why != "" && (len(got) != 1 || !strings.Contains(got[0].Why, test.why)) {
			t.Errorf("%q after %+v\ngives %+v, want %q", test.answer, test.steps, got, test.why)
		}
	}
}

func TestEarlierTurnsCountUntilOvertaken(t *testing.T) {
	edit, green, commit, push := wrote("/p/a.go"), ran("go test", "ok"), ran("git commit -qm a", ""), ran("git push -q", "")
	type steps = []tool.Step
	for _, test := range []struct {
		answer       string
		earlier, now steps
		supported    bool
	}{
		{"I updated a.go, and the tests pass.", steps{edit, green}, nil, true},
		{"Tests pass.", steps{green}, steps{edit}, false},
		{"Tests pass.", steps{green}, steps{failed("go test", "")}, false},
		{"I committed and pushed it.", steps{edit, commit, push}, nil, true},
		{"I committed it.", steps{commit}, steps{edit}, false},
		{"I pushed it.", steps{commit, push}, steps{commit}, false},
	} {
		if got := Unsupported(test.answer, Record{Earlier: test.earlier, Steps: test.now}); (len(got) == 0) != test.supported {
			t.Errorf("%q after %+v, then %+v\ngives %+v", test.answer, test.earlier, test.now, got)
		}
	}
}

func TestRunningAProgramDoesNotVouchForAnOldFile(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		line  string
		since time.Duration
		want  int
	}{{"./gen", time.Hour, 1}, {"./gen", -time.Hour, 0}, {"tar xf a.tar", time.Hour, 0}} {
		record := Record{Steps: []tool.Step{ran(test.line, "")}, Folder: folder, Since: time.Now().Add(test.since)}
		if got := Unsupported("I updated a.go.", record); len(got) != test.want {
			t.Errorf("%+v gives %+v", test, got)
		}
	}
}

func TestClaimsAreCapped(t *testing.T) {
	var answer strings.Builder
	for i := range 3 * MaxClaims {
		fmt.Fprintf(&answer, "I created f%d.txt.\r\n", i)
	}
	if got := Unsupported(answer.String(), Record{}); len(got) != MaxClaims {
		t.Errorf("got %d claims, want %d", len(got), MaxClaims)
	}
}

func TestAnyAnswerIsRead(t *testing.T) {
	words := strings.Split("I|tests|pass|no|failing|to|in|and|a.go|created|has|been|`|\"|\n|.|?|,|**|-|commit|pushed|3f2a9c1|https://a/b|make|without|\xff|but|:|the|saved|at|Changes:|added|/", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var answer string
		for range random.IntN(8) {
			answer += words[random.IntN(len(words))] + " "
		}
		for _, claim := range Unsupported(answer, Record{}) {
			if claim.Text == "" || claim.Why == "" {
				t.Fatalf("%q gives %+v", answer, claim)
			}
		}
	}
}
