package manager

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// TestRealBitwarden runs the real bw (npm install @bitwarden/cli) with a
// scratch data folder and no network.
func TestRealBitwarden(t *testing.T) {
	bw, err := exec.LookPath("bw")
	if err != nil {
		t.Skip("bw is not installed")
	}
	if err := exec.Command("unshare", "-rn", "true").Run(); err != nil {
		t.Skip("cannot cut bw off from the network with unshare: ", err)
	}
	t.Setenv("REAL_BW", bw)
	data := install(t, `exec unshare -rn "$REAL_BW" "$@"`)
	t.Setenv("BITWARDENCLI_APPDATA_DIR", data)
	// Passed on, these would turn a failure into silence or success.
	for _, name := range []string{"BW_CLEANEXIT", "BW_QUIET", "BW_RESPONSE"} {
		t.Setenv(name, "true")
	}
	expect := func(want string) {
		t.Helper()
		if _, err := fetch(t, &Client{Timeout: 3 * time.Minute}, "bw:item"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	expect("Bitwarden (bw): logged out")
	addAccount(t, filepath.Join(data, "data.json"))
	expect("Bitwarden (bw): locked")
}

// addAccount leaves bw as it is after a login and a lock: it knows an account
// and has no key for it.
func addAccount(t *testing.T, path string) {
	const id = "11111111-1111-4111-8111-111111111111"
	var state map[string]json.RawMessage
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &state) != nil {
		t.Fatalf("bw left no readable state: %v", err)
	}
	state["global_account_activeAccountId"] = json.RawMessage(`"` + id + `"`)
	state["global_account_accounts"] = json.RawMessage(`{"` + id + `":{"email":"user@example.com"}}`)
	state["user_"+id+"_token_accessToken"] = json.RawMessage(`"placeholder"`)
	if data, err = json.Marshal(state); err == nil {
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
