package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/sandbox/proc"
	"github.com/assay-agent/assay/internal/text"
)

// patience is how long the helper gets to obey a cancellation or a close. One
// that is stuck, say on a dead network mount, is then killed.
const patience = 5 * time.Second

// ErrDied means that the helper process ended in the middle of a call. The
// next call starts a new one.
var ErrDied = errors.New("the helper process died, and the commands in it were stopped")

var errNotSent = errors.New("the helper process is not listening")

// link is Assay's end of the pipes to one helper process.
type link struct {
	way      launcher
	cmd      *exec.Cmd
	stderr   strings.Builder // a crash report, if anything
	spillDir string          // if it is on this side, and may outlast the helper

	ready   chan welcome
	welcome welcome // valid once dial has returned

	sending sync.Mutex
	pipe    io.Closer
	encoder *gob.Encoder

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan reply

	done    chan struct{} // closed when the helper is gone and cleaned up after
	stopped []string      // valid after done
}

func (l *link) send(message any) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.encoder.Encode(message)
}

// receive hands out replies until the helper ends, and then does whatever
// cleaning up the helper could not.
func (l *link) receive(replies io.Reader) {
	defer close(l.done)
	sessions := map[int]bool{}
	for decoder := gob.NewDecoder(skipToBanner(replies)); ; {
		var r reply
		if decoder.Decode(&r) != nil {
			break
		}
		switch value := r.Value.(type) {
		case welcome:
			select {
			case l.ready <- value:
			default: // only a remote side that is not to be trusted sends two
			}
		case sessionNotice:
			if sessions[value.ID] = true; !value.Running || l.way.ownPIDs {
				delete(sessions, value.ID)
			}
		case farewell:
			l.stopped = value.Stopped
		default:
			l.deliver(r)
		}
	}
	// One that closed its output is about to end, and ssh may not yet have said why.
	defer time.AfterFunc(time.Second, l.kill).Stop()
	if !l.way.remote {
		l.kill()
	}
	for id := range sessions {
		proc.SignalSession(id, syscall.SIGKILL)
	}
	_ = l.cmd.Wait() // cause reports how it ended
	_ = os.RemoveAll(l.spillDir)
}

func (l *link) deliver(r reply) {
	l.mu.Lock()
	defer l.mu.Unlock()
	replies, awaited := l.waiting[r.ID]
	_, asks := r.Value.(question)
	if !asks {
		delete(l.waiting, r.ID)
	}
	if awaited && (!asks || len(replies) == 0) { // the last place is kept for the reply
		replies <- r
	}
}

func (l *link) roundTrip(ctx context.Context, op operation) (any, error) {
	answer := make(chan reply, 2)
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = answer
	l.mu.Unlock()

	if err := l.send(request{ID: id, Op: op}); err != nil {
		l.kill()
		<-l.done
		return nil, fmt.Errorf("%w (%s)", errNotSent, l.cause())
	}
	cancelled := ctx.Done()
	var overdue <-chan time.Time
	for {
		select {
		case r := <-answer:
			if asked, ok := r.Value.(question); ok {
				l.answer(ctx, id, op, asked)
				continue
			}
			if r.Err != nil {
				return r.Value, r.Err
			}
			return r.Value, nil
		case <-cancelled:
			cancelled, overdue = nil, time.After(patience)
			_ = l.send(request{ID: id}) // a dead helper closes done
		case <-overdue:
			l.kill()
			return nil, ctx.Err()
		case <-l.done:
			if len(answer) == 0 {
				return nil, fmt.Errorf("%w (%s)", ErrDied, l.cause())
			}
		}
	}
}

// cause says how the helper ended. It is valid after done.
func (l *link) cause() string {
	if report, _, _ := strings.Cut(l.stderr.String(), "\n"); report != "" {
		return text.Line(report, 200)
	}
	return l.cmd.ProcessState.String()
}

func (l *link) dead() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (l *link) kill() { _ = l.cmd.Process.Kill() }

func (l *link) close() (stopped []string) {
	_ = l.pipe.Close()
	select {
	case <-l.done:
	case <-time.After(patience):
		l.kill()
		<-l.done
	}
	return l.stopped
}
