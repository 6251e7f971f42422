package tui

import (
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// Without bracketed paste, what comes this soon after a line break was pasted with it.
const pasteGap = 20 * time.Millisecond

// keyboard brackets the pastes that a terminal did not, so that their lines are one message.
type keyboard struct {
	*os.File
	ready func(time.Duration) bool

	tail      string // of the last read, which may end inside a bracket
	bracketed bool   // in a paste that the terminal marked
	guessed   bool   // in one that it did not
}

// Read implements io.Reader.
func (k *keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p[:len(p)-len(ansi.BracketedPasteStart+ansi.BracketedPasteEnd)])
	return copy(p, k.translate(string(p[:n]))), err
}

func (k *keyboard) translate(keys string) string {
	seen, marked := k.tail+keys, k.bracketed
	k.tail = seen[max(len(seen)-len(ansi.BracketedPasteStart)+1, 0):]
	if start, end := strings.LastIndex(seen, ansi.BracketedPasteStart), strings.LastIndex(seen, ansi.BracketedPasteEnd); start != end {
		k.bracketed, marked = start > end, true
	}
	body, opening := strings.TrimRight(keys, "\r\n"), ""
	if !k.guessed {
		switch isKey := func(r rune) bool { return r == 0x7f || r < ' ' && !strings.ContainsRune("\r\n\t", r) }; {
		case marked || body == "": // alone, a line feed is Ctrl-J
			return keys
		case body[0] == '/' || strings.ContainsFunc(body, isKey) || !strings.ContainsAny(body, "\r\n") && (body == keys || !k.ready(pasteGap)):
			return strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(keys)
		}
		opening = ansi.BracketedPasteStart
	}
	if k.guessed = k.ready(pasteGap); k.guessed {
		return opening + keys
	}
	return opening + body + ansi.BracketedPasteEnd + strings.Repeat("\r", min(len(keys)-len(body), 1))
}
