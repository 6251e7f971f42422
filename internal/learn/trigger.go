package learn

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// realWork is the number of calls from which a turn may hold a procedure.
const realWork = 5

// Why a turn is reflected on.
const (
	ReasonCorrected = "the user corrected the agent"
	ReasonRecovered = "the agent recovered from a failure"
	ReasonWorked    = "the task took real work"
)

// correction matches the ways that people say "not like that". It only decides
// whether to look: a false match costs one model call.
var correction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*(no|nope|wrong|wait|stop|actually|not|nein|non|não|нет)([^\pL]|$)|` +
		`\b(that|this|it)(['’]?s| is| was) (not|wrong|incorrect)\b|\b(isn|wasn)['’]?t (right|correct|what)\b|` +
		`\b(didn|doesn)['’]?t work\b|\b(did|does) not work\b|\bstill (fails|failing|broken|wrong)\b|` +
		`\byou (should|shouldn|forgot|missed|broke|must)|\bi (said|told you|asked|meant)\b|` +
		`\binstead\b|\bnext time\b|\bfrom now on\b|\b(don['’]?t|do not|never|always) (use|run|do|edit|touch)\b|不对|错了|違う|違います`)
})

// Trigger marks a finished turn that deserves reflection. The steps of turns
// that were halted or cut short count towards the turn that finishes their work.
type Trigger struct {
	steps []tool.Step
}

// Apply implements agent.View.
func (t *Trigger) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Result:
		t.steps = append(t.steps, tool.Step{Result: tool.Result{Status: body.Status, Class: body.Class, Skill: body.Skill}})
	case *journal.TurnEnd:
		if body.Status == journal.StatusDone {
			t.Reset()
		}
	}
}

// Reset implements agent.View.
func (t *Trigger) Reset() { t.steps = nil }

// Standing implements agent.View.
func (*Trigger) Standing() string { return "" }

// Finish implements agent.Finisher.
func (t *Trigger) Finish(_ context.Context, turn *agent.Turn) error {
	if turn.End.Status == journal.StatusDone {
		turn.End.Reflect = worthReflecting(turn.Request.Text, turn.Conversation().TurnCount() > 1, t.steps)
	}
	return nil
}

func worthReflecting(request string, followsAnswer bool, steps []tool.Step) string {
	saved := func(step tool.Step) bool {
		return step.Result.Skill != nil && step.Result.Skill.Action != tool.SkillLoaded
	}
	if slices.ContainsFunc(steps, saved) {
		return "" // the lesson has been written down already
	}
	if followsAnswer && correction().MatchString(text.Head(request, 600)) {
		return ReasonCorrected
	}
	failed, succeeded := false, 0
	for _, step := range steps {
		switch result := step.Result; {
		case result.Status == tool.StatusOK && failed:
			return ReasonRecovered
		case result.Status == tool.StatusOK:
			succeeded++
		case result.Class != tool.ClassTransient:
			// A refusal has a class only if the call was certain to fail.
			failed = failed || result.Status == tool.StatusFailed || result.Class != ""
		}
	}
	if len(steps) >= realWork && succeeded > 0 {
		return ReasonWorked
	}
	return ""
}
