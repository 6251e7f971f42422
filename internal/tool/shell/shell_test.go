package shell

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/files"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

const smallLimit = 2000

type fixture struct {
	*testing.T
	ctx               context.Context
	dir               string
	terminal, process *tool.Tool
}

func newFixture(t *testing.T) *fixture {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	h := sandbox.New(sandbox.Options{Dir: dir, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0")})
	t.Cleanup(func() { h.Close() })
	tools := Tools(h, time.Minute)
	return &fixture{T: t, ctx: tool.WithOutputLimit(t.Context(), smallLimit), dir: dir, terminal: tools[0], process: tools[1]}
}

func (f *fixture) call(t *tool.Tool, args string, status tool.Status, parts ...string) tool.Result {
	f.Helper()
	_, run, err := t.Prepare(json.RawMessage(args))
	if err != nil {
		f.Fatal(err)
	}
	result := run(f.ctx)
	if result.Status != status || len(result.Text) > smallLimit {
		f.Errorf("%s gave %+v, want %s", args, result, status)
	}
	for _, part := range parts {
		if !strings.Contains(result.Text, part) {
			f.Errorf("%s gave %q, which lacks %q", args, result.Text, part)
		}
	}
	return result
}

func TestTerminal(t *testing.T) {
	f := newFixture(t)
	if got := f.call(f.terminal, `{"command":"echo hi"}`, tool.StatusOK); got.Text != "hi" || *got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
	if got := f.call(f.terminal, `{"command":"exit 3"}`, tool.StatusFailed, "(no output)\n[exit code 3]"); *got.ExitCode != 3 || got.Class != "" {
		t.Errorf("got %+v", got)
	}
	got := f.call(f.terminal, `{"command":"sleep 90","timeout":"0.05"}`, tool.StatusFailed, "Timed out after 50ms")
	if !got.TimedOut || got.Class != tool.ClassTransient || got.ExitCode != nil {
		t.Errorf("got %+v", got)
	}
	got = f.call(f.terminal, `{"command":"yes | head -n 9999; mkdir sub; cd sub; false"}`, tool.StatusFailed,
		"bytes cut", "read_file", "folder is now", "[exit code 1]")
	if !got.Truncated {
		t.Errorf("got %+v", got)
	}
	f.call(f.terminal, `{"command":"rmdir sub","workdir":".."}`, tool.StatusOK)
	f.call(f.terminal, `{"command":"pwd"}`, tool.StatusOK, "sub is gone")
	f.call(f.terminal, `{"command":"pwd","workdir":"absent"}`, tool.StatusFailed, "absent: no such file")
	f.call(f.terminal, `{"command":" "}`, tool.StatusFailed, "empty")
}

func TestCancelKeepsOutput(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(f.ctx)
	f.ctx = ctx
	go func() {
		defer cancel()
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if _, err := os.Stat(filepath.Join(f.dir, "ready")); err == nil {
				return
			}
		}
	}()
	f.call(f.terminal, `{"command":"echo partial; touch ready; sleep 90"}`, tool.StatusCancelled, "partial")
}

func TestProcess(t *testing.T) {
	for _, pty := range []string{"false", "true"} {
		f := newFixture(t)
		f.call(f.process, `{"action":"list"}`, tool.StatusOK, "no background")
		f.call(f.terminal, `{"command":"read a; echo got $a; cat; exit 4","background":true,"notify_on_complete":true,"pty":`+pty+`}`,
			tool.StatusOK, `{"action":"poll","session_id":"proc_1"}`, "No notification")
		f.call(f.process, `{"action":"wait","session_id":"proc_1","timeout":0.01}`, tool.StatusOK, "proc_1 is running")
		f.call(f.process, `{"action":"write","session_id":"proc_1","data":"o"}`, tool.StatusOK)
		f.call(f.process, `{"action":"submit","session_id":"proc_1","data":"k"}`, tool.StatusOK)
		f.call(f.process, `{"action":"close","session_id":"proc_1"}`, tool.StatusOK)
		f.call(f.process, `{"action":"wait","session_id":"proc_1"}`, tool.StatusFailed, "got ok", "exit code 4")
		f.call(f.process, `{"action":"poll","session_id":"proc_1"}`, tool.StatusFailed, "no new output")
		f.call(f.process, `{"action":"log","session_id":"proc_1"}`, tool.StatusFailed, "got ok")
		f.call(f.process, `{"action":"submit","session_id":"proc_1"}`, tool.StatusFailed, "already ended")

		f.call(f.terminal, `{"command":"sleep 90","background":true,"pty":`+pty+`}`, tool.StatusOK)
		f.call(f.process, `{"action":"list"}`, tool.StatusOK, "proc_1 ended", "proc_2 is running", "sleep 90")
		f.call(f.process, `{"action":"kill","session_id":"proc_2"}`, tool.StatusOK, "proc_2 ended")
		f.call(f.process, `{"action":"poll","session_id":"7"}`, tool.StatusFailed, "proc_1, proc_2")
		f.call(f.process, `{"action":"poll"}`, tool.StatusFailed, "session_id")
	}
}

func TestWritingToADeafProcessEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.call(f.terminal, `{"command":"sleep 90","background":true}`, tool.StatusOK)
	f.call(f.process, `{"action":"write","session_id":"proc_1","data":"`+strings.Repeat("x", 2<<20)+`"}`, tool.StatusFailed, "not reading")
}

func TestEffects(t *testing.T) {
	f := newFixture(t)
	f.call(f.terminal, `{"command":"mkdir real; ln -s real link"}`, tool.StatusOK)
	got, _, _ := f.terminal.Prepare(json.RawMessage(`{"command":"make","workdir":"link","background":true}`))
	if want := (tool.Effects{Command: "make", Dir: f.dir + "/real", Background: true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got, _, _ := f.process.Prepare(json.RawMessage(`{"action":"submit","data":"rm x"}`)); got.Input != "rm x\n" {
		t.Errorf("got %+v", got)
	}
}

func TestResidentToolsAreSmall(t *testing.T) {
	h := sandbox.New(sandbox.Options{})
	size := 0
	for _, resident := range append(files.Tools(h), Tools(h, time.Minute)[0]) {
		data, err := json.Marshal(resident.Spec())
		if err != nil {
			t.Fatal(err)
		}
		size += len(data)
	}
	if t.Logf("%d bytes", size); size >= 2900 {
		t.Error("the specs in every request must stay under 2,900 bytes")
	}
}
