package app

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/guard/grounding"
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
// task is the request that comes with it, if one does.
func (s *Session) SetGoal(ctx context.Context, g journal.Goal, task string) error {
	if err := ValidateGoal(g); err != nil {
		return err
	}
	for _, check := range g.Given {
		if err := s.findPrograms(ctx, check, g.Text+"\n"+task); err != nil {
			return err
		}
	}
	if err := s.capture(g.Describe(), func(string) {}); err != nil {
		return err
	}
	return s.conversation.Note(ctx, func() (journal.Body, error) { return &g, nil })
}

// AddCheck adds a check to the goal, and returns the goal.
func (s *Session) AddCheck(ctx context.Context, command string) (journal.Goal, error) {
	g, err := s.Goal()
	if err != nil {
		return g, err
	}
	if !slices.Contains(g.Checks, command) {
		g.Checks = append(slices.Clone(g.Checks), command)
	}
	g.Given = []string{command}
	return g, s.SetGoal(ctx, g, "")
}

// findPrograms refuses a check whose program is missing, unless the task names
// that program: installing it may be the work.
func (s *Session) findPrograms(ctx context.Context, check, task string) error {
	if s.helper.Remote() {
		return nil // the gate sees only this machine
	}
	name, reason := grounding.Gate{LookupEnv: s.helper.LookupEnv}.MissingProgram(ctx, check, s.helper.Workspace())
	if name == "" || goal.Mentions(task, name) {
		return nil
	}
	return Usagef("Correct the check. If installing that program is part of the work, name it in the task or the goal.", "the check `%s` cannot run: %s", check, reason)
}

func refusedCheck(err error) bool {
	_, refused := errors.AsType[*goal.UnrunnableError](err)
	return refused
}

// ValidateGoal returns why a goal cannot be set, or nil.
func ValidateGoal(g journal.Goal) error {
	if err := goal.Validate(g); err != nil {
		return Usagef("A goal says what must become true. A check is a shell command that exits 0 once the work is done.", "%v", err)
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
