package claims

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// checkStep names the steps that stand for a check that Assay ran.
const checkStep = "check"

// stepOf lets a check vouch for what its command shows, and for no more.
func stepOf(check journal.Check, folder string) tool.Step {
	step := tool.Step{Call: tool.Call{Name: checkStep, Effects: tool.Effects{Command: check.Command, Dir: folder}}, Result: tool.OK(check.Output)}
	if !check.Green {
		step.Result.Status = tool.StatusFailed
	}
	return step
}

// timedStep is a step with the entry at which it counts: a command sees the files as they were when it began,
// and a file is changed once its tool has ended.
type timedStep struct {
	tool.Step
	at int64
}

func untimed(timed []timedStep) (steps []tool.Step) {
	for _, step := range timed {
		steps = append(steps, step.Step)
	}
	return steps
}

// earlierSteps rebuilds the steps that came before the latest request.
func earlierSteps(entries []journal.Entry, folder string) []tool.Step {
	for i, entry := range slices.Backward(entries) {
		if _, ok := entry.Body.(*journal.Request); ok {
			return untimed(recordedSteps(entries[:i], folder))
		}
	}
	return nil
}

func recordedSteps(entries []journal.Entry, folder string) (steps []timedStep) {
	open := map[string]timedStep{} // a script's calls come between its own and its result
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Call:
			call := body.Call
			call.Effects = effectsOf(call, folder)
			open[call.ID] = timedStep{tool.Step{Call: call}, entry.Seq}
		case *journal.Result:
			step, begun := open[body.CallID]
			delete(open, body.CallID)
			if step.Result = body.Result; len(body.Paths) > 0 {
				step.at = entry.Seq
			}
			if begun {
				steps = append(steps, step)
			}
		case *journal.Check:
			if body.Verdict != journal.CheckAltered {
				steps = append(steps, timedStep{stepOf(*body, folder), entry.Seq})
			}
		}
	}
	return steps
}

// effectsOf recovers a shell call's effects, which the journal does not keep.
func effectsOf(call tool.Call, folder string) tool.Effects {
	if call.Name != "terminal" {
		return tool.Effects{}
	}
	var args struct {
		Command, Workdir string
		Background       json.RawMessage // the door accepts "true" as well
	}
	_ = json.Unmarshal(call.Args, &args) // a call with unreadable arguments did not run
	if !filepath.IsAbs(args.Workdir) {
		args.Workdir = ""
	}
	return tool.Effects{Command: args.Command, Dir: cmp.Or(args.Workdir, folder), Background: strings.Contains(string(args.Background), "true")}
}

// witnessed is the part of an entry that the model did not make up itself.
func witnessed(entry journal.Entry) string {
	switch body := entry.Body.(type) {
	case *journal.Prefix:
		return body.System
	case *journal.Request, *journal.Goal, *journal.Check:
		return entry.Text()
	case *journal.Result:
		if body.Status == tool.StatusOK && len(body.Subagents) == 0 {
			return body.Text + "\n" + strings.Join(body.Paths, "\n")
		}
	}
	return ""
}
