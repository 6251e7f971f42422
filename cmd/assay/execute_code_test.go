package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func lacks(t *testing.T, missing bool, what string) {
	t.Helper()
	if missing && os.Getenv("CI") == "true" {
		t.Fatal("CI must provide " + what)
	} else if missing {
		t.Skip("needs " + what)
	}
}

// recital is a machine whose model gives a list of replies in order, and then says "done".
type recital struct {
	*machine
	mu      sync.Mutex
	replies []mockapi.Reply
	latest  *mockapi.Request
}

func newRecital(t *testing.T, wire, settings string, replies ...mockapi.Reply) *recital {
	t.Helper()
	lacks(t, !sandboxHolds(), "a sandbox")
	r := &recital{replies: replies}
	r.machine = newMachine(t, wire, func(request *mockapi.Request) mockapi.Reply {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.latest = request; len(r.replies) == 0 {
			return mockapi.Reply{Text: "done"}
		}
		reply := r.replies[0]
		r.replies = r.replies[1:]
		return reply
	})
	path := filepath.Join(r.home, "config.toml")
	config, _ := os.ReadFile(path)
	r.write(path, string(config)+"\n"+settings)
	return r
}

func (r *recital) then(replies ...mockapi.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.replies = replies
}

// heard is all the messages of the model's latest request.
func (r *recital) heard() (all string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, message := range r.latest.Messages {
		if message.Role != "assistant" {
			all += message.Text + "\n"
		}
	}
	return all
}

func (r *recital) holds(got string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if absent, negated := strings.CutPrefix(part, "!"); strings.Contains(got, absent) == negated {
			r.Errorf("want %q in:\n%s", part, got)
		}
	}
}

// statuses lists how each recorded call ended, in the order of the calls.
func (r *recital) statuses() string {
	r.Helper()
	var ids []string
	ends := map[string][]string{}
	for _, entry := range decode[storedConversation](r.T, r.ok("sessions", "show", "--json")).Entries {
		switch entry.Kind {
		case "call":
			ids = append(ids, entry.Body.ID)
		case "result":
			ends[entry.Body.CallID] = append(ends[entry.Body.CallID], entry.Body.Status)
		}
	}
	for i, id := range ids {
		ids[i] = strings.Join(ends[id], "+")
	}
	return strings.Join(ids, " ")
}

func scripts(t *testing.T, code string) mockapi.Reply {
	t.Helper()
	_, err := exec.LookPath("python3")
	lacks(t, err != nil, "python3")
	return call("execute_code", map[string]string{"code": "from hermes_tools import *\n" + code})
}

func TestScriptCallsToolsAndTheModelSeesOnlyWhatItPrints(t *testing.T) {
	t.Parallel()
	for _, wire := range []string{"chat", "responses", "anthropic", "gemini"} {
		r := newRecital(t, wire, "", scripts(t, `
from concurrent.futures import ThreadPoolExecutor
assert write_file("made.txt", "one\ntwo\n")["bytes_written"] == 8
page = read_file("made.txt")
assert (page["content"], page["total_lines"]) == ("1|one\n2|two", 2), page
assert "+2" in patch("made.txt", "two", "2")["diff"]
assert search_files("^2")["matches"] == [{"path": "made.txt", "line": 2, "content": "2"}]
assert search_files("*.txt", target="files")["files"] == ["made.txt"]
ran = terminal("echo unseen-$((6*7)); exit 3")
assert (ran["output"], ran["exit_code"], ran["error"]) == ("unseen-42", 3, None), ran
assert "gone.txt" in read_file("gone.txt")["error"]
print("sum", sum(ThreadPoolExecutor(3).map(lambda n: json_parse(terminal(f"echo {n}")["output"]), [1, 2, 4])))
`), mockapi.Reply{Text: "I created made.txt."})
		r.ok("config", "set", "sandbox.network", "false")
		r.write(filepath.Join(r.project, "json.py"), "raise SystemExit('this is not the module')")
		if report := r.run("work"); len(report.Unverified) > 0 || report.Steps != 2 {
			t.Errorf("%s: the report is %+v", wire, report)
		}
		r.holds(r.heard(), "sum 7", "Of the script's 10 tool calls, 1 failed and 1 did not get leave to run.", "!unseen-42", "!1|one")
		if got := r.statuses(); got != "ok ok ok ok ok ok failed refused ok ok ok" {
			t.Errorf("%s: the calls ended as: %s", wire, got)
		}
		if r.ok("undo"); r.read("made.txt") != "" {
			t.Errorf("%s: the undo left the script's file", wire)
		}
	}
}

func TestScriptHasNoMoreRightsThanACommand(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "", scripts(t, `
import hermes_tools, os
print(terminal("touch forbidden")["error"])
print(terminal("git push --force")["error"])
print(hermes_tools._call("execute_code", {}, code="print(1)")["error"])
print(hermes_tools._call("tool_call", {}, name="delegate_task", arguments={"goal": "x"})["status"])
print(hermes_tools._call("terminal", {}, command="true", background=True)["error"])
print("reversed:", read_file("notes")["content"][::-1], os.environ.get("DEPLOY_" + "TOKEN"))
print("home:", os.path.exists(os.environ["ASSAY_HOME"] + "/config.toml"))
`), scripts(t, "import shutil; shutil.rmtree('kept')"))
	value := "tok-" + strings.Repeat("q7Z", 8)
	set := r.command("secrets", "set", "DEPLOY_TOKEN")
	set.Stdin = strings.NewReader(value)
	capture(set)
	r.write(filepath.Join(r.project, "notes"), value)
	r.write(filepath.Join(r.project, "kept", "file"), "kept")
	r.ok("directives", "add", "--deny", "touch *", "No touching.")
	r.run("work")
	r.holds(r.heard(), "No touching.", "needs approval", "A script can call only", "cannot start a background", "]NEKOT_YOLPED:terces[|1 None", "home: False", "runs code that deletes files")
	if got := r.statuses(); got != "ok refused refused refused refused refused ok refused" || r.read("kept/file") != "kept" {
		t.Errorf("the calls ended as: %s", got)
	}

	r.then(scripts(t, `print(terminal("true")["error"])`))
	r.run("--toolsets", "code_execution,file", "work")
	r.holds(r.heard(), `no tool named "terminal"`)

	r.ok("directives", "add", "--deny", "python3 *", "No Python.")
	r.then(scripts(t, "print(6 * 7)"))
	r.run("--yes", "work")
	r.holds(r.heard(), "Not run.", "No Python.")
}

func TestScriptMeetsTheBreakerAndItsLimits(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "", scripts(t, "while True: terminal('ls --no-such-flag-at-all; exit 2')"))
	got := capture(r.command("run", "--json", "work"))
	if calls := strings.Fields(r.statuses()); got.code != 3 || len(calls) != 6 || slices.Contains(calls, "ok") {
		t.Errorf("exit %d after %v:\n%s", got.code, calls, got.stderr)
	}

	r.then(scripts(t, "for n in range(99): write_file(f'{n}.txt', 'x'); print(n)"), scripts(t, "print('x' * 10**6)\nprint({}['key'])"))
	r.run("work")
	r.holds(r.heard(), "49\n", "more than 50 tool calls", "bytes cut", "print({}['key'])", "KeyError", "!hermes_tools\", line")
	if r.read("49.txt") == "" || r.read("50.txt") != "" {
		t.Error("the script did not stop at its 50th call")
	}
}

func TestScriptWithoutPython(t *testing.T) {
	t.Parallel()
	r := newRecital(t, "chat", "", shell("export PATH=/nowhere"), call("execute_code", map[string]string{"code": "print(1)"}))
	r.run("work")
	r.holds(r.heard(), "Not run", "python3")
	if report := r.run("--continue", "go on"); report.Status != journal.StatusDone {
		t.Errorf("the report is %+v", report)
	}
}

func TestScriptReadsTheWebInHermesShapes(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/search" {
			fmt.Fprintf(w, `{"results": [{"title": "Kettles", "url": "http://%s/page", "content": ""}]}`, request.Host)
			return
		}
		fmt.Fprint(w, "<html><head><title>Kettles</title></head><body><h1>Kettles</h1><p>They boil.</p></body></html>")
	}))
	defer site.Close()
	r := newRecital(t, "chat", fmt.Sprintf("[web]\nallow_private = [\"127.0.0.1\"]\nsearch_url = %q\n", site.URL), scripts(t, `
hit, = web_search("kettles")["data"]["web"]
page, = web_extract([hit["url"]])["results"]
print(hit["title"], page["title"], "They boil." in page["content"], page["error"])
`))
	r.run("work")
	r.holds(r.heard(), "Kettles Kettles True None", "<untrusted-")
}
