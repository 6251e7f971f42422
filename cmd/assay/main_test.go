package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// binary is Assay, built as users get it.
var binary string

func TestMain(m *testing.M) {
	// Many of these tests wait for a platform's pace or a clock. A -parallel on the command line is read later, and wins.
	_ = flag.Set("test.parallel", strconv.Itoa(max(6, runtime.GOMAXPROCS(0))))
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "assay-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	_ = os.Chmod(dir, 0o755) // some tests run it as another user
	binary = filepath.Join(dir, "assay")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "go build: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// TestScripts runs the files in testdata/script. Each starts in $WORK/project
// with an empty home. See scriptedAPI for the model command.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "user"))
			env.Setenv("ASSAY_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("ASSAY_KEYRING", "off")
			env.Cd = filepath.Join(env.WorkDir, "project")
			api := newScriptedAPI()
			env.Defer(api.Close)
			env.Setenv("API", api.URL+"/v1")
			env.Values[scriptedAPIKey{}] = api
			return os.MkdirAll(env.Cd, 0o755)
		},
		Condition: func(name string) (bool, error) {
			if name != "sandbox" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return sandboxHolds(), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"model": modelCommand, "exits": exitsCommand},
	})
}

// exitsCommand is "exits CODE PROGRAM ARGS...".
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
