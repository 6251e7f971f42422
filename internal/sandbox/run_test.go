package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/sandbox/proc"
)

func TestMain(m *testing.M) {
	ServeIfHelper()
	if line := os.Getenv(standInVariable); line != "" {
		standIn(line)
	}
	if len(os.Args) == 4 && os.Args[1] == dialFlag {
		dialAndExit(os.Args[2], os.Args[3])
	}
	os.Exit(m.Run())
}

func newHelper(t testing.TB, env ...string) *Helper {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// The race detector otherwise sleeps for a second as the helper exits.
	h := New(Options{Dir: dir, Env: append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)})
	t.Cleanup(func() { h.Close() })
	return h
}

func run(t testing.TB, h *Helper, line string) Outcome {
	t.Helper()
	outcome, err := h.Run(t.Context(), Command{Line: line, Timeout: time.Minute})
	if err != nil || outcome.TimedOut {
		t.Fatalf("%s: %+v, %v", line, outcome, err)
	}
	return outcome
}

func needBash(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func exists(path string) func() bool {
	return func() bool {
		_, err := os.Stat(path)
		return err == nil
	}
}

func TestRun(t *testing.T) {
	h := newHelper(t, "PAGER=less")
	for _, test := range []struct {
		line, output string
		code         int
	}{
		{"echo 1; echo 2 >&2; echo 3", "1\n2\n3\n", 0},
		{"echo 1; echo 2 >/dev/stderr; echo 3", "1\n2\n3\n", 0},
		{"echo no; exit 7", "no\n", 7},
		{"false", "", 1},
		{"kill -9 $$", "", 137},
		{"echo $# # a comment", "0\n", 0},
		{"cat <<'E'\n[secret:KEY] $x `y`\nE", "[secret:KEY] $x `y`\n", 0},
		{"cat; read x || echo no input", "no input\n", 0},
		{"(: </dev/tty) 2>/dev/null || echo no terminal", "no terminal\n", 0},
		{"echo $GIT_TERMINAL_PROMPT $GIT_EDITOR $PAGER", "0 true cat\n", 0},
		{"trap 'echo bye' EXIT; echo hi", "hi\nbye\n", 0},
		{"exec 9>lock; echo mine >&9", "", 0},
		{"cat lock", "mine\n", 0},
		{"set -eux; :", "+ :\n", 0},
		{"yes | head -1", "y\n", 0},
		{"exec echo replaced", "replaced\n", 0},
	} {
		got := run(t, h, test.line)
		if output := strings.Replace(got.Output, "++", "+", 1); output != test.output || got.ExitCode != test.code {
			t.Errorf("%s: got %q and %d, want %q and %d", test.line, got.Output, got.ExitCode, test.output, test.code)
		}
	}
	if got := run(t, h, "echo 'unclosed"); got.ExitCode != 2 || strings.Contains(got.Output, "__assay") {
		t.Errorf("a syntax error gave %+v", got)
	}
}

func TestRunRefusesWhatCannotStart(t *testing.T) {
	h := newHelper(t)
	for want, command := range map[string]Command{
		"NUL":          {Line: "echo \x00"},
		"limit":        {Line: ": " + strings.Repeat("x", proc.MaxLine)},
		"no such file": {Line: ":", Dir: "absent"},
	} {
		if _, err := h.Run(t.Context(), command); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestFolderAndVariablesPersist(t *testing.T) {
	const awkward = "a 'b' \"c\" $d `e` \\n\n\tÿ\xff\x1b=\ndeclare -x Z=1"
	for _, shell := range []string{"default", "sh"} {
		t.Run(shell, func(t *testing.T) {
			env := []string{"SOURCE=" + awkward, "DOOMED=1", "odd.name=kept"}
			if shell == "sh" { // a bash that is really sh
				bin := t.TempDir()
				if err := os.WriteFile(filepath.Join(bin, "bash"), []byte("#!/bin/sh\nshift; exec /bin/sh \"$@\"\n"), 0o700); err != nil {
					t.Fatal(err)
				}
				env = append(env, "PATH="+bin+":"+os.Getenv("PATH"))
			}
			h := newHelper(t, env...)
			sub := filepath.Join(h.Workspace(), "a b")
			got := run(t, h, `mkdir 'a b'; cd 'a b'; export COPY="$SOURCE" EMPTY= PLAIN='$x "y"'; unset DOOMED; LOCAL=1; false`)
			if got.NewDir != sub || h.Dir() != sub {
				t.Errorf("NewDir is %q and Dir is %q, want %q", got.NewDir, h.Dir(), sub)
			}
			for name, want := range map[string]string{"COPY": awkward, "SOURCE": awkward, "EMPTY": "", "PLAIN": `$x "y"`, "odd.name": "kept"} {
				if value, ok := h.LookupEnv(name); !ok || value != want {
					t.Errorf("%s is %q, %v; want %q", name, value, ok, want)
				}
			}
			if got := run(t, h, `echo "$PWD,${DOOMED-},${LOCAL-},${Z-},$PLAIN"`); got.Output != sub+`,,,,$x "y"`+"\n" || got.NewDir != "" {
				t.Errorf("the next command gave %+v", got)
			}

			check, err := h.Run(t.Context(), Command{Line: `echo "$PWD,$DOOMED,${PLAIN-}"; cd /; export LEAK=1`, Isolated: true})
			if _, leaked := h.LookupEnv("LEAK"); err != nil || check.Output != h.Workspace()+",1,\n" || leaked || h.Dir() != sub {
				t.Errorf("an isolated command gave %+v, %v; leaked: %v", check, err, leaked)
			}
			if _, err := h.Run(t.Context(), Command{Line: "cd /", Dir: ".."}); err != nil || h.Dir() != sub {
				t.Errorf("a command with its own folder moved us to %q: %v", h.Dir(), err)
			}

			if err := os.Remove(sub); err != nil {
				t.Fatal(err)
			}
			if got := run(t, h, "pwd"); got.Output != h.Workspace()+"\n" || got.LostDir != sub {
				t.Errorf("after the folder vanished: %+v", got)
			}
		})
	}
}

func TestCommandsRunTogether(t *testing.T) {
	h := newHelper(t)
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			line := fmt.Sprintf("touch %[1]d; until [ $(ls | wc -l) -eq 8 ]; do sleep 0.01; done; export V%[1]d=x; echo %[1]d", i)
			if got, err := h.Run(t.Context(), Command{Line: line, Timeout: time.Minute}); err != nil || got.Output != fmt.Sprintln(i) {
				t.Errorf("command %d gave %+v, %v", i, got, err)
			}
		})
	}
	all.Wait()
	if got := run(t, h, "echo $V0$V1$V2$V3$V4$V5$V6$V7").Output; got != "xxxxxxxx\n" {
		t.Errorf("exports were lost: %q", got)
	}
}

func TestLongOutputIsSpilled(t *testing.T) {
	h := newHelper(t)
	got, err := h.Run(t.Context(), Command{Line: "echo first; yes héllo | head -n 3000000; echo last", OutputLimit: 2000})
	if err != nil || !got.Truncated || len(got.Output) > 2000 || !utf8.ValidString(got.Output) ||
		!strings.HasPrefix(got.Output, "first\n") || !strings.HasSuffix(got.Output, "héllo\nlast\n") {
		t.Fatalf("got %+v, %v", got, err)
	}
	path := regexp.MustCompile(`/\S+output-1.txt`).FindString(got.Output)
	saved, err := os.ReadFile(path)
	if err != nil || len(saved) > proc.KeepFirst+proc.KeepLast+100 || !strings.Contains(string(saved), "bytes were not kept") {
		t.Errorf("the saved output has %d bytes: %v", len(saved), err)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("its folder is %v, %v", info, err)
	}
	if h.Close(); exists(filepath.Dir(path))() {
		t.Error("its folder outlived Close")
	}
}

func TestUnusableTempFolderCostsOnlyTheSpill(t *testing.T) {
	h := newHelper(t)
	t.Setenv("TMPDIR", filepath.Join(h.Workspace(), "absent"))
	got := run(t, h, "yes | head -n 100000; cd /")
	if !strings.Contains(got.Output, "could not be saved") || got.ExitCode != 0 || got.NewDir != "/" {
		t.Errorf("got %+v", got)
	}
}

func TestOutputThroughAnotherProcessIsKept(t *testing.T) {
	needBash(t)
	if got := run(t, newHelper(t), "echo piped > >(cat); wait $!"); got.Output != "piped\n" {
		t.Errorf("got %+v", got)
	}
}

func TestNoStartupFileIsRead(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".bashrc"), []byte("echo sourced\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := run(t, newHelper(t, "HOME="+home, "SSH_CLIENT=x", "SHLVL=0"), ":"); got.Output != "" {
		t.Errorf("got %+v", got)
	}
}

func TestTerminal(t *testing.T) {
	got, err := newHelper(t).Run(t.Context(), Command{Line: "test -t 0 && test -t 1 && echo yes >/dev/tty", PTY: true})
	if err != nil || got.Output != "yes\n" || got.Detached {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNothingStartsUntilUsedNorAfterClose(t *testing.T) {
	h := newHelper(t)
	h.Resolve("x")
	h.LookupEnv("PATH")
	if h.link != nil || h.Close() != nil || h.Close() != nil {
		t.Error("an unused helper had a process")
	}
	if _, err := h.Run(t.Context(), Command{Line: ":"}); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

func TestBeingAHelperIsNotInherited(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if got := run(t, newHelper(t, "SELF="+self), `"$SELF" -test.list '^TestRun$'`); !strings.HasPrefix(got.Output, "TestRun\n") {
		t.Errorf("got %+v", got)
	}
}

func TestResolve(t *testing.T) {
	h := newHelper(t, "HOME=/no/home")
	run(t, h, "mkdir -p real/deep; ln -s real/deep link; ln -s real/new dangling; ln -s loop loop")
	root := h.Workspace()
	for path, want := range map[string]string{
		"": root, "link/x": root + "/real/deep/x", "link/../x": root + "/real/x", "dangling": root + "/real/new",
		"absent/../link": root + "/real/deep", "loop": root + "/loop", "~": "/no/home", "~/x": "/no/home/x", "~$draft": root + "/~$draft",
	} {
		if got := h.Resolve(path); got != want {
			t.Errorf("Resolve(%q) = %q, want %q", path, got, want)
		}
	}
	if got := h.ResolveEntry("link/../../dangling"); got != root+"/dangling" {
		t.Errorf("ResolveEntry followed the link to %q", got)
	}
}

// BenchmarkEcho sets one step beside the cost of the shell alone.
func BenchmarkEcho(b *testing.B) {
	b.Run("helper", func(b *testing.B) {
		h := newHelper(b)
		run(b, h, ":")
		for b.Loop() {
			run(b, h, "echo hi")
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if _, err := exec.Command("bash", "-c", "echo hi").CombinedOutput(); err != nil {
				b.Skip("needs bash: ", err)
			}
		}
	})
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			h := New(Options{})
			if _, err := h.Run(context.Background(), Command{Line: "echo hi"}); err != nil {
				b.Fatal(err)
			}
			h.Close()
		}
	})
}
