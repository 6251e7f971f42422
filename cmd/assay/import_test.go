package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/hermes/hermestest"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/secret/canary"
)

// newcomer is a machine with a Hermes home, on which Assay has never run.
type newcomer struct {
	*machine
	source string
}

func newNewcomer(t *testing.T) *newcomer {
	m := &machine{T: t, home: filepath.Join(t.TempDir(), "assay"), user: t.TempDir(), project: t.TempDir()}
	return &newcomer{m, filepath.Join(m.user, ".hermes")}
}

func (n *newcomer) has(name, content string) { n.write(filepath.Join(n.source, name), content) }

func (n *newcomer) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

// moveIn imports, and returns the report on the default profile. The source must stay as it was.
func (n *newcomer) moveIn(flags ...string) *app.ProfileReport {
	n.Helper()
	before := n.sourceFiles()
	report := decode[app.HermesReport](n.T, n.ok(append([]string{"import", "hermes", "--json"}, flags...)...))
	n.wantSource(before)
	return report.Profiles[0]
}

func (n *newcomer) sourceFiles() map[string]string {
	files := map[string]string{}
	n.must(filepath.WalkDir(n.source, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if err == nil {
			data, _ := os.ReadFile(path) // a folder has none
			files[path] = fmt.Sprintf("%v %v %x", info.Mode(), info.ModTime(), sha256.Sum256(data))
		}
		return err
	}))
	return files
}

func (n *newcomer) wantSource(before map[string]string) {
	n.Helper()
	if diff := cmp.Diff(before, n.sourceFiles()); diff != "" {
		n.Errorf("the Hermes home was changed:\n%s", diff)
	}
}

func addedOf(report *app.ProfileReport) map[string]int {
	added := map[string]int{}
	for _, count := range report.Counts {
		if count.Added > 0 {
			added[count.Kind] = count.Added
		}
	}
	return added
}

func TestImportLeavesNoKeyInTheClear(t *testing.T) {
	t.Parallel()
	n, model := newNewcomer(t), &playlist{}
	var authorization sync.Map
	server := httptest.NewServer(mockapi.Handler(func(request *mockapi.Request) mockapi.Reply {
		authorization.Store(request.Header.Get("Authorization"), true)
		return model.respond(request)
	}))
	defer server.Close()
	keys := bareKeys(9)
	value := func(i int) string { return keys[i].Value }
	n.has("config.yaml", fmt.Sprintf("model: {provider: custom, default: main, base_url: %q, api_key: %s}\n"+
		"mcp_servers:\n  a: {command: run, args: [--key=%s]}\n  b: {url: 'https://b.example/mcp?key=%s'}\nbroken: [%s\n", server.URL+"/v1", value(0), value(1), value(2), value(3)))
	n.has(".env", "DEPLOY_TOKEN="+shapeless+"\n"+value(4)+"\nODD_NAME="+value(5)+"\n")
	n.has("memories/USER.md", "Deploys with "+shapeless+" and "+value(6))
	n.has("SOUL.md", "Sign with "+value(7))
	n.has("profiles/work/SOUL.md", "Sign with "+value(8))
	keys = append(keys, canary.Canary{Format: "shapeless", Value: "Deploys with " + shapeless})

	planned := n.moveIn("--dry-run")
	result := capture(n.command("import", "hermes"))
	n.wantNoCanary("the report", []byte(result.stdout+result.stderr), keys)
	n.wantText(result.stdout, fmt.Sprintf("  %d plain-text keys\n", addedOf(planned)["plain-text key"]))
	n.ok("config", "set", "sandbox.enabled", fmt.Sprint(sandboxHolds()))
	if got := n.stored("DEPLOY_TOKEN"); got != shapeless {
		t.Errorf("the vault has %q", got)
	}
	if _, sent := authorization.Load("Bearer " + value(0)); !sent {
		t.Error("the model was not sent the key that config.yaml had")
	}
	sent := model.play()
	n.wantText(sent, "Sign with [secret:", "Deploys with [secret:DEPLOY_TOKEN]")
	n.wantNoCanary("the request", []byte(sent), keys)
	n.wantCleanHome(keys)
}

func TestImportNeverCopiesALogin(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	tokens := []canary.Canary{{Format: "access", Value: "access-" + shapeless}, {Format: "refresh", Value: shapeless + "-refresh"}, {Format: "env", Value: "env-" + shapeless + "-env"}}
	n.has("config.yaml", "model: {provider: openai-codex, default: gpt-5}\nmcp_servers:\n  a: {command: run, args: [--token, "+tokens[0].Value+"]}\n")
	n.has("auth.json", fmt.Sprintf(`{"providers": {"openai-codex": {"tokens": {"access_token": %q, "refresh_token": %q}}}}`, tokens[0].Value, tokens[1].Value))
	n.has(".env", "CLAUDE_CODE_OAUTH_TOKEN="+tokens[2].Value+"\nCOPY="+tokens[0].Value+"\nDEEPSEEK_API_KEY=made-up-deepseek\n")
	n.has("memories/MEMORY.md", "Refresh with "+tokens[1].Value)
	result := capture(n.command("import", "hermes"))
	if !strings.HasPrefix(result.stderr, "Your main provider in Hermes, openai-codex, is a subscription login") {
		t.Errorf("it began with:\n%s", result.stderr)
	}
	n.wantText(result.stderr, "deepseek (DEEPSEEK_API_KEY)")
	n.wantText(result.stdout, "auth.json: the logins to openai-codex", ".env: CLAUDE_CODE_OAUTH_TOKEN", ".env: COPY", "mcp_servers.a")
	if stored := decode[[]struct{ Name string }](t, n.ok("secrets", "list", "--json")); len(stored) != 1 || stored[0].Name != "DEEPSEEK_API_KEY" {
		t.Errorf("the vault has %v", stored)
	}
	n.wantCleanHome(tokens)
}

// furnish gives the source something for every step.
func (n *newcomer) furnish() {
	n.must(hermestest.Generate(n.source, hermestest.Size{Skills: 3, Messages: 120}))
	n.has("config.yaml", "model: {provider: custom, default: main, base_url: 'http://lab.example/v1', api_key: made-up-lab}\nagent: {max_turns: 60}\n"+
		"command_allowlist: ['podman *']\napprovals: {deny: ['docker *']}\nmcp_servers:\n  a: {command: run, args: [--token, made-up-server]}\n")
	n.has(".env", "DEPLOY_TOKEN=made-up-deploy\nLEVEL=debug\n")
	n.has("SOUL.md", "You are terse.")
	n.has("memories/USER.md", "User is Sam.\n§\nNever use sudo.")
	n.has("pairing/slack-approved.json", `{"U1": {}}`)
	n.has("cron/jobs.json", `{"jobs": [{"id": "0123456789ab", "name": "brief", "prompt": "Summarise.", "enabled": true, "schedule": {"kind": "cron", "expr": "0 9 * * *"}}]}`)
}

// holdings is what a home has, less the ids and times that differ from one import to another.
func (n *newcomer) holdings() map[string][]string {
	type item struct {
		Name, Text, Title, Tier, Platform string
		Owner                             any // a skill's is a word, and a paired user's is true or false
		Commands                          []string
		Turns, Loads                      int
		Enabled                           bool
	}
	all := map[string][]string{}
	for _, name := range []string{"config.toml", "SOUL.md", "memories/USER.md"} {
		data, err := os.ReadFile(filepath.Join(n.home, name))
		n.must(err)
		all[name] = []string{string(data)}
	}
	for _, command := range []string{"secrets", "grants", "directives", "pairing", "skills", "sessions", "cron"} {
		for _, one := range decode[[]item](n.T, n.ok(command, "list", "--json")) {
			all[command] = append(all[command], fmt.Sprint(one))
		}
		if slices.Sort(all[command]); len(all[command]) == 0 {
			n.Errorf("`%s list` shows nothing", command)
		}
	}
	return all
}

func TestImportFinishesAfterAKill(t *testing.T) {
	t.Parallel()
	const homes, killsPerHome = 3, 6
	n := newNewcomer(t)
	n.furnish()
	planned := n.moveIn("--dry-run")
	if _, err := os.Stat(n.home); err == nil {
		t.Error("a dry run made the home")
	}
	if diff := cmp.Diff(addedOf(planned), addedOf(n.moveIn())); diff != "" {
		t.Errorf("the dry run counted otherwise:\n%s", diff)
	}
	n.home = filepath.Join(t.TempDir(), "assay")
	start := time.Now()
	n.moveIn("--yes")
	span, want := time.Since(start), n.holdings()
	random, landed := rand.New(rand.NewPCG(8, 8)), 0
	for range homes {
		n.home = filepath.Join(t.TempDir(), "assay")
		for range killsPerHome {
			cmd := n.command("import", "hermes", "--yes")
			n.must(cmd.Start())
			time.Sleep(time.Duration(random.Float64() * float64(span) / 2)) // each run has less left to do
			_ = cmd.Process.Kill()
			if _ = cmd.Wait(); !cmd.ProcessState.Exited() {
				landed++
			}
		}
		n.moveIn("--yes")
		if diff := cmp.Diff(want, n.holdings()); diff != "" {
			t.Errorf("the kills left their mark:\n%s", diff)
		}
	}
	if added := addedOf(n.moveIn("--yes")); len(added) > 0 {
		t.Errorf("one more import added %v", added)
	}
	if t.Logf("%d kills", landed); landed == 0 {
		t.Error("every import ended before its kill")
	}
}

func TestImportWhileHermesRuns(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.furnish()
	n.has("gateway.lock", "")
	lock, err := os.Open(filepath.Join(n.source, "gateway.lock"))
	n.must(err)
	defer lock.Close()
	n.must(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	state, err := hermestest.OpenState(n.source)
	n.must(err)
	defer state.Close()

	said, stop := 0, make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for running := true; running; said++ {
			if err := state.Add(hermestest.Session{ID: "live"}, hermestest.User(fmt.Sprint("quokka ", said)), hermestest.Assistant("Noted.")); err != nil {
				t.Errorf("Hermes could not write: %v", err)
			}
			select {
			case <-stop:
				running = false
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	during := capture(n.command("import", "hermes"))
	close(stop)
	writer.Wait()
	if during.code != 0 {
		t.Fatal(during.stderr)
	}
	if refused := capture(n.command("import", "hermes", "--cutover")); refused.code != 1 || !strings.Contains(refused.stderr, "Hermes is still running") {
		t.Errorf("--cutover gave %+v", refused)
	}
	n.ok("import", "hermes")
	if got := strings.Count(n.ok("sessions", "export"), `"text":"quokka `); got != said {
		t.Errorf("%d of %d messages arrived", got, said)
	}
}
