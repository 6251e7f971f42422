// Package opinion asks a model a question in a fresh context and returns a
// structured answer. An opinion can hold work back; it is never evidence.
package opinion

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/schema"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	maxTime        = 5 * time.Minute
	stepsToAnswer  = 3 // an empty reply, an answer and its repair
	maxQuotedBytes = 40_000
)

// Source is a model to ask, and the journal that records the asking.
type Source struct {
	Store *journal.Store
	Model llm.Model
}

// Question is what to ask.
type Question struct {
	Purpose  journal.Purpose
	System   string
	Schema   string // of the answer
	Material string

	Tools     []*tool.Tool
	ToolSteps int // steps that it may spend on them
}

// Receipt says where an asking is recorded and what it cost, whether or not it succeeded.
type Receipt struct {
	Conversation string
	Usage        llm.Usage
}

// Room is how many bytes of quotation a question may hold.
func (s Source) Room(ctx context.Context) int {
	if window := s.Model.Info(ctx).ContextWindow; window > 0 {
		return min(window, maxQuotedBytes)
	}
	return maxQuotedBytes / 4
}

// Ask runs the ordinary loop on a question and decodes its answer into the
// value that answer points to. Within a turn, that turn pays for it.
func (s Source) Ask(ctx context.Context, q Question, answer any) (Receipt, error) {
	shape, err := schema.Compile(q.Schema)
	if err != nil {
		return Receipt{}, err
	}
	record, notify := journal.NewConversation(q.Purpose, "", ""), func(string) {}
	if parent := agent.TurnOf(ctx); parent != nil {
		record.Parent, record.Folder, notify = parent.Conversation().ID, parent.Conversation().Folder, parent.NotifyOnce
	}
	asked := agent.Agent{
		Model:     s.Model,
		Door:      &tool.Door{Tools: tool.NewSet(q.Tools, nil)},
		Limits:    agent.Limits{Steps: q.ToolSteps + stepsToAnswer, Time: maxTime},
		System:    func(context.Context) (string, error) { return q.System, nil },
		Briefers:  []agent.Briefer{shape},
		Reviewers: []agent.Reviewer{shape},
	}
	turn := asked.Run(ctx, agent.Open(s.Store, record), journal.Request{Text: q.Material}, func(event agent.Event) {
		if event.Entry == nil {
			return
		}
		if notice, ok := event.Entry.Body.(*journal.Notice); ok {
			notify(string(q.Purpose) + ": " + notice.Text)
		}
	})
	receipt := Receipt{record.ID, turn.End.Usage}
	switch {
	case ctx.Err() != nil:
		return receipt, context.Cause(ctx)
	case turn.Err != nil:
		return receipt, turn.Err
	case turn.End.Diagnostic != nil:
		return receipt, errors.New(turn.End.Diagnostic.Reason)
	}
	return receipt, json.Unmarshal([]byte(turn.Answer), answer)
}
