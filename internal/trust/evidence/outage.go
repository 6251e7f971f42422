package evidence

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

// fetchers exit with 0 on an error page, or say nothing of why they failed, when they are told to be quiet.
const fetchers = "curl wget http xh"

// outage reports whether a red check may be down to a passing fault: its own, or one that the work never got past.
func outage(turn Turn, check journal.Check) bool {
	if check.ExitCode < 0 || failure.Classify(check.Output, check.ExitCode) == tool.ClassTransient {
		return true
	}
	runs := Runs(turn.Entries)
	for i, run := range runs {
		recovered := func(later Run) bool { return later.Command == run.Command && !later.inDoubt() }
		if run.inDoubt() && !slices.ContainsFunc(runs[i+1:], recovered) {
			return true
		}
	}
	return false
}

// Transient reports whether the line met a fault that may pass by itself, even if its exit code hid that.
func (r Run) Transient() bool {
	if r.Result.Status != tool.StatusOK {
		return r.Result.Class == tool.ClassTransient
	}
	output := failure.Output(r.Result.Text)
	mayBeError := r.Result.Fingerprint != "" || len(output) <= shortBodyBytes && r.fetches(func(shellscan.Command) bool { return true })
	return mayBeError && failure.Classify(strings.ReplaceAll(output, `"`, " "), 0) == tool.ClassTransient
}

// inDoubt is Transient, or a fetch that came to nothing without saying why.
func (r Run) inDoubt() bool {
	if r.Transient() {
		return true
	}
	if failure.Output(r.Result.Text) != "" {
		return false
	}
	return r.fetches(func(c shellscan.Command) bool {
		return r.Result.Status == tool.StatusFailed || c.Hidden == shellscan.ByPipe
	})
}

func (r Run) fetches(how func(shellscan.Command) bool) bool {
	script, err := shellscan.Parse(r.Command)
	return err == nil && slices.ContainsFunc(script.Commands, func(c shellscan.Command) bool { return shellscan.Among(c.Program(), fetchers) && how(c) })
}
