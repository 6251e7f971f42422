package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"sync"
	"syscall"

	"github.com/assay-agent/assay/internal/sandbox/confine"
	"github.com/assay-agent/assay/internal/sandbox/disk"
)

// The two sides speak gob, which unlike JSON leaves alone the bytes of names
// and variables that are not UTF-8. Assay sends a greeting and then requests.
// Each operation gets one reply, in any order. Other replies are notices or questions.

// helperFlag marks the helper. An argument is not inherited, as a variable
// would be, and a program that forgot ServeIfHelper rejects it as unknown.
const helperFlag = "--sandbox-helper"

// enterFlag marks a process that is to confine itself and then become the helper.
const enterFlag = "--sandbox-enter"

// banner is the line with which the helper's output begins.
const banner = "assay helper\n"

type greeting struct {
	Hidden   []string
	Rules    *confine.Rules
	SpillDir string

	Remote bool   // the helper chooses its own SpillDir, and describes its side
	Dir    string // the remote workspace
}

// welcome is the helper's first notice. A remote one fills it in.
type welcome struct {
	Dir string
	Env []string
}

type request struct {
	ID int
	Op operation // nil cancels the request with this ID, unless there is an Answer

	Answer *answer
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
		welcome{}, sessionNotice{}, farewell{}, question(""),
		resolveOp{}, folderOp(""), emptyOp{},
		runOp{}, runResult{},
		startOp{}, listOp(0), watchOp{}, sendOp{}, Process{}, []Process{},
		pageOp{}, disk.Page{}, loadOp{}, disk.Content{}, applyOp{}, searchOp{}, disk.Findings{},
		focusOp{}, disk.Answer{},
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
	Denial *Denial
}

func toRemote(err error) *remoteError {
	if err == nil {
		return nil
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	denial, _ := errors.AsType[*Denial](err)
	return &remoteError{Text: err.Error(), Errno: errno, Denial: denial, Hidden: errors.Is(err, disk.ErrHidden)}
}

func (e *remoteError) Error() string { return e.Text }

func (e *remoteError) Unwrap() error {
	switch {
	case e.Hidden:
		return disk.ErrHidden
	case e.Denial != nil:
		return e.Denial
	case e.Errno != 0:
		return e.Errno
	}
	return nil
}
