package learn

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// testimony is the record, as far as it can bear a lesson out.
type testimony struct {
	entries []journal.Entry
	runs    []evidence.Run
	steps   []step // every result but a skill tool's, in order
}

// step is a call of any tool with its result. Command is empty unless it ran a shell line.
type step struct {
	evidence.Run
	call tool.Call
}

// request is what the step asked for.
func (s step) request() string { return cmp.Or(s.Command, string(s.call.Args)) }

// stumbled reports whether it failed in a way that can be learned from.
func (s step) stumbled() bool {
	return !s.Worked() && !s.Transient() && (s.Result.Status == tool.StatusFailed || s.Result.Class != "")
}

func newTestimony(entries []journal.Entry) testimony {
	t, calls := testimony{entries: entries, runs: evidence.Runs(entries)}, map[string]tool.Call{}
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Call:
			calls[body.ID] = body.Call
		case *journal.Result:
			if call := calls[body.CallID]; body.Skill == nil {
				t.steps = append(t.steps, step{evidence.Run{Entry: entry.Seq, Command: evidence.CommandOf(call), Result: body.Result}, call})
			}
		}
	}
	return t
}

// resolve checks citations. That of a call stands for its result.
func (t testimony) resolve(cites []int64) ([]int64, error) {
	var resolved []int64
	for _, seq := range cites {
		at := slices.IndexFunc(t.entries, func(e journal.Entry) bool { return e.Seq == seq })
		if at < 0 {
			return nil, fmt.Errorf("the record has no entry #%d; cite the numbers of results that it shows", seq)
		}
		switch body := t.entries[at].Body.(type) {
		case *journal.Call:
			if next := slices.IndexFunc(t.entries[at:], func(e journal.Entry) bool {
				result, ok := e.Body.(*journal.Result)
				return ok && result.CallID == body.ID
			}); next >= 0 {
				resolved = append(resolved, t.entries[at+next].Seq)
			}
		case *journal.Result, *journal.Request, *journal.Check, *journal.SideCheck, *journal.LineRun:
			resolved = append(resolved, seq)
		default:
			return nil, fmt.Errorf("entry #%d is not a result, a check or the user's words, so it shows nothing", seq)
		}
	}
	return resolved, nil
}

// infer finds the entries that a lesson speaks of, for a model that cited none.
func (t testimony) infer(lesson skills.Lesson) (cites []int64) {
	for _, runs := range t.following(lesson.Text) {
		for _, run := range runs {
			if !run.Transient() {
				cites = append(cites, run.Entry)
			}
		}
	}
	for _, run := range t.runs {
		if !run.Transient() && strings.Contains(lesson.Text, strings.TrimSpace(run.Command)) {
			cites = append(cites, run.Entry)
		}
	}
	for _, entry := range t.entries {
		switch body := entry.Body.(type) {
		case *journal.Result:
			if slices.ContainsFunc(body.Paths, func(path string) bool { return strings.Contains(lesson.Text, filepath.Base(path)) }) && body.Skill == nil {
				cites = append(cites, entry.Seq)
			}
		case *journal.LineRun:
			if body.Fault != "" && body.ID == lesson.Changes {
				cites = append(cites, entry.Seq)
			}
		}
		if t.isCorrection(entry) {
			cites = append(cites, entry.Seq)
		}
	}
	// Advice in words alone rests on the work as a whole.
	if len(cites) == 0 && len(commandsIn(lesson.Text)) == 0 {
		for _, s := range t.steps {
			if s.Worked() {
				cites = append(cites, s.Entry)
			}
		}
	}
	return cites
}

func (t testimony) isCorrection(entry journal.Entry) bool {
	request, ok := entry.Body.(*journal.Request)
	answered := func(e journal.Entry) bool { _, ended := e.Body.(*journal.TurnEnd); return ended && e.Seq < entry.Seq }
	return ok && Corrects(request.Text) && slices.ContainsFunc(t.entries, answered)
}
