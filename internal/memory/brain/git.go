package brain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

// ErrNoGit means that appends cannot be committed.
var ErrNoGit = errors.New("git is not installed")

// CheckGit returns ErrNoGit, or nil.
func CheckGit() error {
	if _, err := exec.LookPath("git"); err != nil {
		return ErrNoGit
	}
	return nil
}

// git runs git outside the sandbox, since the sandbox must not be able to
// write a brain. So it runs only plumbing, with every setting off by which a
// repository could name a program, and with none of Assay's environment.
type git struct {
	dir  string
	env  []string
	lock *os.File // inherited, so that it is held until the last command of a killed Assay has ended
}

func (g git) with(env ...string) git {
	g.env = slices.Concat(g.env, env)
	return g
}

func (g git) output(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	// Ctrl-C waits for one command: a killed git leaves its own lock files behind.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "core.splitIndex=false",
		"-c", "core.fsync=committed,index", "--literal-pathspecs",
	}, args...)...)
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "XDG_CONFIG_HOME=" + os.Getenv("XDG_CONFIG_HOME"), "LC_ALL=C",
		"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1",
		"GIT_AUTHOR_NAME=Assay", "GIT_AUTHOR_EMAIL=assay@localhost", "GIT_COMMITTER_NAME=Assay", "GIT_COMMITTER_EMAIL=assay@localhost",
	}, g.env...)
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = g.dir, bytes.NewReader(input), &complaint
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lock != nil {
		cmd.ExtraFiles = []*os.File{g.lock}
	}
	out, err := cmd.Output()
	if err != nil {
		return out, fmt.Errorf("git %s failed in %s: %s", args[0], g.dir, cmp.Or(text.Line(complaint.String(), 300), err.Error()))
	}
	return out, nil
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := g.output(ctx, nil, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}
