package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"sync"
	"syscall"

	"github.com/assay-agent/assay/internal/sandbox/disk"
)

// The two sides speak gob, which unlike JSON leaves alone the bytes of names
// and variables that are not UTF-8. Assay sends a greeting and then requests.
// Each operation gets one reply, in any order. Other replies are notices.

// helperFlag marks the helper. An argument is not inherited, as a variable
// would be, and a program that forgot ServeIfHelper rejects it as unknown.
const helperFlag = "--sandbox-helper"

type greeting struct {
	Hidden   []string
	SpillDir string
}

type request struct {
	ID int
	Op operation // nil cancels the request with this ID
}

// operation is a piece of work that is performed inside the helper.
type operation interface {
	perform(ctx context.Context, s *server) (any, error)
}

type reply struct {
	ID    int // zero for a notice
	Value any
	Err   *remoteError
}

// sessionNotice tells Assay what it must kill if the helper dies.
type sessionNotice struct {
	ID      int
	Running bool
}

// farewell is the helper's last notice.
type farewell struct{ Stopped []string }

var registerTypes = sync.OnceFunc(func() {
	for _, value := range []any{
		sessionNotice{}, farewell{},
		runOp{}, runResult{},
		startOp{}, listOp(0), watchOp{}, sendOp{}, Process{}, []Process{},
		pageOp{}, disk.Page{}, loadOp{}, disk.Content{}, applyOp{}, searchOp{}, disk.Findings{},
	} {
		gob.Register(value)
	}
})

// remoteError carries across the pipe an error's text and, for errors.Is, the
// error behind it.
type remoteError struct {
	Text   string
	Errno  syscall.Errno
	Hidden bool
}

func toRemote(err error) *remoteError {
	if err == nil {
		return nil
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return &remoteError{Text: err.Error(), Errno: errno, Hidden: errors.Is(err, disk.ErrHidden)}
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Unwrap() error {
	switch {
	case e.Hidden:
		return disk.ErrHidden
	case e.Errno != 0:
		return e.Errno
	}
	return nil
}
