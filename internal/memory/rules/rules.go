// Package rules finds, with no model, the standing rules that a user stated, and what memory made of them.
// It reads English only.
package rules

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// Fate is what memory has made of a rule.
type Fate string

// The fates.
const (
	Softened Fate = "softened" // it says something weaker
	Dropped  Fate = "dropped"  // it held the rule, and no longer does
	Kept     Fate = "kept"
	Unsaved  Fate = "unsaved" // it never held the rule
)

// Rule is a standing order.
type Rule struct {
	Text         string    // word for word
	Stated       time.Time // when the user last did; zero if the words are memory's
	Conversation string
	Fate         Fate
	Now          string // the sentence of memory that keeps or softens it
	Note         int    // the index of the note that holds Now
}

// Limits that keep a history of any size in bounded memory.
const (
	maxMessageBytes = 3000 // a longer message is mostly pasted, and its rules are someone else's
	maxRemembered   = 2000 // of each kind of statement; the latest are kept
)

// Finder collects rules from a history. Its zero value is ready.
type Finder struct {
	stated, saved, lifted statements
}

// statement is a sentence with when it was last said.
type statement struct {
	sense
	time         time.Time
	conversation string
}

// statements holds one statement of each sense.
type statements map[string]statement

func (all *statements) add(said string, entry journal.Entry) {
	s := statement{senseOf(strings.Clone(said)), entry.Time, entry.Conversation}
	if *all == nil {
		*all = statements{}
	}
	if earlier, ok := (*all)[s.key()]; len(s.topic) > 0 && (!ok || !earlier.time.After(s.time)) {
		(*all)[s.key()] = s
	}
	if len(*all) > 2*maxRemembered {
		for _, old := range all.newestFirst()[maxRemembered:] {
			delete(*all, old.key())
		}
	}
}

func (all *statements) newestFirst() []statement {
	list := make([]statement, 0, len(*all))
	for _, s := range *all {
		list = append(list, s)
	}
	slices.SortFunc(list, func(a, b statement) int { return cmp.Or(b.time.Compare(a.time), strings.Compare(a.text, b.text)) })
	return list
}

// Read takes in whole turns of a conversation of the user's own. Conversations may come in any order.
func (f *Finder) Read(entries []journal.Entry) {
	writes := map[string]json.RawMessage{}
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Request:
			f.hear(body.Text, entry)
		case *journal.Call:
			if body.Name == "memory" {
				writes[body.ID] = body.Args
			}
		case *journal.Result:
			if args, ok := writes[body.CallID]; ok && body.Status == tool.StatusOK {
				for _, note := range written(args) {
					f.Held(note, entry.Time)
				}
			}
		}
	}
}

// Held takes in a note that memory held at some time. Read finds those that the memory tool wrote.
func (f *Finder) Held(note string, when time.Time) {
	for _, rule := range inNote(note) {
		f.saved.add(rule, journal.Entry{Time: when})
	}
}

func (f *Finder) hear(message string, entry journal.Entry) {
	if len(message) > maxMessageBytes {
		return
	}
	for _, sentence := range ownSentences(message) {
		if lifts(sentence) {
			f.lifted.add(sentence, entry)
			continue
		}
		for _, rule := range inSentence(sentence) {
			f.stated.add(rule, entry)
		}
	}
}

func written(args json.RawMessage) []string {
	type write struct{ Content string }
	var call struct {
		write
		Operations []write
	}
	_ = json.Unmarshal(args, &call) // what has another form holds no note
	notes := []string{call.Content}
	for _, operation := range call.Operations {
		notes = append(notes, operation.Content)
	}
	return notes
}

// Rules holds what has been read against the notes that memory has now. It returns the softened
// first, then the dropped, the kept and the unsaved. Rules that the user took back are left out.
func (f *Finder) Rules(notes []string) []Rule {
	var memory []noteSentence
	var present statements
	for i, note := range notes {
		for _, sentence := range sentences(note) {
			memory = append(memory, noteSentence{senseOf(sentence), i})
		}
		for _, rule := range inNote(note) {
			present.add(rule, journal.Entry{})
		}
	}
	stated, saved := f.stated.newestFirst(), f.saved.newestFirst()
	later := slices.Concat(f.lifted.newestFirst(), stated)
	var rules []Rule
	var taken []statement
	for i, s := range slices.Concat(stated, present.newestFirst(), saved) {
		byUser := i < len(stated)
		if slices.ContainsFunc(taken, func(t statement) bool { return t.repeats(s.sense) || !byUser && s.covers(t.sense) }) {
			continue
		}
		taken = append(taken, s)
		if !s.time.IsZero() && slices.ContainsFunc(later, func(l statement) bool { return l.time.After(s.time) && l.overrules(s.sense) }) {
			continue
		}
		rule := Rule{Text: s.text, Fate: Unsaved}
		if byUser {
			rule.Stated, rule.Conversation = s.time, s.conversation
		}
		if slices.ContainsFunc(saved, func(note statement) bool { return note.covers(s.sense) }) {
			rule.Fate = Dropped
		}
		rule.weigh(s.sense, memory)
		rules = append(rules, rule)
	}
	order := []Fate{Softened, Dropped, Kept, Unsaved}
	slices.SortStableFunc(rules, func(a, b Rule) int { return slices.Index(order, a.Fate) - slices.Index(order, b.Fate) })
	return rules
}

type noteSentence struct {
	sense
	note int
}

// weigh finds what memory now says. One sentence that keeps a rule outweighs any that soften it.
func (r *Rule) weigh(rule sense, memory []noteSentence) {
	for _, sentence := range memory {
		if fate := sentence.fateOf(rule); fate == Kept || fate == Softened && r.Now == "" {
			if r.Fate, r.Now, r.Note = fate, sentence.text, sentence.note; fate == Kept {
				return
			}
		}
	}
}
