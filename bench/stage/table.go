package stage

import (
	"fmt"
	"io"
	"strings"
)

// A Target is a bound on one figure.
type Target struct {
	what, bound, unit string
	got, limit        float64
	met               bool
}

// AtLeast is a target for a figure of which more is better.
func AtLeast(what, unit string, got, limit float64) Target {
	return Target{what, "at least", unit, got, limit, got >= limit}
}

// AtMost is a target for a figure of which less is better.
func AtMost(what, unit string, got, limit float64) Target {
	return Target{what, "at most", unit, got, limit, got <= limit}
}

// Judge prints a table of targets, and says whether all are met.
func Judge(w io.Writer, targets []Target) bool {
	allMet := true
	Header(w, "Target", "Limit", "Measured", "Result")
	for _, t := range targets {
		verdict := "met"
		if !t.met {
			verdict, allMet = "**missed**", false
		}
		Row(w, t.what, fmt.Sprintf("%s %g%s", t.bound, t.limit, t.unit), Number(t.got)+t.unit, verdict)
	}
	return allMet
}

// Header starts a Markdown table.
func Header(w io.Writer, cells ...string) {
	Row(w, cells...)
	fmt.Fprintf(w, "|---|%s\n", strings.Repeat("--:|", len(cells)-1))
}

// Row prints a row of one.
func Row(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

// Number keeps two or three significant digits, or more rather than use an exponent.
func Number(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	case x >= 0.2:
		return fmt.Sprintf("%.2f", x)
	default:
		return fmt.Sprintf("%.3f", x)
	}
}
