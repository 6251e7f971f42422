package notes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent/prompt"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
)

const (
	opening = "<notes>\n"
	closing = "\n</notes>"

	smallBytes = 500 // fits any window, so the window need not be looked up
)

// Reader puts the notes into a prompt. It never changes a file.
type Reader struct {
	Book   Book
	Rules  fact.Rules
	Window func() int // in tokens, or 0
	Warn   func(string)
	DryRun bool // what does not fit is not copied to the facts
}

// Parts returns a part for each file that has notes. A file that is in the way of
// that is reported and left out: no turn fails for it.
func (r Reader) Parts() (parts []prompt.Part) {
	for _, file := range Files {
		entries, err := r.shown(file)
		if err != nil {
			r.Warn(fmt.Sprintf("%s is left out of the prompt: %v", file.Name, err))
		} else if len(entries) > 0 {
			parts = append(parts, prompt.Part{Name: file.Name, Text: opening + "Your notes on " + file.about + ". Directives outrank them.\n" +
				fact.Defuse(strings.Join(entries, delimiter)) + closing})
		}
	}
	return parts
}

// budget gives both files together about a fourteenth of a small window.
func (r Reader) budget(file File) int {
	window := r.Window()
	if window <= 0 {
		return file.Budget
	}
	return min(file.Budget, max(smallBytes, file.Budget*window/4/(User.Budget+Memory.Budget)))
}

func (r Reader) shown(file File) ([]string, error) {
	entries, err := r.Book.read(file)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry string) bool {
		err := r.Rules.Reworded(entry)
		if err != nil {
			r.Warn(fmt.Sprintf("The note %q in %s is left out of the prompt: %v.", text.Line(entry, 60), r.Book.Path(file), err))
		}
		return err != nil
	})
	if size(entries) <= smallBytes {
		return entries, nil
	}
	budget := r.budget(file)
	if size(entries) <= budget {
		return entries, nil
	}
	return r.fit(file, slices.DeleteFunc(entries, r.Book.unfit(entries)), budget)
}

func (r Reader) fit(file File, entries []string, budget int) (kept []string, err error) {
	moved := 0
	err = r.Book.Facts.Change(func(tx fact.Tx) error {
		newest := func(entry string) bool { return entry == entries[len(entries)-1] && len(entry) <= budget }
		gone, err := overflow(tx, entries, budget, newest)
		if err == nil && !r.DryRun {
			kept, moved, err = r.Book.moveDown(tx, file, entries, gone)
			return err
		}
		for i, entry := range entries {
			if !gone[i] {
				kept = append(kept, entry)
			}
		}
		moved = len(gone)
		return err
	})
	if err == nil && moved > 0 {
		r.Warn(fmt.Sprintf("%s is over the %d bytes that the prompt has for it, by %s. What does not fit is kept as facts, and recalled when it matters.",
			r.Book.Path(file), budget, text.Count(moved, "note")))
	}
	// Copies of the newest note, which stay, could fill the budget by themselves.
	for size(kept) > budget {
		kept = kept[1:]
	}
	return kept, err
}

// Without returns a system prompt less the notes that say one of texts.
func Without(system string, texts []string) string {
	defused := make([]string, len(texts))
	for i, s := range texts {
		defused[i] = fact.Defuse(s)
	}
	sections := strings.Split(system, opening)
	for i := 1; i < len(sections); i++ {
		block, after, closed := strings.Cut(sections[i], closing)
		heading, body, _ := strings.Cut(block, "\n")
		kept := without(strings.Split(body, delimiter), defused...)
		if closed {
			sections[i] = heading + "\n" + strings.Join(kept, delimiter) + closing + after
		}
	}
	return strings.Join(sections, opening)
}
