// Package ralph has a model question each tool result before the agent builds on it.
package ralph

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

//go:embed prompt.md
var prompt string

const answerSchema = `{"type":"object","required":["expected","grounded","verify_first","serves_goal"],"properties":{
	"expected":{"type":"boolean"},"grounded":{"type":"boolean"},"verify_first":{"type":"boolean"},"serves_goal":{"type":"boolean"},"note":{"type":"string"}}}`

// recentEntries reaches back to the step before, whose reading by the agent is in question too.
const recentEntries = 6

// Loop is the inspector behind agent.ralph_loop. It must follow inspect.Marks.
type Loop struct {
	Source       opinion.Source
	OnlyDoubtful bool
	Goal         func() string // "" if there is none
}

type answer struct {
	Expected    bool   `json:"expected"`
	Grounded    bool   `json:"grounded"`
	VerifyFirst bool   `json:"verify_first"`
	ServesGoal  bool   `json:"serves_goal"`
	Note        string `json:"note"`
}

// Inspect implements tool.Inspector.
func (l Loop) Inspect(ctx context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	if result.Status == tool.StatusRefused || result.Halt != nil || l.OnlyDoubtful && !inspect.Doubtful(*result) {
		return
	}
	turn := agent.TurnOf(ctx)
	a, err := l.ask(ctx, turn, *result)
	if err != nil {
		if ctx.Err() == nil {
			turn.NotifyOnce("A result went on without the model's check (agent.ralph_loop): " + text.Line(err.Error(), 200))
		}
		return
	}
	if doubts := a.doubts(); doubts != "" {
		result.Notes = append(result.Notes, tool.Note{Kind: "second_look", TellUser: true, Text: strings.TrimSpace("A second look says " + doubts + ". " + text.Line(a.Note, 400))})
	}
}

func (l Loop) ask(ctx context.Context, turn *agent.Turn, result tool.Result) (a answer, err error) {
	entries, err := turn.Entries()
	if err != nil {
		return a, err
	}
	room := l.Source.Room(ctx) / 2
	_, err = l.Source.Ask(ctx, opinion.Question{
		Purpose: "inspection", System: prompt, Schema: answerSchema,
		Material: fmt.Sprintf("Request: %s\n%s\n\n%s\nThe result (%s):\n%s", text.Clip(turn.Request.Text, room/4), l.Goal(),
			journal.Quote(entries[max(len(entries)-recentEntries, 0):], room), result.Status, text.Indent(text.Clip(result.ForModel(), room), "  ")),
	}, &a)
	return a, err
}

func (a answer) doubts() string {
	var doubts []string
	for _, question := range []struct {
		wrong bool
		doubt string
	}{
		{!a.Expected, "this is not what was expected"},
		{!a.Grounded, "the reading so far is not grounded in the output"},
		{!a.ServesGoal, "this step does not serve the goal"},
		{a.VerifyFirst, "verify before going on"},
	} {
		if question.wrong {
			doubts = append(doubts, question.doubt)
		}
	}
	return strings.Join(doubts, "; ")
}
