package brain

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

const maxNoteBytes = 16 << 10

// Note is something to append.
type Note struct {
	Page       Page
	Text       string
	Reason     string   // of a decision
	Rejected   []string // the alternatives to a decision
	Supersedes string   // the id of the entry that this replaces, or of the question that it answers
}

func (n Note) cleaned(mask func(string) string) (Note, error) {
	// Masked before and after, since cleaning can both split a key and join one.
	clean := func(s string) string {
		return strings.TrimSpace(mask(text.Printable(strings.ReplaceAll(strings.ToValidUTF8(mask(s), "\uFFFD"), "\r\n", "\n"))))
	}
	if size := len(n.Text) + len(n.Reason) + len(strings.Join(n.Rejected, "")); size > maxNoteBytes {
		return n, invalidf("an entry holds at most %d bytes, and this has %d; split it", maxNoteBytes, size)
	}
	n.Text, n.Reason, n.Supersedes, n.Rejected = clean(n.Text), clean(n.Reason), clean(n.Supersedes), slices.Clone(n.Rejected)
	for i := range n.Rejected {
		n.Rejected[i] = clean(n.Rejected[i])
	}
	n.Rejected = slices.DeleteFunc(n.Rejected, func(s string) bool { return s == "" })
	switch {
	case n.Text == "":
		return n, invalidf("the text is empty")
	case n.Page == Decisions && n.Reason == "":
		return n, invalidf("a decision needs its reason")
	case n.Page != Decisions && (n.Reason != "" || len(n.Rejected) > 0):
		return n, invalidf("only a decision has a reason and rejected alternatives; put them in the text")
	}
	return n, nil
}

// draft lays a note out for its page. Every further line of a text is
// indented, so that none can pass for a heading, a field or another entry.
func (b Brain) draft(n Note, now time.Time) (addition, error) {
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	a := addition{ID: fmt.Sprintf("%x", random), Path: b.Path(n.Page), Root: b.shelf.Root, Subject: string(n.Page) + ": " + text.Line(n.Text, 60)}
	if !b.shelf.Adopted {
		a.Root, a.Own = b.Dir, true
	}
	old, err := b.find(n.Page, n.Supersedes)
	if err != nil {
		return a, err
	}
	item := func(label, value string) string {
		return "- " + label + ": " + strings.ReplaceAll(value, "\n", "\n  ") + "\n"
	}
	day := now.Format(time.DateOnly)
	if n.Page != Decisions {
		if old.ID != "" {
			day += supersedesLabel + old.ID
		}
		a.Text = item(day, n.Text+" "+a.mark())
		if !exists(a.Path) {
			a.Heading = "# " + b.Project + ": " + string(n.Page) + "\n\n"
		}
		return a, nil
	}

	title := text.Line(n.Text, 100)
	a.Text = "\n## " + title + "\n\n"
	if !isMarkdown(a.Path) {
		// With the id in its name, no other writer or clone makes the same file.
		a.Path, a.Text = filepath.Join(a.Path, day+"-"+slug(title)+"-"+a.ID+".md"), "# "+title+"\n\n"
	}
	if title != n.Text {
		a.Text += item("Decision", n.Text)
	}
	a.Text += item("Reason", n.Reason)
	for _, alternative := range n.Rejected {
		a.Text += item("Rejected", alternative)
	}
	if old.ID != "" {
		a.Text += item("Supersedes", old.ID)
	}
	a.Text += item("Date", day+" "+a.mark())
	return a, nil
}

// find returns the entry that a new one is to supersede, if it names one.
func (b Brain) find(page Page, id string) (Entry, error) {
	if id == "" {
		return Entry{}, nil
	}
	entries, err := b.Entries(page)
	if err != nil {
		return Entry{}, err
	}
	for _, entry := range entries {
		if entry.isCalled(strings.TrimSuffix(strings.TrimPrefix(id, markStart), "]")) {
			return entry, nil
		}
	}
	return Entry{}, invalidf("the page %s has no entry with the id %q; showing the page gives the ids", page, text.Line(id, 60))
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }
