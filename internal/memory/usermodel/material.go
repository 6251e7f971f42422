package usermodel

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/notes"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxMessageBytes = 6_000
	maxKnownBytes   = 3_000
	maxRunesEach    = 400
	leastQuoteBytes = 8
)

// listMessages shows the newest messages that fit, oldest first.
func listMessages(newestFirst []journal.Entry, room int) (shown []journal.Entry, listed string) {
	for _, message := range newestFirst {
		line := fmt.Sprintf("#%d %s\n", message.Seq, text.Line(message.Text(), maxRunesEach))
		if len(listed)+len(line) > room && listed != "" {
			break
		}
		shown, listed = append(shown, message), line+listed
	}
	return shown, listed
}

// item is a directive, a note or a fact, under the label by which a pass names it.
type item struct {
	label, kind, text string

	directive string
	note      *notes.Note
	fact      fact.Fact
}

// isUsersOwn is true of every note too, since the user may have written it.
func (i item) isUsersOwn() bool { return i.directive != "" || i.note != nil || i.fact.Stated }

// gatherKnown lists what the messages may bear on. Directives, notes and facts
// each get a third of the room, and what the ones before them left.
func (s *study) gatherKnown(ctx context.Context, room int) error {
	var rules, noted, facts []item
	for _, rule := range s.rules {
		rules = append(rules, item{label: "d" + rule.ID, kind: "directive", text: rule.Text, directive: rule.ID})
	}
	all, _ := s.Notes.List() // each conversation reports a file that cannot be read
	for i, note := range all {
		noted = append(noted, item{label: fmt.Sprintf("n%d", i+1), kind: "note", text: note.Text, note: &note})
	}
	related, err := s.relatedFacts(ctx)
	for _, f := range related {
		facts = append(facts, item{label: fmt.Sprintf("f%d", f.ID), kind: fact.Kind(f), text: f.Text, fact: f})
	}
	for i, group := range [][]item{rules, noted, facts} {
		for _, known := range group {
			line := fmt.Sprintf("%s (%s) %s\n", known.label, known.kind, text.Line(known.text, maxRunesEach))
			if len(s.knownList)+len(line) <= room*(i+1)/3 {
				s.known, s.knownList = append(s.known, known), s.knownList+line
			}
		}
	}
	return err
}

// relatedFacts returns the facts that fit a message, then those that only share a word with one.
func (s *study) relatedFacts(ctx context.Context) ([]fact.Fact, error) {
	var fitting, near []fact.Fact
	for _, message := range s.messages {
		matches, err := s.Notes.Facts.Search(ctx, text.Line(message.Text(), maxRunesEach), 3)
		if err != nil {
			return nil, err
		}
		for _, match := range matches {
			if match.Fits {
				fitting = append(fitting, match.Fact)
			} else {
				near = append(near, match.Fact)
			}
		}
	}
	seen := map[int64]bool{}
	return slices.DeleteFunc(append(fitting, near...), func(f fact.Fact) bool {
		again := seen[f.ID]
		seen[f.ID] = true
		return again
	}), nil
}

func (s *study) labelled(label string) (item, bool) {
	at := slices.IndexFunc(s.known, func(i item) bool { return strings.EqualFold(i.label, strings.TrimSpace(label)) })
	if at < 0 {
		return item{}, false
	}
	return s.known[at], true
}

type quotation struct {
	Message int64  `json:"message"`
	Quote   string `json:"quote"`
}

// verify keeps the quotations that stand in the message that they name.
func (s *study) verify(evidence []quotation) (cited []journal.Citation, quotes []string) {
	for _, q := range evidence {
		at := slices.IndexFunc(s.messages, func(e journal.Entry) bool { return e.Seq == q.Message })
		if at < 0 || slices.Contains(cited, fact.Cite(s.messages[at])) {
			continue
		}
		quote, said := journal.Wording(strings.TrimSuffix(q.Quote, "…")), journal.Wording(s.messages[at].Text())
		if quote != "" && (len(quote) >= leastQuoteBytes || quote == said) && strings.Contains(said, quote) {
			cited, quotes = append(cited, fact.Cite(s.messages[at])), append(quotes, text.Line(q.Quote, 100))
		}
	}
	return cited, quotes
}

func section(name, lines string) string {
	return fmt.Sprintf("<%s>\n%s</%[1]s>\n", name, cmp.Or(lines, "None.\n"))
}
