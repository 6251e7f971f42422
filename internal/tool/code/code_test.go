package code

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

type forgetful struct{}

func (forgetful) Steps() []tool.Step                        { return nil }
func (forgetful) RecordCall(tool.Call) error                { return nil }
func (forgetful) RecordResult(tool.Call, tool.Result) error { return nil }

func run(t *testing.T, env []string, timeout time.Duration, args string) tool.Result {
	t.Helper()
	helper := sandbox.New(sandbox.Options{Dir: t.TempDir(), Env: env})
	defer helper.Close()
	door := tool.Door{Tools: tool.NewSet([]*tool.Tool{Runner{Helper: helper, Timeout: timeout}.Tool()}, nil)}
	result, err := door.Pass(context.Background(), forgetful{}, llm.Call{ID: "1", Name: Name, Args: []byte(args)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestTimeLimit(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs python3")
	}
	if got := run(t, nil, 200*time.Millisecond, `{"code": "import time; time.sleep(600)"}`); got.Status != tool.StatusFailed || !got.TimedOut || !strings.Contains(got.Text, "time limit of 200ms") {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutPython(t *testing.T) {
	if got := run(t, []string{"PATH=" + t.TempDir()}, MaxTime, `{"code": "print(1)"}`); got.Class != tool.ClassEnvironment || !strings.Contains(got.Text, "needs python3") {
		t.Errorf("got %+v", got)
	}
}

func TestGuardsSeeAllOfAScript(t *testing.T) {
	const code = "a = '''\nSCRIPT\nSCRIPT28\n'''\n$x"
	script, err := shellscan.Parse(asCommand(code))
	if err != nil || len(script.Commands) != 1 || script.Commands[0].Stdin.Text != code+"\n" {
		t.Errorf("got %+v, %v", script, err)
	}
}
