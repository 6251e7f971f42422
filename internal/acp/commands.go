package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
)

// command is a slash command. run may return a message to send to the model.
type command struct {
	name, hint, help string
	run              func(ctx context.Context, arg string) (message string, err error)
}

func (s *session) commands() []command {
	return []command{
		{"goal", "TEXT, or clear", "Work until a goal is met; alone, show it", s.goal},
		{"check", "COMMAND", "Add a command that must exit 0 before the work is done", s.check},
		{"diff", "", "Show what the last turn did to the files", s.diff},
		{"undo", "", "Take back the last turn: its files and its messages", s.undo},
		{"compress", "TOPIC", "Summarise the conversation so far, to make room", s.compress},
		{"learn", "WHAT", "Have a skill written; alone, from this conversation", func(_ context.Context, what string) (string, error) { return app.LearnRequest(what), nil }},
		{"good", "", "Count the last turn for the skill that it used", func(ctx context.Context, _ string) (string, error) { return "", s.rate(ctx, true) }},
		{"bad", "", "Count the last turn against the skill that it used", func(ctx context.Context, _ string) (string, error) { return "", s.rate(ctx, false) }},
	}
}

// command runs words if they are a command. A skill's name is left to the turn, and so is a path.
func (s *session) command(ctx context.Context, words string) (message string, isCommand bool, err error) {
	word := strings.Fields(words)[0]
	name, slashed := strings.CutPrefix(word, "/")
	if !slashed || name == "" || strings.ContainsAny(name, "/.") {
		return "", false, nil
	}
	var names []string
	for _, c := range s.commands() {
		if names = append(names, "/"+c.name); c.name == name {
			message, err = c.run(ctx, strings.TrimSpace(words[len(word):]))
			return message, true, err
		}
	}
	if id, err := s.App.SkillCommand(ctx, words); id != "" || err != nil {
		return "", false, err
	}
	return "", true, app.Usagef("The commands are "+strings.Join(names, ", ")+", and each skill's name.", "there is no command %s", text.Line(word, 60))
}

func (s *session) offerCommands(ctx context.Context) {
	var offered []sdk.AvailableCommand
	offer := func(name, hint, help string) {
		c := sdk.AvailableCommand{Name: name, Description: help}
		if hint != "" {
			c.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
		}
		offered = append(offered, c)
	}
	own := s.commands()
	for _, c := range own {
		offer(c.name, c.hint, c.help)
	}
	skills, err := s.Skills(ctx)
	if err != nil && ctx.Err() == nil {
		s.view.notice("The skills could not be listed: " + err.Error())
	}
	for _, skill := range skills {
		name := strings.Join(strings.Fields(skill.Record.Skill.Ref), "-")
		if skill.Tier != trust.Quarantined && !slices.ContainsFunc(own, func(c command) bool { return c.name == name }) {
			offer(name, "TASK", fmt.Sprintf("Skill (%s): %s", skill.Tier, text.Line(skill.Description, 120)))
		}
	}
	s.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
}

func (s *session) say(words string) {
	s.send(sdk.UpdateAgentMessageText(fenced(s.App.MaskForEditor(words))))
}

func (s *session) goal(ctx context.Context, arg string) (string, error) {
	goal, err := s.Goal()
	switch {
	case err != nil:
		return "", err
	case arg == "":
		s.say(goal.Describe())
		return "", nil
	case strings.EqualFold(arg, "clear"):
		if err = s.SetGoal(ctx, journal.Goal{}, ""); err == nil {
			s.view.notice("The goal and its checks are cleared.")
		}
		return "", err
	}
	goal.Text = arg
	return arg, s.SetGoal(ctx, goal, "")
}

func (s *session) check(ctx context.Context, line string) (string, error) {
	goal, err := s.AddCheck(ctx, line)
	if err == nil {
		s.say(goal.Describe())
	}
	return "", err
}

func (s *session) diff(ctx context.Context, _ string) (string, error) {
	changed, err := s.App.Diff(ctx, s.Conversation())
	if err == nil {
		s.say(cmp.Or(changed.Diff, "The last turn changed no file."))
	}
	return "", err
}

func (s *session) undo(ctx context.Context, arg string) (string, error) {
	if arg != "" && arg != "--force" {
		return "", app.Usagef("It goes back one turn at a time.", "use /undo or /undo --force")
	}
	undone, err := s.App.Undo(ctx, s.Conversation(), arg != "")
	if err == nil {
		s.say(undone.Describe())
	}
	return "", err
}

func (s *session) compress(ctx context.Context, topic string) (string, error) {
	compressed, err := s.Compress(ctx, topic, s.view.show)
	if err == nil {
		s.view.notice(fmt.Sprintf("The context went from about %d to %d tokens.", compressed.Before, compressed.After))
	}
	return "", err
}

func (s *session) rate(ctx context.Context, good bool) error {
	news, err := s.App.Rate(ctx, s.Conversation(), good)
	for _, item := range news {
		s.view.notice("✦ " + item)
	}
	return err
}
