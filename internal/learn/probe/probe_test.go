package probe

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

func TestNeeds(t *testing.T) {
	// ' stands for a backtick.
	sh := func(code string) string { return "'''sh\n" + code + "\n'''\n" }
	for body, want := range map[string]string{
		"1. Run 'frobnicate --all' (always succeeds).":                  "program frobnicate",
		"Run 'frobnicate' to build it.":                                 "program frobnicate",
		"- 'frobnicate --all' builds it":                                "program frobnicate",
		"Then run:\n'''\nfrobnicate site\n'''":                          "program frobnicate",
		sh("cd site\nfrobnicate\nfrobnicate --all"):                     "program frobnicate",
		sh("mysql -e x | no-such-tool -v"):                              "program mysql, program no-such-tool",
		sh("frobnicate\npip install extra"):                             "program frobnicate",
		sh("npm install\nfrobnicate"):                                   "program npm, program frobnicate",
		sh("/opt/atlas/bin/release now"):                                "path /opt/atlas/bin/release",
		sh("source ~/.atlas/env"):                                       "path ~/.atlas/env",
		"Run '${HERMES_SKILL_DIR}/scripts/go.sh'.":                      "path /skills/s/scripts/go.sh",
		sh(`curl -H "Key: $ATLAS_TOKEN" https://api.atlas.test/v1/$ID`): "program curl, variable ATLAS_TOKEN, endpoint api.atlas.test:443",

		"Set 'timeout' to 'never', and see 'config.yml'.": "",
		"Never run 'frobnicate --all'.":                   "",
		"Run the tests, e.g. with 'pytest -x'.":           "",
		"If it is there, run 'frobnicate --all'.":         "",
		"Run 'yarn test' or 'pnpm test'.":                 "",
		"Run 'fetch-context' on the asset.":               "",
		"Run '/review' now, then run 'web_search cats'.":  "",
		"| 'frobnicate --all' | builds |":                 "",
		"'''\nbuild finished\nwarnings none\n'''":         "",
		"'''python\nfrobnicate --all\n'''":                "",
		"## Examples\n" + sh("frobnicate --all"):          "",
		"On macOS:\n" + sh("frobnicate --all"):            "",
		"Install 'frob' first.\n" + sh("frob --all"):      "",
		sh("$ true\nfrobnicated everything"):              "",
		sh("<program> --all\nyour-tool --all\n$CMD -v"):   "",
		sh("pip install frob-cli\nfrobnicate --all"):      "",
		sh("frob --all\nbrew install frob"):               "",
		sh(". .venv/bin/activate\nfrobnicate --all"):      "",
		sh("frobnicate --all || true"):                    "",
		sh("frob() { true; }\nfrob --all"):                "",
		sh("./scripts/build.sh\ncd site/public"):          "",
		sh("cd /tmp/build\ncd /home/user/site"):           "",
		sh("cd /path/to/site\ncd ~/sites/<name>"):         "",
		sh("echo x > ~/notes/a\nread x < ~/notes/a"):      "",
		sh("mkdir -p ~/out\ncd ~/out/today"):              "program mkdir",
		sh("ssh prod frobnicate --all"):                   "program ssh",
		sh("login $API_KEY $FILE ${ATLAS_TOKEN:-none}"):   "program login",
		sh("ATLAS_TOKEN=$(login)\nlogin $ATLAS_TOKEN"):    "program login",
		sh("curl https://example.com/a https://$HOST/b"):  "program curl",
		"See https://docs.atlas.test/start for more.":     "",
	} {
		var got []string
		for _, need := range Needs(skill.Skill{Path: "/skills/s/SKILL.md", Body: strings.ReplaceAll(body, "'", "`"), BodyLine: 1}) {
			got = append(got, need.What+" "+need.Name)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q needs %q, want %q", body, got, want)
		}
	}
}

func TestRun(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"here": 0o755, "blamed": 0o755, "limited": 0o755, "notes.txt": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	need := func(what, name string) Need { return Need{What: what, Name: name} }
	blame := func(fault journal.Fault, subject string) trust.Blame {
		return trust.Blame{LineRun: journal.LineRun{Fault: fault, Subject: subject}, Conversations: []string{"c"}}
	}
	gone := []Need{need(Program, "notes.txt"), need(Path, "~/lost"), need(Variable, "EMPTY"), need(Endpoint, "gone.test:443")}
	needs := append([]Need{need(Program, "here"), need(Path, "~/here"), need(Variable, "IN_VAULT"), need(Endpoint, "untried.test:443")}, gone...)
	standing := trust.Standing{
		Missing: gone[3:],
		Blames:  []trust.Blame{blame(journal.FaultProgram, "blamed"), blame(journal.FaultPath, "./notes.txt"), blame(journal.FaultProgram, "lost"), blame(journal.FaultFlag, "here2")},
		Limits:  []journal.Limitation{{Program: "limited"}, {}},
	}
	machine := Machine{Env: []string{"PATH=" + dir, "HOME=" + dir, "EMPTY="}, Secrets: []string{"IN_VAULT"}}
	got := machine.Run(needs, standing, func(string) string { return dir })
	if want := []string{"here", "~/here", "IN_VAULT", "blamed", "./notes.txt", "limited"}; !slices.Equal(got.Present, want) || !slices.Equal(got.Missing, gone) || len(got.Unknown) != 1 {
		t.Errorf("got %+v", got)
	}
	if remote := (Machine{}).Run(needs, trust.Standing{}, nil); len(remote.Unknown) != len(needs) {
		t.Errorf("a machine that cannot be seen gave %+v", remote)
	}
}

func TestReach(t *testing.T) {
	dial := func(_ context.Context, endpoint string) error {
		switch host, _, _ := net.SplitHostPort(endpoint); host {
		case "up.test", "localhost":
			return nil
		case "gone.test", "db.internal":
			return &net.DNSError{IsNotFound: true}
		case "slow.test":
			return context.DeadlineExceeded
		case "shut.test", "127.0.0.1", "10.0.0.7":
			return fmt.Errorf("dial: %w", syscall.ECONNREFUSED)
		}
		t.Errorf("%s was tried", endpoint)
		return nil
	}
	for _, c := range []struct{ endpoints, witnesses, absent string }{
		{"up.test:1 gone.test:1 shut.test:1 slow.test:1 db.internal:1 127.0.0.1:1 10.0.0.7:1", "unneeded.test:1", "gone.test:1 shut.test:1"},
		{"gone.test:1 shut.test:1", "slow.test:1", ""},
		{"gone.test:1 localhost:1", "localhost:2", ""},
		{"gone.test:1", "up.test:1", "gone.test:1"},
		{"169.254.1.1:80 [fe80::1%eth0]:80 [::ffff:169.254.1.1]:80", "", ""},
	} {
		states := Reach(t.Context(), dial, strings.Fields(c.endpoints), strings.Fields(c.witnesses))
		maps.DeleteFunc(states, func(_ string, state State) bool { return state != Absent })
		if got := strings.Join(slices.Sorted(maps.Keys(states)), " "); got != c.absent {
			t.Errorf("of %s, absent are %q, want %q", c.endpoints, got, c.absent)
		}
	}
}

func TestConnectSendsNothing(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if err := Connect(t.Context(), server.Addr().String()); err != nil {
		t.Fatal(err)
	}
	conn, err := server.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if n, _ := conn.Read(make([]byte, 1)); n > 0 {
		t.Error("it sent something")
	}
}

func TestIsNews(t *testing.T) {
	now := time.Now()
	clean, failed := journal.Probe{Present: []string{"git"}, Model: "a"}, journal.Probe{Missing: []Need{{What: Program, Name: "git"}}}
	aged := func(age time.Duration, bodies ...journal.Body) (facts []journal.Entry) {
		for _, body := range bodies {
			facts = append(facts, journal.Entry{Time: now.Add(-age), Body: body})
		}
		return facts
	}
	for name, c := range map[string]struct {
		probe journal.Probe
		facts []journal.Entry
		want  bool
	}{
		"the first":             {clean, nil, true},
		"nothing to look for":   {journal.Probe{}, nil, false},
		"the same":              {clean, aged(time.Hour, &clean), false},
		"the same, a day on":    {clean, aged(25*time.Hour, &clean), true},
		"still missing":         {failed, aged(900*time.Hour, &failed), false},
		"back":                  {clean, aged(time.Hour, &failed), true},
		"another model":         {journal.Probe{Present: clean.Present, Model: "b"}, aged(time.Hour, &clean), true},
		"blamed since the last": {clean, aged(time.Hour, &clean, &journal.LineRun{Fault: journal.FaultProgram, Subject: "git"}), true},
	} {
		if got := IsNews(c.probe, c.facts, now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
