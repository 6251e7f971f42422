package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func showEval(c *console, report app.EvalReport) {
	if report.Overall == nil {
		return
	}
	showSpan(c, fmt.Sprintf("ALL %d", report.Overall.Cases), *report.Overall)
	if report.End.Cases < report.Overall.Cases {
		showSpan(c, fmt.Sprintf("LAST %d", report.End.Cases), *report.End)
	}
	showCurves(c, report)
	c.prose(&c.out, plain, fmt.Sprintf("Means for a case, with 95%% intervals. Tokens include reflection's. This took %s on %s.", describeCost(report.Spent), report.Model))
	if !anyPassed(*report.Overall) {
		c.prose(&c.out, plain, "No arm passed a case, so this run shows nothing about learning.")
	}
}

func anyPassed(span app.EvalSpan) (passed bool) {
	for _, score := range span.Arms {
		passed = passed || score.Passes > 0
	}
	return passed
}

func showSpan(c *console, title string, span app.EvalSpan) {
	rows := [][]string{{title, "SUCCESS %", "STEPS", "1000 TOKENS"}}
	add := func(name, sign string, m app.EvalMeasures) {
		rows = append(rows, []string{name, figure(m.Success, 100, sign, 0), figure(m.Steps, 1, sign, 1), figure(m.Tokens, 0.001, sign, 1)})
	}
	for _, score := range span.Arms {
		add(string(score.Arm), "", score.Measures)
	}
	for _, d := range span.Differences {
		add(fmt.Sprintf("%s - %s", d.Arm, d.Against), "+", d.Measures)
	}
	c.table(rows)
	c.printf("")
}

// figure drops its decimal where that would push the table past 80 columns.
func figure(f app.EvalFigure, scale float64, sign string, decimals int) string {
	if f.Interval == nil {
		return fmt.Sprintf("%"+sign+".*f", decimals, f.Mean*scale)
	}
	const widest = 20
	shown := fmt.Sprintf("%"+sign+".*f (%.*f, %.*f)", decimals, f.Mean*scale, decimals, f.Interval[0]*scale, decimals, f.Interval[1]*scale)
	if len(shown) > widest && decimals > 0 {
		return figure(f, scale, sign, 0)
	}
	return shown
}

// showCurves draws every arm to one scale, from zero.
func showCurves(c *console, report app.EvalReport) {
	steps, tokens := 1.0, 1.0
	for _, period := range report.Curve {
		for _, score := range period.Arms {
			steps, tokens = max(steps, score.Steps.Mean), max(tokens, score.Tokens.Mean)
		}
	}
	bar := func(share float64) string {
		return string([]rune("▁▂▃▄▅▆▇█")[int(math.Round(7*share))])
	}
	rows := [][]string{{"OVER TIME", "SUCCESS 0-100%", fmt.Sprintf("STEPS 0-%.0f", steps), fmt.Sprintf("TOKENS 0-%.0f", tokens), "SKILLS"}}
	for i, arm := range report.Arms {
		row := []string{string(arm), "", "", "", ""}
		for _, period := range report.Curve {
			score := period.Arms[i]
			row[1], row[2], row[3] = row[1]+bar(score.Success.Mean), row[2]+bar(score.Steps.Mean/steps), row[3]+bar(score.Tokens.Mean/tokens)
		}
		learned := 0
		for _, s := range report.Skills {
			if s.Arm == arm {
				learned++
			}
		}
		row[4] = fmt.Sprint(learned)
		rows = append(rows, row)
	}
	c.table(rows)
	c.printf("")
}

func noteEvalTrouble(c *console, report app.EvalReport) {
	var uncounted, unreflected, faulted []string
	for _, row := range report.Rows {
		if said := row.Title + ": " + row.Trouble(); !row.Counts {
			uncounted = append(uncounted, said)
		} else if row.ProviderError() != "" {
			unreflected = append(unreflected, said)
		} else if row.Trouble() != "" {
			faulted = append(faulted, said)
		}
	}
	note := func(format string, said []string) {
		const mostShown = 3
		if len(said) > 0 {
			c.notice(fmt.Sprintf(format, text.Count(len(said), "case")) + "\n  " + strings.Join(said[:min(len(said), mostShown)], "\n  "))
		}
	}
	note("Left out of every arm, for a provider's error or a passing fault: %s.", uncounted)
	note("A passing fault counts as a failure, since another arm passed, in %s.", faulted)
	note("The provider failed during reflection, which holds learning back, in %s.", unreflected)
}
