// Package tui is the chat's screen. The transcript goes into the terminal's own
// scrollback, and a few rows under it hold the work under way, the editor and
// the footer. It knows nothing of what a message or a command does.
package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/tui/ink"
	"github.com/assay-agent/assay/internal/tui/markdown"
)

// Options are what a screen needs of its caller. The functions are called on other goroutines.
type Options struct {
	In, Out  *os.File
	Ready    func(wait time.Duration) bool // whether In has more to read
	Colour   bool
	MaxBytes int      // of a message
	Typed    string   // before the screen opened
	History  []string // the oldest first
	Commands func() []Item
	Mask     func(string) string // hides secrets
	Inspect  string              // the command that Ctrl-S sends
}

// Status is what the footer shows.
type Status struct {
	Model, Folder, Goal string
	Tokens, Window      int
	CostUSD             float64
	Yes                 bool // approvals are answered in advance
}

// Screen is safe for concurrent use.
type Screen struct {
	program *tea.Program
	ended   chan struct{}
	err     error // why, once it has ended
}

// Open takes the terminal over, until Close.
func Open(options Options) (*Screen, error) {
	pen := ink.Pen{Colour: options.Colour}
	m := &model{Options: options, pen: pen, terminal: terminal{in: options.In, out: options.Out}, reply: markdown.Stream{Pen: pen}}
	m.draft.history = options.History
	m.draft.paste(options.Typed)
	if err := m.terminal.take(); err != nil {
		return nil, fmt.Errorf("the terminal cannot be used: %w", err)
	}
	s := &Screen{ended: make(chan struct{}), program: tea.NewProgram(m,
		tea.WithInput(&keyboard{File: options.In, ready: options.Ready}), tea.WithOutput(io.Discard), tea.WithoutRenderer(), tea.WithoutSignalHandler())}
	go s.run(m)
	go s.followResizes()
	return s, nil
}

func (s *Screen) run(m *model) {
	defer close(s.ended)
	_, err := s.program.Run()
	m.terminal.release()
	if s.err = errors.Join(m.failure, err); s.err == nil {
		s.err = io.EOF
	}
	if m.stop != nil {
		m.stop()
	}
	if m.abandoned {
		signal.Reset(os.Interrupt)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
	}
}

func (s *Screen) followResizes() {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	for {
		select {
		case <-resized:
			s.do(func(*model) {})
		case <-s.ended:
			return
		}
	}
}

func (s *Screen) do(c change) { s.program.Send(c) }

// Close gives the terminal back as it was. The transcript stays.
func (s *Screen) Close() {
	s.do(func(m *model) {
		m.endReply()
		m.terminal.draw(m.unprinted, frame{})
		m.terminal.release()
		m.commands = append(m.commands, tea.Quit)
	})
	<-s.ended
}

type outcome[T any] struct {
	value T
	err   error
}

// await has the model start something, and waits for its outcome. If ctx ends first, withdraw takes it back.
func await[T any](ctx context.Context, s *Screen, start func(m *model, finish func(T, error)), withdraw change) (value T, err error) {
	done := make(chan outcome[T], 1)
	s.do(func(m *model) { start(m, func(value T, err error) { done <- outcome[T]{value, err} }) })
	select {
	case got := <-done:
		return got.value, got.err
	case <-ctx.Done():
		s.do(withdraw)
		return value, ctx.Err()
	case <-s.ended:
		return value, s.err
	}
}

// Read waits for the next message. From then until the next Read the screen is
// busy, and Escape calls stop. Leaving is io.EOF, or context.Canceled by Ctrl-C.
func (s *Screen) Read(ctx context.Context, stop func()) (Message, error) {
	return await(ctx, s, func(m *model, finish func(Message, error)) {
		m.rest()
		m.reader, m.stop = finish, stop
		m.deliver()
	}, func(m *model) { m.reader = nil })
}

// Steering hands over the plain messages at the head of the queue.
func (s *Screen) Steering() []string {
	said, _ := await(context.Background(), s, func(m *model, finish func([]string, error)) { finish(m.steering(), nil) }, nil)
	return said
}

// SetStatus changes the footer.
func (s *Screen) SetStatus(status Status) { s.do(func(m *model) { m.status = status }) }

// Print adds a command's results to the transcript.
func (s *Screen) Print(style ink.Style, lines string) {
	s.do(func(m *model) {
		for line := range strings.Lines(lines) {
			m.print(aside, m.result(style, strings.TrimRight(line, "\r\n"))...)
		}
	})
}

// Say adds sentences to the transcript, wrapped.
func (s *Screen) Say(style ink.Style, sentences string) {
	s.do(func(m *model) { m.say(style, sentences) })
}

// Greet opens the transcript.
func (s *Screen) Greet(version, folder string) {
	s.do(func(m *model) {
		m.print(greeting,
			ink.Clip(m.pen.Ink(ink.Bold.With(ink.Magenta), "✦ Assay")+m.pen.Ink(ink.Dim, "  "+version+"  "+folder), m.width()))
		m.print(greeting, ink.Wrap(m.pen.Ink(ink.Dim, "/help lists the commands, @ adds a file, and ! runs a command."), m.width())...)
	})
}
