package found

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// A follow-up such as "yes, do that" is kept with some of what the user said before it.
const (
	earlierMessages = 5
	earlierBytes    = 2_000
)

// caseOf returns the case of a turn that ended in a pass, or nil. The user's checks are preferred to a found one.
func caseOf(t *turn, checks []journal.SideCheck) *journal.Case {
	first := slices.IndexFunc(checks, passed)
	failed := slices.ContainsFunc(checks, func(c journal.SideCheck) bool {
		return c.Verdict == journal.CheckFail && c.Origin != journal.OriginAgent
	})
	if first < 0 || failed {
		return nil
	}
	check, start := checks[first].Command, t.start
	var said []string
	var goal journal.Goal
	for i, entry := range t.earlier {
		switch body := entry.Body.(type) {
		case *journal.Request:
			said = append(said, text.Indent(text.Clip(words(body), earlierBytes), "  "))
		case *journal.Goal:
			goal = *body
		case *journal.Check: // a goal's check may have been red since an earlier turn
			if body.Verdict == "" && body.Command == check && checks[first].Origin == journal.OriginUser {
				start, _ = trees(slices.Concat(t.earlier[i:], t.Entries))
			}
		}
	}
	if start == "" {
		return nil
	}

	task := words(t.request)
	if len(said) > 0 {
		task = "Earlier, the user said:\n" + strings.Join(said[max(0, len(said)-earlierMessages):], "\n") + "\n\n" + task
	}
	if checks[first].Origin == journal.OriginUser && slices.Contains(goal.Checks, check) {
		task += "\n\n" + goal.Describe()
		if len(goal.Checks) > 1 {
			check = "(" + strings.Join(goal.Checks, "\n) && (") + "\n)"
		}
	} else if len(said) > 0 {
		task += "\n\n" + (&journal.Goal{Checks: []string{check}}).Describe()
	}

	kept := &journal.Case{
		Title: text.Line(words(t.request), 72), Task: Relocate(task, t.Folder, "."), Check: Relocate(check, t.Folder, "."),
		From: t.conversation.ID, Folder: t.Folder, Start: journal.Snapshot{Tree: start}, End: journal.Snapshot{Tree: t.end, AtEnd: true},
	}
	for _, use := range evidence.Uses(t.Entries) {
		kept.Skills = append(kept.Skills, use.ID)
	}
	for _, entry := range t.Entries {
		if reply, ok := entry.Body.(*journal.Reply); ok {
			kept.Tokens += reply.Usage.Input + reply.Usage.Output
		}
	}
	return kept
}

// words is a request less the slash command that loaded a skill, which the side without it could not follow.
func words(request *journal.Request) string {
	whole := strings.TrimSpace(request.Whole())
	if command, rest, ok := strings.Cut(whole, " "); ok && len(request.Skills) > 0 && strings.HasPrefix(command, "/") {
		return strings.TrimSpace(rest)
	}
	return whole
}
