package hook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// NoteKind is the kind of the notes and nudges that hold a hook's words.
const NoteKind = "hook"

// maxSentBack is how often hooks may send the model back to work in one turn.
const maxSentBack = 3

const noReason = "no reason was given"

// Check implements tool.Guard. Its best answer is no objection, so it lifts no other guard.
func (r *Runner) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	var asks []tool.Decision
	for _, h := range r.showings(Before, call) {
		said, err := r.hear(ctx, h.Hook, h.in)
		if err != nil {
			return tool.Decision{}, fmt.Errorf("the hook %s broke: %w", h.Name, err)
		}
		if said.Context != "" {
			r.notes[call.ID] = append(r.notes[call.ID], h.note(said.Context))
		}
		switch {
		case said.Halts || said.Verdict == tool.Deny:
			if said.Halts {
				r.halt = h.halt(said)
			}
			return tool.Decision{Verdict: tool.Deny, Reason: fmt.Sprintf("The user's hook %s refuses it: %s", h.Name, cmp.Or(said.Reason, noReason))}, nil
		case said.Verdict == tool.Ask:
			asks = append(asks, tool.Decision{Reason: fmt.Sprintf("is held by the hook %s (%s)", h.Name, cmp.Or(said.Reason, noReason))})
		}
	}
	if len(asks) == 0 {
		return tool.Decision{}, nil
	}
	return tool.Decision{Verdict: tool.Ask, Reason: tool.Reasons(asks)}, nil
}

// Inspect implements tool.Inspector.
func (r *Runner) Inspect(ctx context.Context, _ []tool.Step, call tool.Call, result *tool.Result) {
	result.Notes, result.Halt = append(result.Notes, r.notes[call.ID]...), cmp.Or(result.Halt, r.halt)
	delete(r.notes, call.ID)
	if r.halt = nil; result.Status == tool.StatusRefused {
		return
	}
	for _, h := range r.showings(After, call) {
		said, err := r.hear(ctx, h.Hook, h.in.with(*result))
		switch {
		case err != nil && ctx.Err() == nil:
			result.Notes = append(result.Notes, tool.Note{Kind: NoteKind, Text: h.broke(err), TellUser: true})
		case said.Halts:
			result.Halt = cmp.Or(result.Halt, h.halt(said))
		case said.Verdict != tool.Allow:
			result.Notes = append(result.Notes, h.note(cmp.Or(said.Reason, "it objects, and "+noReason)))
		}
		if said.Context != "" {
			result.Notes = append(result.Notes, h.note(said.Context))
		}
	}
}

// Review implements agent.Reviewer.
func (r *Runner) Review(ctx context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	times := turn.Nudged(NoteKind)
	var objections []string
	for _, h := range r.of(OnAnswer) {
		said, err := r.hear(ctx, h, input{Answer: turn.Answer, SentBack: new(times > 0)})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			turn.Notify(h.broke(err))
		case said.Verdict == tool.Deny && !said.Halts:
			objections = append(objections, h.note(cmp.Or(said.Reason, "the work is not done")).Text)
		}
	}
	words := strings.Join(objections, "\n")
	switch {
	case words == "" || turn.End.Status != "":
	case times < maxSentBack:
		return &journal.Nudge{Reason: NoteKind, Text: words}, nil
	default:
		turn.End.Status = journal.StatusHalted
		turn.End.Diagnostic = &tool.Diagnostic{Reason: "The answer is still not accepted. " + words, Class: tool.ClassUnknown, Attempts: times + 1, Advice: advice}
	}
	return nil, nil
}

// Finish implements agent.Finisher. The turn has its status, and no hook changes that.
func (r *Runner) Finish(ctx context.Context, turn *agent.Turn) error {
	defer r.Place.Close()
	clear(r.notes)
	r.halt = nil
	for _, h := range r.of(AtEnd) {
		said, err := r.hear(ctx, h, ending(turn.End.Status, turn.Answer))
		if err != nil {
			turn.Notify(h.broke(err))
		} else if said.Verdict != tool.Allow {
			turn.Notify(h.note(cmp.Or(said.Reason, "it objects, and "+noReason)).Text)
		}
	}
	return nil
}

// Try runs a hook on a call that is not made, or on the end of a turn that never was.
func (r *Runner) Try(ctx context.Context, h Hook, call tool.Call) (Said, error) {
	defer r.Place.Close()
	var in input
	switch shown := h.about(call); {
	case h.When == OnAnswer:
		in = input{Answer: "Done.", SentBack: new(false)}
	case h.When == AtEnd:
		in = ending(journal.StatusDone, "Done.")
	case len(shown) == 0:
		return Said{}, fmt.Errorf("its matcher does not match %s", call.Name)
	case h.When == After:
		in = shown[0].with(tool.OK("(no output)"))
	default:
		in = shown[0]
	}
	return r.run(ctx, h, in)
}

func ending(status journal.Status, answer string) input {
	return input{Status: string(status), Answer: answer, Extra: extra{Completed: new(status == journal.StatusDone), Interrupted: new(status == journal.StatusCancelled)}}
}

func (r *Runner) of(when Event) []Hook {
	return slices.DeleteFunc(slices.Clone(r.Hooks), func(h Hook) bool { return h.When != when })
}

// hear is run within a turn.
func (r *Runner) hear(ctx context.Context, h Hook, in input) (Said, error) {
	if r.notes == nil {
		r.notes = map[string][]tool.Note{}
	}
	said, err := r.run(ctx, h, in)
	if said.ForUser != "" {
		agent.TurnOf(ctx).Notify("The hook " + h.Name + " says: " + said.ForUser)
	}
	return said, err
}

const advice = "`assay hooks list` shows your hooks."

func (h Hook) note(words string) tool.Note {
	return tool.Note{Kind: NoteKind, Text: "The user's hook " + h.Name + " says: " + words}
}

func (h Hook) broke(err error) string { return fmt.Sprintf("The hook %s broke: %v", h.Name, err) }

func (h Hook) halt(said Said) *tool.Diagnostic {
	return &tool.Diagnostic{Reason: "The hook " + h.Name + " ended the turn: " + cmp.Or(said.Reason, noReason), Class: tool.ClassUnknown, Attempts: 1, Advice: advice}
}
