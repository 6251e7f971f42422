package sandbox

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/sandbox/proc"
)

// ServeIfHelper serves requests and exits if this process is a helper, and
// otherwise returns at once. Call it first in main and in TestMain.
func ServeIfHelper() {
	if len(os.Args) != 2 || os.Args[1] != helperFlag {
		return
	}
	// Caught, not ignored: commands would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGINT, syscall.SIGHUP)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := serve(ctx, os.Stdin, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "assay:", helperFlag, "is for Assay's own use:", err)
		os.Exit(2)
	}
	os.Exit(0)
}

// server is the helper's side of the pipes.
type server struct {
	disk       *disk.Disk
	spill      *proc.Spill
	background processTable

	sending sync.Mutex
	encoder *gob.Encoder

	mu      sync.Mutex
	cancels map[int]context.CancelFunc
	working sync.WaitGroup
}

func serve(ctx context.Context, in io.Reader, out io.Writer) error {
	registerTypes()
	decoder := gob.NewDecoder(in)
	var hello greeting
	if err := decoder.Decode(&hello); err != nil {
		return err
	}
	s := &server{
		disk:    disk.New(hello.Hidden),
		spill:   proc.NewSpill(hello.SpillDir),
		encoder: gob.NewEncoder(out),
		cancels: map[int]context.CancelFunc{},
	}
	ctx, hangUp := context.WithCancelCause(ctx)
	go func() {
		defer hangUp(ErrClosed)
		for {
			var r request
			if decoder.Decode(&r) != nil {
				return
			}
			s.dispatch(ctx, r)
		}
	}()
	<-ctx.Done()
	s.shutDown()
	return nil
}

func (s *server) dispatch(ctx context.Context, r request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Op == nil {
		if cancel, ok := s.cancels[r.ID]; ok {
			cancel()
		}
		return
	}
	if ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	s.cancels[r.ID] = cancel
	s.working.Go(func() {
		defer cancel()
		value, err := r.Op.perform(ctx, s)
		s.send(reply{ID: r.ID, Value: value, Err: toRemote(err)})
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cancels, r.ID)
	})
}

func (s *server) send(r reply) {
	s.sending.Lock()
	defer s.sending.Unlock()
	_ = s.encoder.Encode(r) // if Assay is gone, the request pipe says so
}

// shutDown runs once every request has been cancelled.
func (s *server) shutDown() {
	// With nobody left to kill a stuck helper, it must give up by itself.
	time.AfterFunc(patience, func() { os.Exit(1) })
	s.mu.Lock() // a dispatch in progress may still add work
	clear(s.cancels)
	s.mu.Unlock()
	s.working.Wait()
	stopped := s.background.stopAll()
	s.spill.Remove()
	s.send(reply{Value: farewell{Stopped: stopped}})
}

// startShell starts a command, and keeps Assay informed of its session.
func (s *server) startShell(spec proc.Spec) (*proc.Shell, error) {
	return proc.Start(spec, func(session int, running bool) {
		s.send(reply{Value: sessionNotice{ID: session, Running: running}})
	})
}
