package shell

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/files"
)

func TestSecretsComeFromTheContext(t *testing.T) {
	f := newFixture(t)
	plain := f.ctx
	f.ctx = tool.WithSecrets(plain, []string{"GRANTED=yes"})
	f.call(f.terminal, `{"command":"echo [$GRANTED]"}`, tool.StatusOK, "[yes]")
	f.call(f.terminal, `{"command":"echo [$GRANTED]","background":true}`, tool.StatusOK)
	f.ctx = plain
	f.call(f.process, `{"action":"wait","session_id":"proc_1"}`, tool.StatusOK, "[yes]")
	f.call(f.terminal, `{"command":"echo [$GRANTED]"}`, tool.StatusOK, "[]")
}

func TestDenialNamesTheGrant(t *testing.T) {
	f := newFixture(t)
	outside, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := sandbox.New(sandbox.Options{Dir: f.dir, Confine: &sandbox.Policy{}, Env: append(os.Environ(), "LC_ALL=C", "GORACE=atexit_sleep_ms=0")})
	t.Cleanup(func() { h.Close() })
	denied := func(target *tool.Tool, args string) {
		t.Helper()
		args = strings.ReplaceAll(args, "OUT", outside)
		if got := f.call(target, args, tool.StatusFailed, "sandbox denied", "`assay grants add --path "+outside+"`"); got.Class != tool.ClassEnvironment {
			t.Errorf("%s gave %+v", args, got)
		}
	}
	denied(files.Tools(h)[1], `{"path":"OUT/new","content":"x"}`)

	if got, err := h.Enforcement(t.Context()); err != nil {
		t.Fatal(err)
	} else if got.Level == sandbox.None && os.Getenv("CI") != "true" {
		t.Skip("needs a sandbox: ", got.Gaps)
	}
	tools := Tools(h, time.Minute)
	denied(tools[0], `{"command":"touch OUT/new"}`)
	start, _ := json.Marshal(terminalArgs{Command: "touch " + outside + "/new", Background: true})
	f.call(tools[0], string(start), tool.StatusOK)
	denied(tools[1], `{"action":"wait","session_id":"proc_1"}`)
}
