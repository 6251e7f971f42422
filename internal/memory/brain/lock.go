package brain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	lockPatience  = time.Minute     // for another Assay
	indexPatience = 3 * time.Second // for another git, whose lock may be stale
)

// retry calls try until it succeeds, fails with something other than busy, or patience runs out.
func retry(ctx context.Context, patience time.Duration, busy error, try func() error) error {
	for deadline := time.Now().Add(patience); ; {
		if err := try(); !errors.Is(err, busy) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(3 * time.Millisecond):
		}
	}
}

// takeLock returns a file that is locked until it is closed, here and in every child that was given it.
func takeLock(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o666)
	if err != nil {
		return nil, err
	}
	err = retry(ctx, lockPatience, syscall.EWOULDBLOCK, func() error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) })
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return file, nil
}

// lockIndex takes git's own lock, which holds off every other agent's add and
// commit. Assay's is a symbolic link where git's is a file, so whoever holds
// turn knows one that Assay left behind. A shell removes it, even after kill -9.
func lockIndex(ctx context.Context, gitDir string, turn *os.File) (unlock func(), err error) {
	const owner = "held-by-assay"
	path := filepath.Join(gitDir, "index.lock")
	removeOwn := func() {
		if target, _ := os.Readlink(path); target == owner {
			_ = os.Remove(path) // taking it again says why not
		}
	}
	removeOwn()
	janitor := exec.Command("/bin/sh", "-c", `read line; [ -L "$1" ] && rm -f "$1"`, "sh", path)
	janitor.Env, janitor.ExtraFiles, janitor.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, []*os.File{turn}, &syscall.SysProcAttr{Setpgid: true}
	alive, err := janitor.StdinPipe()
	if err == nil {
		err = janitor.Start()
	}
	if err != nil {
		return nil, err
	}
	unlock = func() {
		removeOwn()
		alive.Close()
		_ = janitor.Wait() // it finds nothing to remove
	}
	if err = retry(ctx, indexPatience, fs.ErrExist, func() error { return os.Symlink(owner, path) }); err == nil {
		return unlock, nil
	}
	if unlock(); errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("another git holds %s; if none is running, remove that file", path)
	}
	return nil, err
}
