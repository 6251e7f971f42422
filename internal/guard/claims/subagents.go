package claims

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// delegated reads what subagents really did.
type delegated struct {
	conversation *agent.Conversation
	apart        []timedStep // of those that had a work tree of their own
	err          error
}

// withSubagents puts the subagents' own steps in place of each call that started some, since a report is no evidence.
// Work in another tree goes first: it says nothing of what was changed or run here.
func withSubagents(conversation *agent.Conversation, record Record) (Record, error) {
	d := &delegated{conversation: conversation}
	record.Earlier, record.Steps = d.openAll(record.Earlier), d.openAll(record.Steps)
	record.Earlier = append(untimed(d.apart), record.Earlier...)
	return record, d.err
}

func (d *delegated) openAll(steps []tool.Step) (all []tool.Step) {
	for _, step := range steps {
		all = append(all, untimed(d.open(timedStep{Step: step}))...)
	}
	return all
}

func (d *delegated) open(step timedStep) (steps []timedStep) {
	if len(step.Result.Subagents) == 0 {
		return []timedStep{step}
	}
	for _, subagent := range step.Result.Subagents {
		entries, err := d.conversation.EntriesOf(subagent.Conversation)
		d.err = cmp.Or(d.err, err)
		for _, own := range recordedSteps(entries, subagent.Folder) {
			if opened := d.open(own); subagent.Apart {
				d.apart = append(d.apart, opened...)
			} else {
				steps = append(steps, opened...)
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b timedStep) int { return cmp.Compare(a.at, b.at) })
	return steps
}

// subagentsClaims returns what the turn's subagents claimed without support, unless record bears it out by now.
func subagentsClaims(turn *agent.Turn, record Record) (open []string, err error) {
	for _, step := range turn.Steps() {
		for _, subagent := range step.Result.Subagents {
			entries, failure := turn.Conversation().EntriesOf(subagent.Conversation)
			err = cmp.Or(err, failure)
			answer, unverified := lastWord(entries)
			for _, claim := range unverified {
				// One that is not in its own answer came from a subagent of its own, and is passed on as it is.
				if subagent.Apart || !mentions(Unsupported(answer, Record{Folder: record.Folder}), claim) || mentions(Unsupported(answer, record), claim) {
					open = append(open, fmt.Sprintf("%s (subagent %s)", claim, subagent.Name))
				}
			}
		}
	}
	return open, err
}

func mentions(claims []Claim, described string) bool {
	return slices.ContainsFunc(claims, func(c Claim) bool { return c.quotedIn(described) })
}

func lastWord(entries []journal.Entry) (answer string, unverified []string) {
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Reply:
			answer = body.Message.Text
		case *journal.TurnEnd:
			unverified = body.Unverified
		}
	}
	return answer, unverified
}
