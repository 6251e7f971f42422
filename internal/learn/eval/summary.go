package eval

import "slices"

const maxPeriods = 10

// Summary is what the cases that count have shown. Its spans are null if there are none.
type Summary struct {
	Overall *Span  `json:"overall"`
	End     *Span  `json:"end"`   // the last third
	Curve   []Span `json:"curve"` // up to ten periods, in order
}

// Span is a stretch of a run.
type Span struct {
	Cases       int          `json:"cases"`
	Arms        []Score      `json:"arms"`
	Differences []Difference `json:"differences"`
}

// Measures are means for a case.
type Measures struct {
	Success Figure `json:"success"`
	Steps   Figure `json:"steps"`
	Tokens  Figure `json:"tokens"`
}

// Score is how an arm did.
type Score struct {
	Arm    Arm `json:"arm"`
	Passes int `json:"passes"`
	Measures
}

// Difference is one arm less another, case by case.
type Difference struct {
	Arm     Arm `json:"arm"`
	Against Arm `json:"against"`
	Wins    int `json:"wins"`
	Losses  int `json:"losses"`
	Measures
}

// Summarize sums up a run of some arms.
func Summarize(rows []Row, arms []Arm) Summary {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !r.Counts })
	n, summary := len(rows), Summary{Curve: []Span{}}
	if n == 0 {
		return summary
	}
	summary.Overall, summary.End = new(span(rows, arms)), new(span(rows[n*2/3:], arms))
	periods := min(n, maxPeriods)
	for i := range periods {
		summary.Curve = append(summary.Curve, span(rows[n*i/periods:n*(i+1)/periods], arms))
	}
	return summary
}

func span(rows []Row, arms []Arm) Span {
	s := Span{Cases: len(rows), Differences: []Difference{}}
	for i, arm := range arms {
		alone := compare(rows, arm, "")
		alone.Success = rate(alone.Wins, len(rows))
		s.Arms = append(s.Arms, Score{arm, alone.Wins, alone.Measures})
		for _, against := range arms[:i] {
			s.Differences = append(s.Differences, compare(rows, arm, against))
		}
	}
	return s
}

// compare takes an arm that did not run as one that passes and spends nothing.
func compare(rows []Row, arm, against Arm) Difference {
	d := Difference{Arm: arm, Against: against}
	var steps, tokens []float64
	for _, row := range rows {
		a, b := row.Arms[arm], row.Arms[against]
		steps, tokens = append(steps, float64(a.Steps-b.Steps)), append(tokens, float64(a.Tokens-b.Tokens))
		if a.Pass && !b.Pass {
			d.Wins++
		} else if b.Pass && !a.Pass {
			d.Losses++
		}
	}
	d.Measures = Measures{pairedRate(d.Wins, d.Losses, len(rows)), mean(steps), mean(tokens)}
	return d
}
