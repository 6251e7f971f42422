// Package breaker stops a turn that is going nowhere: one failure met again and
// again, or a round of calls that changes nothing.
//
// It keeps no state. Each verdict is worked out from the turn's latest steps.
package breaker

import (
	"context"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/tool"
)

// When the breaker acts, counted in equivalent failures or in rounds of a cycle.
const (
	WarnAt = 3
	HaltAt = 5

	// The patient limits apply when the agent waits between attempts.
	PatientWarnAt = 10
	PatientHaltAt = 20
)

// How far it looks.
const (
	MaxPeriod = 16 // calls in one round of a cycle
	Window    = 80 // steps in which failures are counted
)

// NoteKind is the kind of the breaker's warnings.
const NoteKind = "breaker"

// Breaker is the inspector that warns and then halts. It must come after
// failure.Classifier and inspect.Marks, whose fingerprints it counts.
type Breaker struct{}

// Inspect implements tool.Inspector.
func (Breaker) Inspect(_ context.Context, earlier []tool.Step, call tool.Call, result *tool.Result) {
	if result.Halt != nil {
		return
	}
	h := &history{earlier: earlier, latest: tool.Step{Call: call, Result: *result}}
	var r rut
	switch {
	case result.Fingerprint != "":
		h.earlier = earlier[max(0, len(earlier)-Window):]
		r = h.failures()
	case result.Status == tool.StatusOK:
		r = h.cycle()
	}
	warnAt, haltAt := WarnAt, HaltAt
	if r.patient {
		warnAt, haltAt = PatientWarnAt, PatientHaltAt
	}
	switch {
	case r.count >= haltAt:
		result.Halt = r.diagnostic()
	case r.count == warnAt && !r.midRound:
		result.Notes = append(result.Notes, tool.Note{Kind: NoteKind, Text: r.warning(haltAt), TellUser: true})
	}
}

// rut is a run of attempts with no progress between them.
type rut struct {
	count    int
	steps    []*tool.Step // oldest first: the failures, or one round of the cycle
	isCycle  bool
	midRound bool // the cycle's latest round is not complete
	patient  bool
}

// failures counts back from the latest failure to the last progress.
func (h *history) failures() rut {
	last := h.len() - 1
	var same []int
	for i := range h.len() {
		if h.at(i).Result.Fingerprint == h.latest.Result.Fingerprint {
			same = append(same, i)
		}
	}
	if len(same) < WarnAt {
		return rut{}
	}
	first, waits, waited := len(same)-1, 0, false
	for i := last; i > same[0] && !h.progressed(i, same); i-- {
		waited = waited || h.deed(i).waits
		if i-1 == same[first-1] {
			first--
			if waited {
				waits++
			}
			waited = false
		}
	}
	r := rut{count: len(same) - first}
	for _, i := range same[first:] {
		r.steps = append(r.steps, h.at(i))
	}
	r.patient = waits > 0 && 2*waits >= r.count-1 || r.count >= WarnAt && triesInputs(r.steps)
	return r
}

// cycle finds the round of successful calls that the latest steps repeat most often.
func (h *history) cycle() (r rut) {
	last := h.len() - 1
	for period := 1; period <= MaxPeriod; period++ {
		length := period
		for length <= last && h.repeats(last-length+period, last-length) {
			length++
		}
		if rounds := length / period; rounds >= WarnAt && rounds > r.count {
			r = rut{count: rounds, isCycle: true, midRound: length%period != 0}
			moves := stays
			for i := last - period + 1; i <= last; i++ {
				d := h.deed(i)
				if d.accumulates {
					return rut{}
				}
				// A program that Assay cannot see into may be working through a queue.
				r.patient = r.patient || d.waits || d.opaque
				r.steps = append(r.steps, h.at(i))
				moves = max(moves, d.move)
			}
			if moves == walks {
				return rut{}
			}
		}
	}
	return r
}

// repeats reports whether two steps are the same successful call with the same outcome.
func (h *history) repeats(i, j int) bool {
	a, b := &h.at(i).Result, &h.at(j).Result
	return succeeded(a) && succeeded(b) && h.sameAim(i, j) && a.Diff == b.Diff &&
		(a.Text == b.Text || h.deed(i).checks && failure.SameButForTiming(a.Text, b.Text))
}

// succeeded is false for a failure that exit code 0 hides.
func succeeded(r *tool.Result) bool { return r.Status == tool.StatusOK && r.Fingerprint == "" }
