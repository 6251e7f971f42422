package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// Rule records the user's decision on a skill, and returns what follows from it.
func (a *App) Rule(ctx context.Context, s skill.Skill, verdict journal.Verdict) (news []string, err error) {
	if verdict.Check != "" {
		if err := goal.Validate(journal.Goal{Checks: []string{verdict.Check}}); err != nil {
			return nil, Usagef("", "%v", err)
		}
	}
	if err := a.Ledger().Rule(s, verdict); err != nil {
		return nil, err
	}
	return a.Ledger().Settle(ctx, s)
}

// Rate records /good or /bad for the skills that a conversation's latest turn used, and returns what to tell the user.
func (a *App) Rate(ctx context.Context, conversation *journal.Conversation, good bool) (news []string, err error) {
	return a.RateTurn(ctx, conversation, 0, good)
}

// RateTurn is Rate for the turn whose request has a number, or with 0 the latest.
func (a *App) RateTurn(ctx context.Context, conversation *journal.Conversation, turn int64, good bool) (news []string, err error) {
	entries, err := a.Store.Entries(conversation.ID, 0)
	if err != nil {
		return nil, err
	}
	entries = journal.Live(entries)
	var uses []*journal.SkillUse
	for i, entry := range slices.Backward(entries) {
		if _, ok := entry.Body.(*journal.Request); ok && (turn == 0 || turn == entry.Seq) {
			uses = evidence.Uses(entries[i:])
			break
		} else if ok {
			entries = entries[:i]
		}
	}
	if len(uses) == 0 {
		return []string{map[bool]string{true: "The last", false: "That"}[turn == 0] + " turn followed no one skill, so there is nothing to count that for."}, nil
	}
	book, result := a.Ledger(), map[bool]string{true: "pass", false: "fail"}[good]
	for _, use := range uses {
		if _, err := a.Store.Append(conversation, &journal.Outcome{SkillRef: use.SkillRef, Turn: use.Turn, Pass: good, Origin: journal.OriginVerdict, Model: book.Model}); err != nil {
			return news, err
		}
		news = append(news, fmt.Sprintf("Recorded a %s for the skill %s.", result, use.Name))
		if s, err := a.Library.Get(ctx, use.ID); err == nil {
			more, err := book.Settle(ctx, s)
			if news = append(news, more...); err != nil {
				return news, err
			}
		}
	}
	return news, nil
}

// LiveVersion finds a skill, and the version that a ruling on it would be about.
func (a *App) LiveVersion(ctx context.Context, name string) (skill.Skill, string, error) {
	s, err := a.Skill(ctx, name)
	if err != nil {
		return s, "", err
	}
	record, err := a.Ledger().Open(s)
	return s, record.Version, err
}

// LearnRequest is the message that asks for a skill to be written, by default from the conversation so far.
func LearnRequest(what string) string {
	return "Write a reusable skill, with skill_manage, from this: " + cmp.Or(what, "what we did in this conversation")
}

// SkillCommand returns the skill that a message such as "/deploy to staging" asks for, or "".
// It is a mistake to ask by a name that several share.
func (a *App) SkillCommand(ctx context.Context, message string) (string, error) {
	words := strings.Fields(message)
	if len(words) == 0 || !strings.HasPrefix(words[0], "/") {
		return "", nil
	}
	name := words[0][1:]
	s, err := a.Library.Get(ctx, name)
	switch isPath := strings.Contains(name, "/") && s.ID != name; { // a path is not a name with odd punctuation
	case errors.Is(err, skill.ErrAmbiguous) && !isPath:
		return "", fmt.Errorf("%w, with a / before it", err)
	case isPath:
		return "", nil
	}
	return s.ID, nil
}

// attachSkills puts the skills that the user asked for into a request, whatever their tier.
func (s *Session) attachSkills(ctx context.Context, request *journal.Request, names []string) error {
	if s.user.Guest {
		return nil
	}
	if id, err := s.app.SkillCommand(ctx, request.Text); err != nil {
		return err
	} else if id != "" {
		names = append(slices.Clip(names), id)
	}
	for _, name := range names {
		found, err := s.app.Skill(ctx, name)
		if err != nil {
			return err
		}
		book := s.app.Ledger()
		record, err := book.Open(found)
		if err != nil {
			return err
		}
		limit := tool.DefaultOutputLimit
		if window := s.Model(ctx).ContextWindow; window > 0 {
			limit = min(limit, window/len(names))
		}
		attached, use := skills.Attach(record, s.ID(), book.Now(), limit)
		use.Warnings = append(skills.Warnings(record), skills.UnsetVariables(found)...)
		request.Context = strings.TrimLeft(request.Context+"\n", "\n") + "The user asks you to use this skill.\n" + attached
		request.Skills = append(request.Skills, use)
	}
	return nil
}
