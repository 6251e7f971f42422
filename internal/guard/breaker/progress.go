package breaker

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/tool"
)

// history is the window of steps, the latest included.
type history struct {
	earlier []tool.Step
	latest  tool.Step
	lines   map[string]*deed // so that a line is parsed once, however often it was run
}

func (h *history) len() int { return len(h.earlier) + 1 }

func (h *history) at(i int) *tool.Step {
	if i == len(h.earlier) {
		return &h.latest
	}
	return &h.earlier[i]
}

// progressed reports whether step i gives reason to think that the failures,
// which are steps too, might now end differently.
func (h *history) progressed(i int, failures []int) bool {
	// A step that hides some other failure may still have done its work.
	switch result := &h.at(i).Result; {
	case result.Status == tool.StatusOK && !slices.Contains(failures, i):
		recovered := succeeded(result) && slices.ContainsFunc(failures, func(j int) bool { return h.sameAim(i, j) })
		return recovered || h.changed(i) || h.moved(i) || h.walked(i)
	case result.Status == tool.StatusOK, result.Status == tool.StatusFailed:
		return h.editedFirst(i) || h.moved(i) || h.walked(i)
	}
	return false
}

// changed reports whether step i made a change that no earlier step had made.
// Making the same one twice means that it was undone, or did nothing.
func (h *history) changed(i int) bool {
	step, d := h.at(i), h.deed(i)
	if len(step.Result.Paths) > 0 {
		isDeletion := len(step.Call.Effects.Removes) > 0
		return (step.Result.Diff != "" || isDeletion) && !h.before(i, func(j int) bool {
			return h.at(j).Result.Diff == step.Result.Diff && slices.Equal(h.at(j).Result.Paths, step.Result.Paths)
		})
	}
	switch {
	case d.accumulates:
		return true
	case d.opaque:
		return !h.before(i, func(j int) bool { return h.at(j).Result.Status == tool.StatusOK && h.sameAim(i, j) })
	}
	return slices.ContainsFunc(d.edits, func(e edit) bool { return h.isNew(i, e) })
}

// editedFirst recognises a new edit and a test in one line, of which only the test failed.
func (h *history) editedFirst(i int) bool {
	return slices.ContainsFunc(h.deed(i).edits, func(e edit) bool {
		return e.prepares && !strings.Contains(h.at(i).Result.Text, e.program+": ") && h.isNew(i, e)
	})
}

func (h *history) isNew(i int, e edit) bool {
	return !h.before(i, func(j int) bool {
		line := h.at(j).Call.Effects.Command
		return !slices.ContainsFunc(e.typed, func(part string) bool { return !strings.Contains(line, part) }) &&
			slices.ContainsFunc(h.deed(j).edits, func(other edit) bool { return other.text == e.text })
	})
}

// moved reports whether step i repeats a call and got an answer that it had not got before.
func (h *history) moved(i int) bool {
	if h.deed(i).ticks {
		return false
	}
	result, asked, steady := h.at(i).Result, false, ""
	for j := i - 1; j >= 0; j-- {
		if !h.sameAim(i, j) {
			continue
		}
		other := h.at(j).Result
		if asked = true; other.Text == result.Text {
			return false
		}
		if h.deed(i).checks && failure.SameButForTiming(other.Text, result.Text) {
			return false
		}
		if result.Fingerprint != "" && other.Fingerprint == result.Fingerprint {
			// One failure, worded or trimmed in another way, has not moved.
			if withoutSleep(h.at(i).Call.Effects.Command) != withoutSleep(h.at(j).Call.Effects.Command) {
				return false
			}
			if steady == "" {
				steady = failure.Steady(result.Text)
			}
			if failure.Steady(other.Text) == steady {
				return false
			}
		}
	}
	return asked
}

// sameAim reports whether two steps make the same call, apart from any waiting or trimming.
func (h *history) sameAim(i, j int) bool {
	a, b := &h.at(i).Call, &h.at(j).Call
	if a.Effects.Command != "" {
		return a.Effects.Dir == b.Effects.Dir && aim(a.Effects.Command) == aim(b.Effects.Command)
	}
	return a.Name == b.Name && string(a.Args) == string(b.Args)
}

// withoutSleep drops the "sleep 5;" or "sleep 5 &&" that a line starts with.
func withoutSleep(line string) string {
	if rest, ok := strings.CutPrefix(line, "sleep "); ok && strings.ContainsAny(rest, ";&\n") {
		return strings.TrimLeft(strings.TrimLeft(rest, "0123456789.sm"), " ;&\n")
	}
	return line
}

// before reports whether match holds for a step before i.
func (h *history) before(i int, match func(j int) bool) bool {
	for j := i - 1; j >= 0; j-- {
		if match(j) {
			return true
		}
	}
	return false
}
