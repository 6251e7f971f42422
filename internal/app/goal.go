package app

import (
	"context"
	"io"
	"os"

	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/guard/schema"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// Goal is the goal in force.
func (s *Session) Goal() (journal.Goal, error) {
	err := s.conversation.Refresh()
	return s.goal.Goal(), err
}

// SetGoal sets what the conversation works towards until it is met. An empty goal clears it.
func (s *Session) SetGoal(ctx context.Context, g journal.Goal) error {
	if err := ValidateGoal(g); err != nil {
		return err
	}
	if err := s.capture(g.Describe(), func(string) {}); err != nil {
		return err
	}
	return s.conversation.Note(ctx, func() (journal.Body, error) { return &g, nil })
}

// ValidateGoal returns why a goal cannot be set, or nil.
func ValidateGoal(g journal.Goal) error {
	if err := goal.Validate(g); err != nil {
		return Usagef("A check is a shell command that exits 0 once the work is done.", "%v", err)
	}
	return nil
}

// Schema is the shape that an answer must have.
type Schema = schema.Schema

// ReadSchema reads a JSON Schema from a file.
func ReadSchema(path string) (*Schema, error) {
	const advice = "Give a file that holds a JSON Schema of draft 2020-12 or 07."
	file, err := os.Open(path)
	if err != nil {
		return nil, Usagef(advice, "cannot read the schema: %v", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, 4*schema.MaxBytes))
	if err != nil {
		return nil, Usagef(advice, "cannot read the schema: %v", err)
	}
	compiled, err := schema.Compile(text.Decode(data))
	if err != nil {
		return nil, Usagef(advice, "the schema in %s cannot be used: %v", path, err)
	}
	return compiled, nil
}
