package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// toolUser has a model that makes the calls it is given, one a step, and keeps their results.
type toolUser struct {
	*machine
	starts string // the file in which testdata/mcp/server.sh notes each

	mu      sync.Mutex
	calls   []string
	results []string
	first   int // the size of the latest turn's first request
}

func newToolUser(t *testing.T) *toolUser {
	u := &toolUser{starts: filepath.Join(t.TempDir(), "starts")}
	u.machine = newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		u.mu.Lock()
		defer u.mu.Unlock()
		step := resultsSinceUser(request)
		if step == 0 {
			u.first = len(request.Body)
		} else {
			u.results = append(u.results, last(request).Text)
		}
		if step >= len(u.calls) {
			return answers("Finished.")
		}
		name, args, _ := strings.Cut(u.calls[step]+" ", " ")
		if _, saved, ok := strings.Cut(last(request).Text, "saved as "); ok {
			saved, _, _ = strings.Cut(saved, ";")
			args = strings.ReplaceAll(args, "SAVED", saved)
		}
		if args == "" {
			args = "{}"
		}
		return uses("tool_call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, name, args))
	})
	u.ok("config", "set", "memory.skill_generation", "false")
	u.ok("config", "set", "memory.user_modeling", "false")
	return u
}

// plans sets the calls of the next turn, each a name and perhaps its arguments.
func (u *toolUser) plans(calls ...string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.calls, u.results = calls, nil
}

// takes runs a command in which the model makes each call, and wants the words after it in the result.
func (u *toolUser) takes(command string, callsAndWords ...string) []string {
	u.Helper()
	var calls []string
	for i := 0; i < len(callsAndWords); i += 2 {
		calls = append(calls, callsAndWords[i])
	}
	u.plans(calls...)
	u.ok(strings.Fields(command)...)
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.results) != len(calls) {
		u.Fatalf("%d calls had the results %q", len(calls), u.results)
	}
	for i, result := range u.results {
		u.wantText(result, strings.Split(callsAndWords[2*i+1], "|")...)
	}
	return u.results
}

func (u *toolUser) addShellServer(tools int, flags ...string) {
	u.Helper()
	script := orPanic(filepath.Abs("testdata/mcp/server.sh"))
	u.ok(append(append([]string{"mcp", "add", "my-sh"}, flags...), "--", "sh", script, u.starts, fmt.Sprint(tools))...)
}

func pidsIn(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.Fields(string(data))
}

func (u *toolUser) wantStarts(count int) {
	u.Helper()
	if got := pidsIn(u.starts); len(got) != count {
		u.Errorf("the server has started %d times, want %d", len(got), count)
	}
}

func (u *toolUser) wantNoServerLeft() {
	u.Helper()
	if _, err := exec.LookPath("ps"); err != nil {
		u.Skip("needs ps")
	}
	pids := strings.Join(append(pidsIn(u.starts), pidsIn(u.starts+".children")...), ",")
	u.eventually("the server and its children have ended", func() bool {
		states, _ := exec.Command("ps", "-o", "state=", "-p", pids).Output()
		return strings.Trim(string(states), "Z \n") == ""
	})
}

func TestTwoHundredMCPToolsCostUnderAKilobyteAndNoStart(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.takes("run hello")
	bare := u.first
	u.addShellServer(193, "--no-test")
	u.takes("run hello", `tool_search {"query":"cronjob"}`, "cronjob")
	u.wantStarts(0)

	u.takes("run hello", `tool_search {"query":"where is my parcel"}`, "mcp__my_sh__look_up: Look up a parcel|<untrusted")
	u.wantStarts(1)
	if listed := decode[[]app.ServerInfo](t, u.ok("mcp", "list", "--json")); len(listed[0].Tools) != 200 {
		t.Fatalf("it has %d tools", len(listed[0].Tools))
	}
	u.takes("run hello", `tool_search {"query":"mcp__my_sh__*"}`, "mcp__my_sh__193", "mcp__my_sh__look_upp", "Did you mean mcp__my_sh__look_up?")
	u.wantStarts(1)
	if grown := u.first - bare; grown <= 0 || grown >= 1000 {
		t.Errorf("the first request grew by %d bytes", grown)
	}
	t.Logf("the first request grew by %d bytes", u.first-bare)

	for i := range 200 {
		u.configure(fmt.Sprintf("[mcp_servers.server-number-%d]\ncommand = 'absent'\n", i))
	}
	if u.takes("run hello"); u.first-bare >= 1000 {
		t.Errorf("with 200 servers the first request grew by %d bytes", u.first-bare)
	}
}

func TestAStaleOrDamagedListOfMCPToolsIsRenewed(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.addShellServer(0)
	cache := filepath.Join(u.home, "cache", "mcp", "my-sh.json")
	u.write(u.starts+".more", "second")
	u.takes("run --yes go", "mcp__my_sh__second", "no tool named", "mcp__my_sh__erase", "done by", "mcp__my_sh__second", "done by")

	u.write(u.starts+".more", "third")
	stored := decode[map[string]json.RawMessage](t, string(orPanic(os.ReadFile(cache))))
	stored["listed"] = []byte(`"2020-01-01T00:00:00Z"`)
	u.write(cache, toJSON(stored))
	u.takes("run go", `tool_search {"query":"third"}`, "mcp__my_sh__third")

	u.write(cache, "{")
	u.takes("run --yes go", "mcp__my_sh__second", "no tool named", "mcp__my_sh__third", "done by")

	u.ok("config", "set", "mcp_servers.my-sh.command", "absent")
	u.takes("run go", `tool_search {"query":"third"}`, "executable file not found|mcp__my_sh__* could not be listed")
}

func TestMCPCallsPassTheDoor(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	given, other := "given"+strings.Repeat("7x", 12), "other"+strings.Repeat("9y", 12)
	u.keep("GIVEN_TOKEN", given)
	u.keep("OTHER_TOKEN", other)
	u.addShellServer(0, "--secret", "GIVEN_TOKEN", "--exclude", "flood")
	const refused, done = "nobody to ask", "done by"
	u.takes("run go", "mcp__my_sh__look_up", refused+"|assay grants add --command mcp__my_sh__look_up", "mcp__my_sh__flood", "no tool named")
	u.wantStarts(1)

	u.ok("config", "set", "mcp_servers.my-sh.trust_hints", "true")
	u.ok("grants", "add", "--command", "*erase")
	u.ok("grants", "add", "--command", "mcp__my-sh__k*")
	u.takes("run go", "mcp__my-sh__look-up", done+"|<untrusted", "mcp__my_sh__erase", refused, "mcp__my_sh__keys", "GIVEN_TOKEN] other=.")
	u.takes("run go", fmt.Sprintf(`mcp__my_sh__look_up {"id":"%x"}`, other), "Not sent|OTHER_TOKEN")
	if holding := u.filesHolding(given); len(holding) > 0 {
		t.Errorf("the key is in %v", holding)
	}

	u.ok("cron", "create", "--name", "nightly", "every 1d", "go")
	u.ok("grants", "add", "--job", "nightly", "--command", "mcp__my_sh__erase")
	u.takes("cron run nightly", "mcp__my_sh__erase", done)
	u.takes("run go", "mcp__my_sh__erase", refused)

	u.takes("run --yes -t file go", "mcp__my_sh__erase", "no tool named")
	u.takes("run --yes -t file,my-sh go", "mcp__my_sh__erase", done)
	u.takes("run --yes go", `terminal {"command":"assay mcp add x -- sh"}`, "only the user may")
	u.ok("directives", "add", "--deny", "mcp__my-sh__era*", "Erase nothing.")
	u.takes("run --yes go", "mcp__my_sh__erase", "forbidden by the user's rule")

	u.ok("config", "set", "mcp_servers.my-sh.tools.include", "keys")
	u.takes("run --yes go", "mcp__my_sh__look_up", "no tool named")
	u.ok("config", "set", "mcp_servers.my-sh.enabled", "false")
	u.takes("run --yes go", "mcp__my_sh__keys", "no tool named")
	if removed := capture(u.command("mcp", "remove", "my-sh")); removed.code != 0 || !strings.Contains(removed.stderr, "assay grants rm 2") || u.ok("mcp", "list", "--json") != "[]\n" {
		t.Errorf("remove: %+v", removed)
	}
}

func TestATurnOutlivesABadMCPServer(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.addShellServer(0)
	u.takes("run --yes go", "mcp__my_sh__die", "it stopped (exit status 3)|out of cheese", "mcp__my_sh__flood", "more than 16 MiB",
		"mcp__my_sh__rubbish", "more than 100 lines that are not MCP messages", "mcp__my_sh__erase", "done by")
	u.ok("config", "set", "mcp_servers.my-sh.timeout", "1")
	u.takes("run --yes go", "mcp__my_sh__hang", "no answer within 1s")
	u.wantNoServerLeft()
}

func TestAnMCPServerDiesWithAssay(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.addShellServer(0, "--no-test")
	u.plans("mcp__my_sh__hang")
	cmd := u.command("run", "--yes", "go")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	u.eventually("the server has stopped reading", func() bool { _, err := os.Stat(u.starts + ".hung"); return err == nil })
	_, _ = cmd.Process.Kill(), cmd.Wait()
	u.wantNoServerLeft()
}

func TestServedConversationsShareAnMCPServer(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.addShellServer(0, "--no-test")
	u.ok("grants", "add", "--command", "mcp__my_sh__*")
	u.plans("mcp__my_sh__erase")
	s := &served{machine: u.machine}
	s.start(nil)
	for i := range 5 {
		s.chat("", fmt.Sprint("user: conversation ", i)).is(200)
	}
	s.terminate()
	u.wantStarts(1)
	u.mu.Lock()
	defer u.mu.Unlock()
	if said := strings.Join(u.results, "\n"); strings.Count(said, "done by") != 5 {
		t.Error(said)
	}
	u.wantNoServerLeft()
}

func TestTheGatewayAsksForAnMCPToolAndItsServerEndsWithIt(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	u := &toolUser{machine: s.machine, starts: filepath.Join(t.TempDir(), "starts")}
	u.addShellServer(0, "--no-test")
	owner := s.owner("telegram", chattest.Private)
	s.start()
	prompt := owner.asks("call: mcp__my_sh__erase {}", "(?s)mcp__my_sh__erase.*needs approval")
	u.wantStarts(0)
	s.must(server.Press(owner.Room, prompt.ID, "Allow once"))
	owner.sees("done by")
	s.kill()
	u.wantStarts(1)
	u.wantNoServerLeft()
}

func TestATrialHasNoWebAndNoMCP(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 1)
	p.ok("mcp", "add", "notes", "--no-test", "--", "absent")
	p.trial(0)
	if len(p.replayed()) == 0 {
		t.Fatal("nothing was tried")
	}
	for _, request := range p.replayed() {
		if found := regexp.MustCompile(`\b(mcp__|web_|browser_|vision_)\w+`).Find(request.Body); found != nil {
			t.Fatalf("a trial was offered %s", found)
		}
	}
}

func TestMistakesInMCPCommands(t *testing.T) {
	t.Parallel()
	u := newToolUser(t)
	u.addShellServer(0, "--no-test")
	before := string(orPanic(os.ReadFile(filepath.Join(u.home, "config.toml"))))
	for args, want := range map[string]string{
		"add my-sh -- sh":                       "already",
		"add my_sh -- sh":                       "same names as those of my-sh",
		"add a__b -- sh":                        "two of them in a row",
		"add a.b -- sh":                         "letters, digits",
		"add a":                                 "either a command or a URL",
		"add a --env API_KEY=abc -- sh":         "looks like a key",
		"add a --env nothing -- sh":             "NAME=value",
		"add a --key-env KEY -- sh":             "for a server with a URL",
		"add a --url ftp://example.org":         "url",
		"add a https://me:word@example.org/it":  "holds a password",
		"add a http://127.0.0.1:1/?api_key=abc": "looks like a key",
		"add a --env TOKEN=${MINE} -- sh":       "nothing would fill in ${MINE}",
		"add a example.org/mcp":                 "A URL starts with https://",
		"add a wss://example.org/mcp":           "A URL starts with https://",
		"test my-s":                             "Did you mean my-sh?",
		"login my-sh":                           "not a server on HTTP",
		"remove other":                          "no MCP server",
	} {
		if result := capture(u.command(strings.Fields("mcp " + args)...)); result.code != 2 || !strings.Contains(result.stderr, want) {
			t.Errorf("%s: want %q, got %+v", args, want, result)
		}
	}
	if result := capture(u.command("mcp", "add", "a", "--", "uvx server")); result.code != 2 || !strings.Contains(result.stderr, "outside its quotes") {
		t.Errorf("a line in quotes: %+v", result)
	}
	if after := string(orPanic(os.ReadFile(filepath.Join(u.home, "config.toml")))); after != before {
		t.Errorf("the settings became:\n%s", after)
	}
	if result := capture(u.command("mcp", "add", "a", "--secret", "MINE", "--env", "TOKEN=${MINE}", "--", "sh")); result.code != 1 || strings.Count(result.stderr, "assay secrets set MINE") != 1 {
		t.Errorf("a missing secret: %+v", result)
	}
}

// BenchmarkStartWithMCPTools alternates the two homes, so that both meet the same load.
func BenchmarkStartWithMCPTools(b *testing.B) {
	api := httptest.NewServer(mockapi.Handler(sayHello))
	defer api.Close()
	run := func(home string, args ...string) (cpu float64) {
		cmd := (&machine{home: home, user: home, project: filepath.Dir(home)}).command(args...)
		if result := capture(cmd); result.code != 0 {
			b.Fatalf("%+v", result)
		}
		return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds() * 1000
	}
	homes, times := [2]string{b.TempDir(), b.TempDir()}, [2][]float64{}
	for _, home := range homes {
		if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(configFor(api.URL, "chat")), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	for i := range 5 {
		run(homes[1], "mcp", "add", fmt.Sprint("server", i), "--", "sh", orPanic(filepath.Abs("testdata/mcp/server.sh")), filepath.Join(homes[1], "starts"), "33")
	}
	for b.Loop() {
		for i, home := range homes {
			times[i] = append(times[i], run(home, "run", "hello"))
		}
	}
	for i, unit := range []string{"cpu-ms/none", "cpu-ms/200-tools"} {
		b.ReportMetric(slices.Sorted(slices.Values(times[i]))[len(times[i])/2], unit)
	}
}
