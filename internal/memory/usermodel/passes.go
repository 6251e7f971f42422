package usermodel

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
)

var (
	//go:embed prompts/missing.md
	missingPrompt string
	//go:embed prompts/conflicts.md
	conflictsPrompt string
	//go:embed prompts/keep.md
	keepPrompt string
)

const (
	maxFindings     = 8 // of one pass
	maxFindingBytes = 400

	evidenceSchema = `"evidence":{"type":"array","items":{"type":"object","properties":{"message":{"type":"integer"},"quote":{"type":"string"}},"required":["message","quote"]}}`
)

var errNoEvidence = errors.New("no message holds the words that it quotes")

// study is one run.
type study struct {
	Model
	source opinion.Source
	state  state
	report *Report

	rules       fact.Rules
	messages    []journal.Entry
	messageList string
	known       []item
	knownList   string
	candidates  []candidate
}

// candidate is a finding whose evidence code has checked.
type candidate struct {
	text     string
	evidence []journal.Citation
	quotes   []string
	replaces int64
	settled  bool // it has been saved, or has become a question
}

func (s *study) run(ctx context.Context, messages []journal.Entry) (err error) {
	if s.rules, err = s.Rules(); err != nil {
		return err
	}
	room := s.source.Room(ctx)
	s.messages, s.messageList = listMessages(messages, min(maxMessageBytes, room*2/3))
	s.report.Messages = len(s.messages)
	if err := s.gatherKnown(ctx, min(maxKnownBytes, room/3)); err != nil {
		return err
	}
	for _, pass := range []func(context.Context) error{s.findMissing, s.findConflicts, s.keep} {
		if err := pass(ctx); err != nil {
			return err
		}
	}
	return nil
}

// ask wants a list under name, of objects with these properties.
func ask[T any](ctx context.Context, s *study, system, name, properties, required, material string) ([]T, error) {
	var answer map[string][]T
	receipt, err := s.source.Ask(ctx, opinion.Question{
		Purpose: journal.PurposeUserModel, System: system, Material: section("known", s.knownList) + material,
		Schema: fmt.Sprintf(`{"type":"object","properties":{%q:{"type":"array","items":{"type":"object","properties":{%s},"required":[%s]}}},"required":[%[1]q],"additionalProperties":false}`,
			name, properties, required),
	}, &answer)
	s.report.Tokens += receipt.Usage.Input + receipt.Usage.Output
	return answer[name][:min(len(answer[name]), maxFindings)], err
}

func (s *study) findMissing(ctx context.Context) error {
	found, err := ask[struct {
		Text     string
		Evidence []quotation
	}](ctx, s, missingPrompt, "missing", `"text":{"type":"string"},`+evidenceSchema, `"text","evidence"`, section("messages", s.messageList))
	for _, finding := range found {
		if c, ok := s.check(finding.Text, finding.Evidence); ok {
			s.candidates = append(s.candidates, c)
		}
	}
	return err
}

func (s *study) check(finding string, evidence []quotation) (candidate, bool) {
	c := candidate{text: text.Line(finding, fact.MaxBytes)}
	c.evidence, c.quotes = s.verify(evidence)
	err := s.Notes.Facts.Check(c.text)
	switch {
	case len(c.evidence) == 0:
		err = errNoEvidence
	case len(c.text) > maxFindingBytes:
		err = errors.New("it is longer than a sentence")
	}
	if err != nil {
		s.drop(c, err)
	}
	return c, err == nil
}

func (s *study) drop(c candidate, why error) {
	s.report.Dropped = append(s.report.Dropped, fmt.Sprintf("%q: %v", text.Line(c.text, 100), why))
}

func (s *study) findConflicts(ctx context.Context) error {
	if len(s.known) == 0 {
		return nil
	}
	found, err := ask[struct {
		With, Observed string
		Candidate      int
		Evidence       []quotation
	}](ctx, s, conflictsPrompt, "conflicts", `"with":{"type":"string"},"observed":{"type":"string"},"candidate":{"type":"integer"},`+evidenceSchema,
		`"with","observed","evidence"`, section("messages", s.messageList)+s.candidateList())
	for _, conflict := range found {
		against, known := s.labelled(conflict.With)
		c, sound := s.check(conflict.Observed, conflict.Evidence)
		if !known {
			s.drop(c, fmt.Errorf("nothing is labelled %q", text.Line(conflict.With, 20)))
			continue
		}
		// An opinion can hold a candidate back, even one with no evidence of its own.
		if same := s.numbered(conflict.Candidate); same != nil && (sound || against.isUsersOwn()) {
			same.settled = true
		}
		switch {
		case !sound:
		case against.isUsersOwn():
			err = errors.Join(err, s.question(against, c))
		default:
			c.replaces = against.fact.ID
			s.candidates = append(s.candidates, c)
		}
	}
	return err
}

// numbered returns nil for a candidate that is settled, or that there never was.
func (s *study) numbered(number int) *candidate {
	if number < 1 || number > len(s.candidates) || s.candidates[number-1].settled {
		return nil
	}
	return &s.candidates[number-1]
}

func (s *study) candidateList() string {
	var lines strings.Builder
	for i, c := range s.candidates {
		if !c.settled {
			fmt.Fprintf(&lines, "%d. %s Evidence: %q\n", i+1, c.text, c.quotes[:min(len(c.quotes), 2)])
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return section("candidates", lines.String())
}

func (s *study) keep(ctx context.Context) error {
	if s.candidateList() == "" {
		return nil
	}
	kept, err := ask[struct {
		Candidate int
		Replaces  string
	}](ctx, s, keepPrompt, "keep", `"candidate":{"type":"integer"},"replaces":{"type":"string"}`, `"candidate"`, s.candidateList())
	for _, choice := range kept {
		c := s.numbered(choice.Candidate)
		if c == nil {
			continue
		}
		c.settled = true
		switch old, replaces := s.labelled(choice.Replaces); {
		case replaces && old.isUsersOwn():
			err = errors.Join(err, s.question(old, *c))
			continue
		case replaces:
			c.replaces = old.fact.ID
		}
		err = errors.Join(err, s.save(*c))
	}
	return err
}

func (s *study) save(c candidate) error {
	if err := s.rules.Reworded(c.text); err != nil {
		s.drop(c, err)
		return nil
	}
	added, err := s.Notes.Facts.Add(fact.Draft{Text: c.text, Replaces: c.replaces, Source: journal.FactSource{Kind: fact.FromUserModel, Evidence: c.evidence}})
	switch stated, spared := errors.AsType[*fact.StatedError](err); {
	case spared:
		return s.question(item{text: stated.Fact.Text, fact: stated.Fact}, c)
	case errors.Is(err, fact.ErrInvalid), errors.Is(err, fact.ErrUnknown): // the user erased something meanwhile
		s.drop(c, err)
		return nil
	case err == nil && !added.Known:
		s.report.Saved = append(s.report.Saved, added)
	}
	return err
}
