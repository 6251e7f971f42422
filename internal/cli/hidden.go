package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui"
)

// hiddenPasteGap is long enough for a paste that comes in pieces over ssh. What
// is missed would be run by the user's shell.
const hiddenPasteGap = 150 * time.Millisecond

// askHidden reads a line without showing it.
func (c *console) askHidden(prompt string) (string, error) {
	line, err := c.readHidden(context.Background(), prompt)
	if strings.Contains(line, "\n") {
		return "", app.Usagef("Try again with one line.", "several lines were pasted")
	}
	return line, err
}

// readHidden reads up to Enter without showing anything. A paste is taken whole, with its line breaks.
func (c *console) readHidden(ctx context.Context, prompt string) (string, error) {
	if screen := c.screen.Load(); screen != nil {
		return screen.Ask(ctx, tui.Question{Prompt: prompt, Hidden: true})
	}
	in := &lineReader{file: c.in.file} // what was typed ahead is not for this prompt
	fd := int(in.file.Fd())
	state, err := term.MakeRaw(fd) // so that Ctrl-C cannot leave the terminal without echo
	if err != nil {
		return "", err
	}
	defer term.Restore(fd, state) //nolint:errcheck // there is nothing to do about it
	if c.err.terminal {
		c.err.send("\x1b[?2004h") // bracketed paste
		defer c.err.send("\x1b[?2004l")
	}
	c.err.send(prompt)
	defer c.err.send("\r\n")
	for {
		if err := in.fill(ctx); errors.Is(err, io.EOF) {
			return "", context.Canceled
		} else if err != nil {
			in.discard()
			return "", err
		}
		if value, done, err := hiddenValue(in.buffered); (done || err != nil) && !in.ready(hiddenPasteGap) {
			return value, err
		}
	}
}

// hiddenValue is what keys have typed, and whether they end in an Enter that is not part of a paste.
func hiddenValue(keys []byte) (value string, done bool, err error) {
	var typed []byte
	for pasting := false; len(keys) > 0; {
		key, length := keys[0], 1
		done = false
		switch {
		case key == '\x1b':
			length = escapeLength(keys)
			sequence := string(keys[:length])
			pasting = sequence == pasteStart || pasting && sequence != pasteEnd
		case key == keyInterrupt, key == '\x04' && len(typed) == 0:
			return "", false, context.Canceled
		case key == '\x04': // Ctrl-D ends even a block that has no last line
			return strings.Trim(text.Decode(typed), "\n"), true, nil
		case key == '\x15': // Ctrl-U
			typed = nil
		case key == '\x7f', key == '\b':
			_, size := utf8.DecodeLastRune(typed)
			typed = typed[:len(typed)-size]
		case key == '\r', key == '\n':
			typed, done = append(typed, key), !pasting
		case key >= ' ', key == '\t':
			typed = append(typed, key)
		}
		keys = keys[length:]
	}
	value = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text.Decode(typed))
	inBlock := strings.Count(value, "-----BEGIN ") > strings.Count(value, "-----END ")
	return strings.Trim(value, "\n"), done && !inBlock, nil
}

// escapeLength measures the sequence that a key such as an arrow sends.
func escapeLength(keys []byte) int {
	if len(keys) < 2 || keys[1] != '[' && keys[1] != 'O' {
		return 1
	}
	if end := bytes.IndexFunc(keys[2:], func(r rune) bool { return r < '0' || r > '?' }); end >= 0 {
		return end + 3
	}
	return len(keys)
}
