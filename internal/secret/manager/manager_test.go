package manager

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// install puts fake programs ahead of any real ones, and clears every token.
func install(t *testing.T, script string) (bin string) {
	bin = t.TempDir()
	for _, program := range []string{"op", "bw", "bws"} {
		if err := os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", bin)
	for _, name := range TokenVariables() {
		t.Setenv(name, "")
	}
	return bin
}

func fetch(t *testing.T, c *Client, spec string) (string, error) {
	t.Helper()
	source, err := Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return c.Fetch(t.Context(), source, nil)
}

func TestParse(t *testing.T) {
	for _, spec := range []string{"op://My Vault/item/field", "op://v/i/section/f", "bw:My item", "bw:a/b/password", "bws:KEY", "cmd:pass show a:b | head -1"} {
		if source, err := Parse(" " + spec + "\r\n"); err != nil || source.String() != spec {
			t.Errorf("%s: got %v, %v", spec, source, err)
		}
	}
	for _, spec := range []string{"", "slip", "slip:x", "op:slip/i/f", "op://slip/i", "op://slip//f", "bw:", "bw:slip/", "bw:/slip", "bw:--slip", "bw:slip\nx", "bws:", "cmd: "} {
		if _, err := Parse(spec); err == nil || strings.Contains(err.Error(), "slip") {
			t.Errorf("%q: got %v", spec, err)
		}
	}
}

const fakeManagers = `case "${0##*/} $*" in
"op read --no-newline op://v/i/f") printf 'from op\n' ;;
"bw sync --nointeraction") echo Syncing complete. ;;
"bw get item "*" --nointeraction") [ "$3" = 'a $(b)' ] || [ "$3" = a/b ] || { printf 'Not found.' >&2; exit 1; }
	echo '{"notes":null,"login":{"username":"me","password":"from bw"},"fields":[{"name":"API key","value":"custom"}]}' ;;
"bws secret list --output json --color no") echo >>"$HOME/logins"
	echo '[{"id":"1a","key":"ONE","value":"first"},{"id":"2b","key":"TWIN","value":"second"},{"id":"3c","key":"TWIN","value":"third"}]' ;;
*) exit 64 ;;
esac`

func TestFetch(t *testing.T) {
	install(t, fakeManagers)
	for spec, want := range map[string]string{
		"op://v/i/f": "from op\n", "bw:a $(b)": "from bw", "bw:a/b/username": "me", "bw:a/b/API key": "custom",
		"bws:ONE": "first", "bws:3C": "third", `cmd:printf '\357\273\277 x\r\n'`: " x", "cmd:cat; echo no input": "no input",
		"cmd:sleep 2 & echo left an agent": "left an agent",
	} {
		if got, err := fetch(t, new(Client), spec); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", spec, got, err, want)
		}
	}
	for _, spec := range []string{"bw:other", "bw:a/b/notes", "bws:NONE"} {
		if _, err := fetch(t, new(Client), spec); !errors.Is(err, ErrNoItem) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
	for spec, want := range map[string]string{"bws:TWIN": "ids 2b, 3c", "cmd:true": "empty", "cmd:yes": "16 MiB"} {
		if _, err := fetch(t, new(Client), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestAnUnusableHomeIsNoObstacle(t *testing.T) {
	closed := t.TempDir()
	if err := os.Chmod(closed, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, home := range []string{"", "/dev/null", filepath.Join(closed, "missing"), closed} {
		t.Setenv("HOME", home)
		if _, err := fetch(t, new(Client), "cmd:echo x"); err != nil {
			t.Errorf("HOME=%s: %v", home, err)
		}
	}
}

func TestOneLoginServesSeveralSecrets(t *testing.T) {
	home, c := install(t, fakeManagers), new(Client)
	for _, spec := range []string{"bws:ONE", "bws:2b", "bws:3c", "bws:ONE"} {
		if _, err := fetch(t, c, spec); err != nil {
			t.Fatal(err)
		}
	}
	if logins, _ := os.ReadFile(filepath.Join(home, "logins")); len(logins) != 2 {
		t.Errorf("%d logins, want one for three secrets and one for the repeat", len(logins))
	}
}

func TestAnUnsyncedCopyIsNotTakenForFresh(t *testing.T) {
	install(t, `[ "$1" = sync ] && exit 1; `+fakeManagers)
	for _, spec := range []string{"bw:a/b/password", "bw:other"} {
		if _, err := fetch(t, new(Client), spec); err == nil || errors.Is(err, ErrNoItem) || !strings.Contains(err.Error(), "bw sync") {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

var everyManager = map[string]string{"op://v/i/f": "1Password (op)", "bw:i": "Bitwarden (bw)", "bws:K": "(bws)", "cmd:op": "command (cmd: op)"}

func TestAHangNamesTheManager(t *testing.T) {
	install(t, "sleep 600")
	for spec, name := range everyManager {
		_, err := fetch(t, &Client{Timeout: 50 * time.Millisecond}, spec)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(err.Error(), "timed out") {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

func TestErrorsHoldNoOutput(t *testing.T) {
	install(t, "echo private; echo private >&2; exit 3")
	for spec, name := range everyManager {
		if _, err := fetch(t, new(Client), spec); err == nil || strings.Contains(err.Error(), "private") || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
	install(t, "echo private")
	for _, spec := range []string{"bw:i", "bws:K"} {
		if _, err := fetch(t, new(Client), spec); !errors.Is(err, errNotJSON) {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}

func TestEachManagerGetsOnlyItsOwnToken(t *testing.T) {
	install(t, "")
	for _, name := range []string{"BW_SESSION", "OP_SESSION_work", "BW_CLEANEXIT", "BW_QUIET", "BW_RESPONSE", "ASSAY_VAULT_PASSPHRASE"} {
		t.Setenv(name, "marked")
	}
	stored := map[string]string{"BWS_ACCESS_TOKEN": "marked", "BW_SESSION": "older", "BW_OTHER": "marked"}
	for scheme, want := range map[string][]string{
		bitwarden: {"BW_SESSION=marked"}, secretsManager: {"BWS_ACCESS_TOKEN=marked"}, onePassword: {"OP_SESSION_work=marked"}, command: nil,
	} {
		got := slices.DeleteFunc(environment(scheme, stored), func(pair string) bool { return !strings.HasSuffix(pair, "=marked") })
		if !slices.Equal(got, want) {
			t.Errorf("%s gets %q, want %q", scheme, got, want)
		}
	}
}
