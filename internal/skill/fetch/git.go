package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/text"
)

// The limits of one commit of a repository.
const (
	maxFetchBytes   = 256 << 20
	maxListingBytes = 16 << 20
)

// passedOn is all that git gets of Assay's environment: what it needs to reach a server as the user.
const passedOn = `PATH HOME USER TMPDIR XDG_CONFIG_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND
	GIT_CONFIG_GLOBAL GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy NO_PROXY`

// repository is a bare one in a temporary folder. Nothing is ever checked out,
// so no filter, attribute, hook or submodule of the source has a chance to act.
type repository struct {
	dir       string
	protocols string
}

func getRepository(ctx context.Context, s Source) (Fetched, error) {
	return fetchRepository(ctx, s, func(r repository, commit string, blobs *blobReader) (*bundle.Tree, error) {
		return r.list(ctx, commit, s.Path, blobs)
	})
}

func fetchRepository(ctx context.Context, s Source, list func(r repository, commit string, blobs *blobReader) (*bundle.Tree, error)) (Fetched, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return Fetched{}, errors.New("git is not installed; install it, or name an archive or a folder")
	}
	dir, err := os.MkdirTemp("", "assay-git-")
	if err != nil {
		return Fetched{}, err
	}
	r := repository{dir: dir, protocols: "https:ssh"}
	if s.IsLocal() || strings.HasPrefix(s.Location, "file:") {
		r.protocols = "file"
	} else if strings.HasPrefix(s.Location, "http:") {
		r.protocols = "http"
	}
	blobs := &blobReader{cmd: r.command(ctx, "cat-file", "--batch")}
	fetched := Fetched{close: func() {
		blobs.stop()
		_ = os.RemoveAll(dir)
	}}
	if fetched.Commit, err = r.fetch(ctx, s); err == nil {
		fetched.Tree, err = list(r, fetched.Commit, blobs)
	}
	if err != nil {
		fetched.Close()
		return Fetched{}, err
	}
	return fetched, nil
}

func (r repository) fetch(ctx context.Context, s Source) (commit string, err error) {
	ctx, stop := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it took more than %.0f minutes", timeLimit.Minutes()))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go r.watchSize(ctx, cancel)
	if _, err := r.run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", err
	}
	if _, err := r.run(ctx, "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", s.Location, cmp.Or(s.Ref, "HEAD")); err != nil {
		if s.Ref != "" && strings.Contains(err.Error(), "remote ref") {
			return "", fmt.Errorf("it has no branch or tag %s; a commit needs its whole hash", s.Ref)
		}
		return "", err
	}
	commit, err = r.run(ctx, "rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return strings.TrimSpace(commit), err
}

// watchSize stops a fetch that would fill the disk, since git has no such limit.
func (r repository) watchSize(ctx context.Context, cancel context.CancelCauseFunc) {
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		total := int64(0)
		_ = filepath.Walk(r.dir, func(_ string, info fs.FileInfo, _ error) error { // git renames files meanwhile
			if info != nil {
				total += info.Size()
			}
			return nil
		})
		if total > maxFetchBytes {
			cancel(fmt.Errorf("that commit is over %d MiB; clone it yourself, and name the skill's folder", maxFetchBytes>>20))
		}
	}
}

func (r repository) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "fetch.unpackLimit=1",
	}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = []string{"GIT_DIR=" + r.dir, "GIT_ALLOW_PROTOCOL=" + r.protocols, "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"}
	for name := range strings.FieldsSeq(passedOn) {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // with no terminal, ssh fails where it would wait for an answer
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

func (r repository) run(ctx context.Context, args ...string) (string, error) {
	var out, complaint capped
	cmd := r.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &complaint
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case out.full:
		return "", errors.New("it holds too many files")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // a shared ssh connection may outlive git
		return "", fmt.Errorf("git %s failed: %s", args[0], cmp.Or(text.Line(text.Head(complaint.held.String(), 4000), 400), err.Error()))
	}
	return out.held.String(), nil
}

// capped ends a command that prints without end, as listing a tree that repeats its subtrees does.
type capped struct {
	held bytes.Buffer
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	if c.full = c.held.Len()+len(p) > maxListingBytes; c.full {
		return 0, bytes.ErrTooLarge
	}
	return c.held.Write(p)
}
