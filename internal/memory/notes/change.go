package notes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
)

// Change adds a note, replaces one or, with no Text, removes one.
type Change struct {
	Old    string // a part of the note to replace or remove; it may have moved down to the facts
	Text   string
	Stated bool
	Source journal.FactSource
}

// Apply makes all of the changes or none, and says what it did. It commits to
// the journal before it rewrites the file, so that a crash in between loses no text.
func (b Book) Apply(file File, changes ...Change) (news []string, err error) {
	changes = slices.Clone(changes)
	for i := range changes {
		if changes[i].Text = strings.Join(Split(text.Decode([]byte(changes[i].Text))), "\n"); changes[i].Text == "" && changes[i].Old != "" {
			continue
		}
		// The whole text is vetted, since a cut could hide a key.
		err := b.Facts.Check(text.Head(changes[i].Text, fact.MaxBytes))
		if err == nil && b.Facts.Vet != nil {
			err = b.Facts.Vet(changes[i].Text)
		}
		if err != nil {
			return nil, err
		}
	}
	e := &edit{book: b, file: file}
	unlock, unusable := b.lock()
	if unusable == nil {
		defer unlock()
		e.entries, unusable = b.read(file)
	}
	before, unfit := slices.Clone(e.entries), b.unfit(e.entries)
	err = b.Facts.Change(func(tx fact.Tx) error {
		for _, change := range changes {
			if err := e.apply(tx, change); err != nil {
				return err
			}
		}
		return e.trim(tx, unfit)
	})
	if err != nil {
		return nil, err
	}
	if unusable == nil && !slices.Equal(e.entries, before) {
		unusable = b.write(file, e.entries)
	}
	if unusable != nil {
		return e.fallBack(unusable)
	}
	return e.news, nil
}

// edit is one file while it is being changed.
type edit struct {
	book    Book
	file    File
	entries []string
	written []string
	news    []string
}

func (e *edit) apply(tx fact.Tx, change Change) error {
	draft := fact.Draft{Stated: change.Stated, Source: change.Source, Note: e.file.Name}
	if change.Old != "" {
		old, err := e.find(tx, change)
		if err != nil {
			return err
		}
		e.entries = without(e.entries, old.Text)
		if draft.Replaces = old.ID; change.Text == "" {
			e.tell("Removed from %s: %s", e.file.Name, text.Line(old.Text, 200))
			return tx.End(old, change.Source)
		}
	} else if slices.ContainsFunc(e.entries, saying(change.Text)) {
		e.tell("%s says so already.", e.file.Name)
		return nil
	}
	if len(change.Text) > e.file.Budget {
		draft.Note, draft.Separate = "", true
		e.tell("That is too long for %s, so it is kept as facts.", e.file.Name)
	}
	for _, draft.Text = range pieces(change.Text, e.file.Budget) {
		added, err := tx.Add(draft)
		if err != nil {
			return err
		}
		if draft.Replaces = 0; draft.Note != "" {
			e.entries, e.written = append(slices.DeleteFunc(e.entries, saying(added.Text)), added.Text), append(e.written, added.Text)
			e.tell("Noted in %s (%s): %s", e.file.Name, fact.Label(added.Fact), text.Line(added.Text, 200))
		}
		if added.Superseded != nil {
			e.entries = slices.DeleteFunc(e.entries, saying(added.Superseded.Text))
			e.tell("It supersedes: %s", text.Line(added.Superseded.Text, 200))
		}
	}
	return nil
}

// find returns the record of the one note, or else the one fact, that a change names.
// In a note that was written by hand, a change of one line names that line.
func (e *edit) find(tx fact.Tx, change Change) (fact.Fact, error) {
	part := change.Old
	wording := journal.Wording(part)
	found := slices.DeleteFunc(slices.Clone(e.entries), func(entry string) bool { return wording == "" || !strings.Contains(journal.Wording(entry), wording) })
	if len(found) == 0 && wording != "" {
		facts, err := tx.Containing(part)
		if err != nil {
			return fact.Fact{}, err
		}
		for _, f := range facts {
			found = append(found, f.Text)
		}
	}
	if exact := slices.IndexFunc(found, saying(part)); exact >= 0 {
		found = found[exact : exact+1]
	}
	if len(found) == 1 && !strings.Contains(change.Text, "\n") {
		if known, err := recordOf(tx, found[0]); err != nil {
			return fact.Fact{}, err
		} else if lines := LinesWith(found[0], part); known == nil && len(lines) > 0 {
			found = lines
		}
	}
	switch len(found) {
	case 0:
		all, _ := e.book.List() // only for the advice
		if i := slices.IndexFunc(all, func(n Note) bool {
			return n.File != e.file.Name && wording != "" && strings.Contains(journal.Wording(n.Text), wording)
		}); i >= 0 {
			return fact.Fact{}, fmt.Errorf("that note is in %s, so give the other target; %w", all[i].File, fact.ErrInvalid)
		}
		return fact.Fact{}, fmt.Errorf("no note in %s and no fact holds %q; %w", e.file.Name, text.Line(part, 80), fact.ErrInvalid)
	case 1:
		return e.book.record(tx, Note{e.file.Name, found[0]})
	}
	return fact.Fact{}, fmt.Errorf("%d notes hold %q, such as %q and %q, so give more of the one that you mean; %w",
		len(found), text.Line(part, 80), text.Line(found[0], 80), text.Line(found[1], 80), fact.ErrInvalid)
}

func (e *edit) trim(tx fact.Tx, unfit func(string) bool) error {
	newest := ""
	if len(e.written) > 0 {
		newest = e.written[len(e.written)-1]
	}
	gone, err := overflow(tx, e.entries, e.file.Budget, func(entry string) bool { return entry == newest || unfit(entry) })
	if len(gone) > 0 {
		e.entries, _, err = e.book.moveDown(tx, e.file, e.entries, gone)
		e.tell("To make room, %s moved down to the facts.", text.Count(len(gone), "older note"))
	}
	return err
}

// fallBack keeps as facts what the file could not take.
func (e *edit) fallBack(cause error) ([]string, error) {
	if len(e.written) == 0 {
		return nil, cause
	}
	for _, note := range e.written {
		if _, err := e.book.Facts.Add(e.book.draft(e.file.Name, note, "")); err != nil {
			return nil, errors.Join(cause, err)
		}
	}
	return []string{fmt.Sprintf("Kept as a fact instead, since %s is unchanged: %v", e.file.Name, cause)}, nil
}

func (e *edit) tell(format string, args ...any) {
	e.news = append(e.news, fmt.Sprintf(format, args...))
}
