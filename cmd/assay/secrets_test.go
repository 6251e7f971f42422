package main

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/secret/canary"
)

// playlist is a model that gives its replies in order, and keeps all that it was sent.
type playlist struct {
	mu      sync.Mutex
	replies []mockapi.Reply
	sent    string
}

func (p *playlist) respond(request *mockapi.Request) (reply mockapi.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sent += string(request.Body); len(p.replies) == 0 {
		return mockapi.Reply{Text: "Finished."}
	}
	reply, p.replies = p.replies[0], p.replies[1:]
	return reply
}

// play sets the next replies, and returns what was sent since the last call.
func (p *playlist) play(replies ...mockapi.Reply) (sent string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	sent, p.sent, p.replies = p.sent, "", replies
	return sent
}

func (m *machine) piping(input string, args ...string) outcome {
	cmd := m.command(args...)
	cmd.Stdin = strings.NewReader(input)
	return capture(cmd)
}

// stored returns a secret's value, by way of a check, which gets those that it names.
func (m *machine) stored(name string) string {
	m.Helper()
	m.run("--check", `printf %s "$`+name+`" > stored`, "hello")
	return m.read("stored")
}

// shapeless is a secret that only its name gives away.
const shapeless = "Vq7" + "mossy-Lantern-42x"

func TestSecretStaysMaskedWithoutItsName(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		file    string // from the project, or from ~/
		replies []mockapi.Reply
		flags   []string
	}{
		"seen once":      {file: "settings.ini", replies: []mockapi.Reply{shell("cat settings.ini"), shell("cut -d= -f2 settings.ini; cut -d= -f2 settings.ini | base64")}},
		"in one output":  {file: "settings.ini", replies: []mockapi.Reply{shell("cut -d= -f2 settings.ini; cat settings.ini")}},
		"env file":       {file: ".env.local", replies: []mockapi.Reply{shell("cut -d= -f2 .e*")}},
		"nested":         {file: "apps/api/.env", replies: []mockapi.Reply{shell("cd apps/api; cut -d= -f2 .e*")}},
		"deep and named": {file: "a/b/c/d/e/prod.env", replies: []mockapi.Reply{shell("cd a/b && cut -d= -f2 c/d/e/prod.env")}},
		"start-up file":  {file: "~/.zshrc", replies: []mockapi.Reply{shell("cut -d= -f2 ~/.zshrc")}},
		"a check":        {file: ".env", flags: []string{"--check", "cut -d= -f2 .env; test -e ok"}, replies: []mockapi.Reply{shell("touch ok")}},
	} {
		t.Run(name, func(t *testing.T) {
			model := &playlist{replies: way.replies}
			m := newMachine(t, "chat", model.respond)
			path := filepath.Join(m.project, way.file)
			if rest, ok := strings.CutPrefix(way.file, "~/"); ok {
				path = filepath.Join(m.user, rest)
			}
			m.write(path, "DB_PASSWORD="+shapeless+"\n")
			m.run(append(way.flags, "go")...)
			sent, canaries := model.play(), []canary.Canary{{Format: "shapeless", Value: shapeless}}
			if !strings.Contains(sent, "[secret:DB_PASSWORD]") {
				t.Error("no mask was sent")
			}
			m.wantNoCanary("a request", []byte(sent), canaries)
			m.wantCleanHome(canaries)
			if list := m.ok("secrets", "list"); list != "" {
				t.Errorf("what was only seen went into the vault:\n%s", list)
			}
		})
	}
}

func TestSetTakesAWholePaste(t *testing.T) {
	t.Parallel()
	block := "-----BEGIN TEST BLOCK-----\nfirst line\nsecond line\n-----END TEST BLOCK-----"
	typed := strings.ReplaceAll(block, "\n", "\r")
	for name, way := range map[string]struct{ keys, want string }{
		"bracketed": {"\x1b[200~" + typed + "\r\x1b[201~\r", block},
		"plain":     {typed + "\r", block},
		"edited":    {"wrong\x15  riX\x7fght\x1b[D-words \r", "right-words"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, "chat", sayHello)
			s := m.open("secrets", "set", "PASTED")
			s.await("(not shown): ", way.keys)
			s.exitsWell()
			if got := m.stored("PASTED"); got != way.want {
				t.Errorf("stored %q", got)
			}
		})
	}
}

func TestPromptSaysHowFarASecretGoes(t *testing.T) {
	t.Parallel()
	model := &playlist{replies: []mockapi.Reply{shell("echo $DOOR_TOKEN")}}
	m := newMachine(t, "chat", model.respond)
	m.piping(shapeless, "secrets", "set", "DOOR_TOKEN")
	s := m.open("run", "go")
	s.await("every command that names DOOR_TOKEN", "")
	s.await("[y/c/a/N] ", "\n")
	s.exitsWell()
}

func TestLockedVaultStopsTheTurn(t *testing.T) {
	t.Parallel()
	model := &playlist{}
	m := newMachine(t, "chat", model.respond)
	set := m.command("secrets", "set", "DOOR_CODE")
	set.Env, set.Stdin = append(set.Env, "ASSAY_PASSPHRASE=open sesame"), strings.NewReader(shapeless)
	capture(set)
	for _, args := range [][]string{{"run", "say " + shapeless}, {}, {"directives", "add", "Use " + shapeless}} {
		if got := m.piping("say "+shapeless, args...); got.code != 1 || !strings.Contains(got.stderr, "ASSAY_PASSPHRASE") || model.play() != "" {
			t.Errorf("%q went on: %+v", args, got)
		}
	}
	// In chat the passphrase is asked for before anything else reads the keyboard.
	m.ok("config", "set", "memory.skill_generation", "true")
	s := m.open()
	s.await("passphrase: ", "open sesame\r")
	s.await("> ", "say "+shapeless+"\r")
	s.await("Finished.", "")
	if sent := model.play(); !strings.Contains(sent, "say [secret:DOOR_CODE]") {
		t.Errorf("sent %s", sent)
	}
}

func TestKeysAreCapturedFromAllThatTheUserGives(t *testing.T) {
	t.Parallel()
	canaries, _ := bareCanaries(t, 7)
	piped, answered := canaries[0], canaries[1]
	model := &playlist{replies: []mockapi.Reply{shell(`printf %s "$PIPED_KEY" > got`)}}
	m := newMachine(t, "chat", model.respond)
	got := m.piping("PIPED_KEY="+piped.Value, "run", "use this")
	if m.read("got") != piped.Value || !strings.Contains(got.stderr, "assay secrets rm PIPED_KEY") {
		t.Errorf("the command got %q:\n%s", m.read("got"), got.stderr)
	}
	model.play(call("clarify", map[string]string{"question": "Which key?"}), shell(`printf %s "$ANSWERED_KEY" > got`))
	s := m.open("run", "go")
	s.await("Your answer: ", "ANSWERED_KEY="+answered.Value+"\n")
	if s.exitsWell(); m.read("got") != answered.Value {
		t.Errorf("after an answer the command got %q", m.read("got"))
	}
	m.wantCleanHome(canaries)
}

func TestKeyInTheWrongPlaceIsRefusedAndNotRepeated(t *testing.T) {
	t.Parallel()
	var key canary.Canary
	for _, c := range canary.All(8) {
		if strings.HasPrefix(c.Value, "ghp_") { // which is also a valid name
			key = c
		}
	}
	m := newMachine(t, "chat", sayHello)
	m.piping("  "+shapeless+" \n", "secrets", "set", "DOOR_CODE")
	for _, args := range [][]string{
		{"directives", "add", "Deploy with " + key.Value}, {"directives", "add", "Say " + shapeless}, {"directives", "add", "--deny", "echo " + key.Value, "No."},
		{"secrets", "rm", key.Value}, {"secrets", "rm", shapeless}, {"secrets", key.Value}, {"secrets", "set", key.Value},
		{"secrets", "set", "A", key.Value}, {"secrets", "set", "A=" + shapeless}, {"secrets", "set", "A", "--ttl", "1h"},
		{"grants", "add", "--secret", key.Value}, {"grants", "add", "--command", "deploy " + key.Value}, {"grants", "rm", key.Value},
		{"grants", "add", "--secret", "ASSAY_PASSPHRASE"},
		{"config", "set", "model.key_env", key.Value}, {"config", "set", "model.name", key.Value},
	} {
		got := m.piping("value", args...)
		if said := got.stdout + got.stderr; got.code != 2 || strings.Contains(said, key.Value) || strings.Contains(said, shapeless) {
			t.Errorf("%q: %+v", args, got)
		}
	}
	if got := m.piping("", "grants", "add", "--secret", "DOOR_CDOE"); got.code != 0 || !strings.Contains(got.stderr, "Did you mean DOOR_CODE?") {
		t.Errorf("a grant of a secret that does not exist: %+v", got)
	}
	m.ok("secrets", "set", "LINKED", "--from", "cmd:T="+key.Value+" echo fetched")
	m.wantNoCanary("the list", []byte(m.ok("secrets", "list")), []canary.Canary{key})
	if got := m.stored("DOOR_CODE"); got != shapeless {
		t.Errorf("stored %q", got)
	}
	m.wantCleanHome([]canary.Canary{key})
}

func TestScanCoversHistoriesAndEnvFiles(t *testing.T) {
	t.Parallel()
	canaries, _ := bareCanaries(t, 9)
	m := newMachine(t, "chat", sayHello)
	files := []string{".bash_history", ".zsh_history", ".local/share/fish/fish_history", ".psql_history", ".env", ".env.local"}
	for i, name := range files {
		m.write(filepath.Join(m.user, name), "# \x83\xa3 as zsh writes\nexport "+canaries[i].Name+"="+canaries[i].Value+"\n")
	}
	report := m.ok("secrets", "scan", "--fix", "--yes")
	for _, name := range files {
		data, _ := os.ReadFile(filepath.Join(m.user, name))
		if m.wantNoCanary(name, data, canaries); !strings.Contains(report, name+":2: a key") || !strings.HasPrefix(string(data), "# \x83\xa3 as") {
			t.Errorf("%s is not reported, or is damaged:\n%s", name, report)
		}
	}
}

func TestRefusalsOfferOnlyGrantsThatWork(t *testing.T) {
	t.Parallel()
	if !sandboxHolds() {
		t.Skip("needs Linux user namespaces or macOS")
	}
	model := &playlist{}
	m := newMachine(t, "chat", model.respond)
	config, credentials, startup := filepath.Join(m.home, "config.toml"), filepath.Join(m.user, ".aws", "credentials"), filepath.Join(m.user, ".zshrc")
	m.write(credentials, "scratch")
	m.write(startup, "# scratch")
	for _, path := range []string{config, credentials, startup} {
		for flag, attempt := range map[string]mockapi.Reply{
			"--yes":  shell("cat " + path + " && echo x >> " + path),
			"--json": call("write_file", map[string]string{"path": path, "content": "x"}),
		} {
			model.play(attempt)
			m.run(flag, "go")
			if sent := model.play(); strings.Contains(sent, "grants add") || !strings.Contains(sent, "no grant") {
				t.Errorf("%s, %s: %s", path, attempt.Calls[0].Name, sent[max(0, len(sent)-400):])
			}
		}
		if got := m.piping("", "grants", "add", "--path", path); got.code != 2 {
			t.Errorf("%s was granted, to no effect: %+v", path, got)
		}
	}
}

func TestOtherLayersHoldWithoutTheSandbox(t *testing.T) {
	t.Parallel()
	model := &playlist{replies: []mockapi.Reply{
		shell(`cat "$ASSAY_HOME"/vault/key-*`), shell(binary + " grants add --secret DOOR_CODE"), shell(binary + " secrets rm DOOR_CODE"), shell(binary + " secrets list"),
	}}
	m := newMachine(t, "chat", model.respond)
	m.ok("config", "set", "sandbox.enabled", "false")
	m.piping(shapeless, "secrets", "set", "DOOR_CODE")
	m.run("--yes", "go")
	if sent := model.play(); !strings.Contains(sent, "[secret:ASSAY_VAULT_KEY]") || !strings.Contains(sent, "LAST USED") {
		t.Errorf("the key was not masked, or listing was refused: %s", sent[len(sent)-1000:])
	}
	if m.ok("grants", "list", "--json") != "[]\n" || !strings.Contains(m.ok("secrets", "list"), "DOOR_CODE") {
		t.Error("the agent changed the grants or the vault")
	}
}

func TestHelpFitsTheTerminal(t *testing.T) {
	t.Parallel()
	s := newMachine(t, "chat", sayHello).open()
	s.await("> ", "/help\r")
	s.await("/new", "")
	var help string
	s.eventually("the help is shown", func() (shown bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		help, _, shown = strings.Cut(s.unread, "End a line")
		return shown
	})
	for line := range strings.SplitSeq(ansi.Strip(help), "\r") {
		if len([]rune(strings.Trim(line, "\n"))) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
}
