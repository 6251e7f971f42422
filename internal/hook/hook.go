// Package hook runs the user's commands around calls and at the end of a turn.
// A hook gets JSON on its standard input, so no model's text is ever part of its command.
package hook

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Event is when a hook runs.
type Event string

// The events.
const (
	Before   Event = "pre_tool_call"
	After    Event = "post_tool_call"
	OnAnswer Event = "pre_verify" // the model wants to stop
	AtEnd    Event = "turn_end"   // however the turn ended
)

// maxSaid is the most of a hook's words that is passed on, in bytes.
const maxSaid = 2000

// Hook is a configured hook, ready to be matched.
type Hook struct {
	config.Hook
	When Event `json:"-"`

	claude  bool // its event is spelled as in Claude Code, so it expects that program's names
	matcher *regexp.Regexp
}

// Compile readies the hooks. One that lacks its event or its command could be
// meant as a guard, so it becomes one that breaks.
func Compile(configured []config.Hook) []Hook {
	hooks := make([]Hook, len(configured))
	for i, c := range configured {
		h := Hook{Hook: c, When: Event(c.Event)}
		switch c.Event {
		case "":
			h.When = Before
		case "PreToolUse":
			h.When, h.claude = Before, true
		case "PostToolUse":
			h.When, h.claude = After, true
		case "Stop":
			h.When = OnAnswer
		case "on_session_end":
			h.When = AtEnd
		}
		if c.Matcher != "" {
			h.matcher, _ = regexp.Compile("^(?:" + c.Matcher + ")$") // only "*" fails here, and nil matches all
		}
		hooks[i] = h
	}
	return hooks
}

// Matches reports whether the hook is for a tool, under its own name or Claude Code's.
func (h Hook) Matches(name string) bool {
	return h.matcher == nil || slices.ContainsFunc([]string{name, claudeName(name)}, h.matcher.MatchString)
}

// Incomplete says which setting the hook lacks, or is nil.
func (h Hook) Incomplete() error {
	switch {
	case h.Event == "":
		return fmt.Errorf("hooks.%s.event is not set", h.Name)
	case h.Command == "":
		return fmt.Errorf("hooks.%s.command is not set", h.Name)
	}
	return nil
}

// Place is where hooks run.
type Place interface {
	Run(ctx context.Context, when Event, command sandbox.Command) (sandbox.Outcome, error)

	// Close stops what they left running. The place can be used again.
	Close()
}

// Secrets hides secrets, in text and in JSON.
type Secrets interface {
	Text(string) string
	JSON(data []byte, except ...string) []byte
}

// Runner is a conversation's hooks, as its guard, inspector, reviewer and finisher.
type Runner struct {
	Hooks   []Hook
	Place   Place
	Secrets Secrets

	Conversation, Parent, Folder string

	// What hooks said before a call waits here for its result.
	notes map[string][]tool.Note
	halt  *tool.Diagnostic
}

// run returns what a hook said, masked, or how it broke.
func (r *Runner) run(ctx context.Context, h Hook, in input) (Said, error) {
	if err := h.Incomplete(); err != nil {
		return Said{}, err
	}
	in.Event, in.Session, in.Parent, in.Cwd = h.Event, r.Conversation, r.Parent, r.Folder
	stdin, err := encode(in)
	if err != nil {
		return Said{}, err
	}
	timeout := time.Duration(h.Timeout) * time.Second
	outcome, err := r.Place.Run(ctx, h.When, sandbox.Command{Line: h.Command, Stdin: string(r.Secrets.JSON(stdin)) + "\n", Timeout: timeout, Isolated: true})
	var said Said
	switch {
	case err != nil:
	case outcome.TimedOut:
		err = fmt.Errorf("it did not end within %v", timeout)
	case h.When == Before && outcome.ExitCode == 0 && len(outcome.Stdout) >= sandbox.MaxStdout:
		err = errors.New("it printed 1 MiB or more, so its answer may be lost")
	default:
		said, err = read(outcome)
	}
	if err != nil {
		return Said{}, errors.New(r.tidy(err.Error()))
	}
	said.Reason, said.Context, said.ForUser = r.tidy(said.Reason), r.tidy(said.Context), r.tidy(said.ForUser)
	return said, nil
}

// tidy masks first, since a secret that is cut in two is no longer recognised.
func (r *Runner) tidy(words string) string { return text.Clip(r.Secrets.Text(words), maxSaid) }
