package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/text"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	keyInterrupt = 3
	clearLine    = "\x05\x15" // to the end of the line, then delete all before it

	// Without bracketed paste, what comes this soon after a line break was pasted with it.
	pasteGap = 20 * time.Millisecond

	// A longer paste is shown as a label. The line editor holds 4,096 characters.
	maxInlinePaste = 200
)

// editor reads a chat message with history and cursor keys. It sits between the
// keyboard and x/term, so that a paste is one piece and never sends itself.
type editor struct {
	*console
	terminal *term.Terminal

	keys        []byte // ready for the terminal
	pastes      []string
	interrupted bool // the last key was Ctrl-C
	wait        func() error
}

func newEditor(c *console) *editor {
	e := &editor{console: c}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e, c.err.file}, "")
	return e
}

// read returns a line, with its pastes put back in.
func (e *editor) read(ctx context.Context, prompt string) (string, error) {
	e.endLine()
	fd := int(e.in.file.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // there is nothing to do about it
	e.terminal.SetBracketedPasteMode(true)
	defer e.terminal.SetBracketedPasteMode(false)
	e.editing(e.terminal)
	defer e.editing(nil)

	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // a failed write shows in ReadLine too
	}
	e.terminal.SetPrompt(prompt)
	e.wait = func() error { return e.in.fill(ctx) }
	line, err := e.terminal.ReadLine()
	if err != nil {
		e.err.send("\r\n")
	}
	for i, paste := range e.pastes {
		line = strings.ReplaceAll(line, pasteLabel(i, paste), paste)
	}
	return line, err
}

// Read gives the terminal its next keys.
func (e *editor) Read(p []byte) (int, error) {
	for len(e.keys) == 0 {
		if err := e.translate(); err != nil {
			return 0, err
		}
	}
	n := copy(p, e.keys)
	e.keys = e.keys[n:]
	return n, nil
}

func (e *editor) translate() error {
	in := e.in
	for len(in.buffered) == 0 || e.incomplete() {
		if err := e.wait(); err != nil {
			return err
		}
	}
	again := e.interrupted
	e.interrupted = in.buffered[0] == keyInterrupt
	typed := len(in.buffered)
	if i := bytes.IndexAny(in.buffered[1:], "\x03\x1b"); i >= 0 {
		typed = i + 1
	}
	switch chunk := string(in.buffered[:typed]); {
	case e.interrupted && again:
		return context.Canceled
	case e.interrupted:
		e.keys, in.buffered = []byte(clearLine), in.buffered[1:]
	case strings.HasPrefix(chunk, pasteStart):
		paste, rest, _ := bytes.Cut(in.buffered[len(pasteStart):], []byte(pasteEnd))
		e.keys, in.buffered = []byte(e.take(string(paste))), rest
	default:
		if body := strings.TrimRight(chunk, "\r\n"); !isSlashCommand(body) && !strings.Contains(body, "\x1b") && (strings.ContainsAny(body, "\r\n") || len(body) > maxInlinePaste) {
			chunk = e.take(body) + chunk[len(body):]
		}
		e.keys, in.buffered = []byte(strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(chunk)), in.buffered[typed:]
	}
	return nil
}

// incomplete reports whether the rest of a paste is still on its way.
func (e *editor) incomplete() bool {
	buffered := e.in.buffered
	if bytes.HasPrefix(buffered, []byte(pasteStart)) {
		return !bytes.Contains(buffered, []byte(pasteEnd))
	}
	return (bytes.ContainsAny(buffered, "\r\n") || bytes.HasPrefix([]byte(pasteStart), buffered)) && e.in.ready(pasteGap)
}

// take returns what to type in place of a paste.
func (e *editor) take(paste string) string {
	paste = text.Decode([]byte(paste))
	if len(paste) <= maxInlinePaste && text.Printable(paste) == paste && !strings.ContainsAny(paste, "\n\t") {
		return paste
	}
	e.pastes = append(e.pastes, paste)
	return pasteLabel(len(e.pastes)-1, paste)
}

func pasteLabel(i int, paste string) string {
	return fmt.Sprintf("[paste %d: %s]", i+1, text.Count(strings.Count(strings.TrimRight(paste, "\n"), "\n")+1, "line"))
}

// message reads a line, or lines that end in a backslash.
func (ch *chat) message(ctx context.Context) (string, error) {
	var lines []string
	for prompt := "> "; ; prompt = "… " {
		line, err := ch.readLine(ctx, prompt)
		if errors.Is(err, errInputTooLarge) && ch.editor != nil {
			ch.in.discard()
			ch.failure(err.Error())
			return "", nil
		} else if err != nil {
			return "", err
		}
		line, continued := strings.CutSuffix(line, `\`)
		if lines = append(lines, line); !continued {
			return strings.TrimSpace(strings.Join(lines, "\n")), nil
		}
	}
}

func (ch *chat) readLine(ctx context.Context, prompt string) (string, error) {
	if ch.editor != nil {
		return ch.editor.read(ctx, prompt)
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	return ch.ask(ctx, prompt)
}
