package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// A larger paste is shown as a label.
const (
	maxInlineBytes = 600
	maxInlineLines = 6
)

// Message is what the user sent.
type Message struct {
	Text     string   // with its pastes put back in
	Command  string   // the shell command, if it was typed behind a !
	Mentions []string // the words that were typed behind an @
}

// draft is the message being written.
type draft struct {
	editor
	pastes []string // each label, and then what it stands for

	history  []string // the oldest first
	recalled int      // how far back the editor is
	unsent   string   // what it held before
}

// fold returns what to type in place of a text: itself, or a label.
func (d *draft) fold(s string) string {
	lines := strings.Count(strings.TrimRight(s, "\n"), "\n") + 1
	if len(s) <= maxInlineBytes && lines <= maxInlineLines && text.Printable(s) == s && !strings.Contains(s, "\t") {
		return s
	}
	if i := slices.Index(d.pastes, s); i%2 == 1 {
		return d.pastes[i-1]
	}
	label := fmt.Sprintf("[paste %d: %s]", len(d.pastes)/2+1, text.Count(lines, "line"))
	d.pastes = append(d.pastes, label, s)
	return label
}

func (d *draft) unfold(typed string) string { return strings.NewReplacer(d.pastes...).Replace(typed) }

func (d *draft) paste(s string) {
	if path := droppedImage(s); path != "" && !strings.HasPrefix(d.String(), "/") && !strings.HasPrefix(d.String(), "!") {
		if s = mention(path) + " "; d.back(d.at, inField) < d.at {
			s = " " + s
		}
	}
	d.insert(d.fold(s))
}

// droppedImage reads what a terminal types when a picture is dragged onto it.
func droppedImage(s string) string {
	path := strings.ReplaceAll(strings.Trim(s, ` '"`), `\ `, " ")
	if !filepath.IsAbs(path) || !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path))) {
		return ""
	}
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

func mention(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !inField(r) }) {
		return `@"` + path + `"`
	}
	return "@" + path
}

// eraseLabel removes the paste before the cursor, if there is one.
func (d *draft) eraseLabel() bool {
	for pair := range slices.Chunk(d.pastes, 2) {
		if strings.HasSuffix(string(d.text[:d.at]), pair[0]) {
			d.replace(d.at-len(pair[0]), d.at, "")
			return true
		}
	}
	return false
}

// message looks for ! and @ only outside the folded pastes, which the user may not have read.
func (d *draft) message(typed string) Message {
	message := Message{Text: strings.TrimSpace(d.unfold(typed))}
	if strings.HasPrefix(typed, "!") && !strings.HasPrefix(typed, "![") { // that starts an image in Markdown
		message.Command = strings.TrimSpace(message.Text[1:])
	} else {
		message.Mentions = mentions(typed)
	}
	return message
}

func mentions(typed string) (words []string) {
	for rest := " " + strings.ReplaceAll(typed, "\n", " "); ; {
		var found bool
		if _, rest, found = strings.Cut(rest, " @"); !found {
			return words
		}
		word, _, _ := strings.Cut(rest, " ")
		if quoted, ok := strings.CutPrefix(rest, `"`); ok {
			word, _, _ = strings.Cut(quoted, `"`)
		}
		if word != "" && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
}

func (d *draft) remember(sent string) {
	d.history = append(slices.DeleteFunc(d.history, func(old string) bool { return old == sent }), sent)
	d.recalled = 0
}

// recall steps through the history. It masks on the way out, when a key that was pasted is known to be one.
func (d *draft) recall(step int, mask func(string) string) {
	to := d.recalled + step
	if to < 0 || to > len(d.history) {
		return
	}
	if d.recalled == 0 {
		d.unsent = d.String()
	}
	if d.recalled = to; to == 0 {
		d.set(d.unsent)
	} else {
		d.set(d.fold(mask(d.history[len(d.history)-to])))
	}
}
