package app

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/found"
	"github.com/assay-agent/assay/internal/tool"
)

// agentsWords stands where the user's words would, ahead of a task that a model wrote.
const agentsWords = "Do this task, which an agent wrote."

// marker is what notes the checks that the session's turns come across.
func (s *Session) marker() *found.Marker {
	for _, finisher := range s.agent.Finishers {
		if marker, ok := finisher.(*found.Marker); ok {
			return marker
		}
	}
	return &found.Marker{}
}

// role tells a worker or a subagent what part it plays: with its request, and again after each compaction.
type role struct {
	said string
	goal string // of the agent above, who is held to it
}

func (r *role) Brief(context.Context, *agent.Turn) (string, error) { return r.Standing(), nil }
func (*role) Apply(journal.Entry)                                  {}
func (*role) Reset()                                               {}
func (r *role) Standing() string                                   { return strings.TrimSpace(r.said + "\n" + r.wholeGoal()) }

func (r *role) wholeGoal() string {
	if r.goal == "" {
		return ""
	}
	return "Your task is one part of the work towards this. Do nothing that goes against it, and leave a check's own files as they are.\n" + r.goal
}

// Inspect restates the goal as the work goes on.
func (r *role) Inspect(_ context.Context, earlier []tool.Step, _ tool.Call, result *tool.Result) {
	const every = 10 // calls
	if r.goal != "" && (len(earlier)+1)%every == 0 {
		result.Notes = append(result.Notes, tool.Note{Kind: "goal", Text: r.wholeGoal()})
	}
}
