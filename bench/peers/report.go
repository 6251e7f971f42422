package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// The places of the agents in a slice of results.
const (
	atAssay = iota
	atHermes
	atCodex
)

func (r results) startup() float64 { return medianOf(r.starts, startup) }

func (r results) step() float64 {
	return medianOf(r.steps, func(run recording) float64 { return medianOf(run.steps, wholeStep) })
}

func (r results) largestRSS() float64 { return medianOf(r.steps, largestRSS) }
func (r results) treeRSS() float64    { return medianOf(r.steps, treeRSS) }

func (r results) requestKB() float64 { return medianOf(r.starts, requestKB) }

func (r results) stockedStartup() float64   { return medianOf(r.stocked, startup) }
func (r results) stockedRequestKB() float64 { return medianOf(r.stocked, requestKB) }

// around is the median over the steps near the nth, from all the long runs.
func (r results) around(n int, value func(step) float64) float64 {
	var window []step
	for _, run := range r.long {
		window = append(window, run.steps[n-1-windowRadius:n+windowRadius]...)
	}
	return medianOf(window, value)
}

func startup(run recording) float64    { return milliseconds(run.startup) }
func requestKB(run recording) float64  { return float64(run.requestBytes) / 1000 }
func largestRSS(run recording) float64 { return run.memory.largest }
func treeRSS(run recording) float64    { return run.memory.sum }
func wholeStep(s step) float64         { return milliseconds(s.toLastByte) }
func beforeSending(s step) float64     { return milliseconds(s.toFirstByte) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func medianOf[T any](items []T, value func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// A target is a bound on one figure.
type target struct {
	what, unit   string
	got, limit   float64
	moreIsBetter bool
}

func (t target) met() bool {
	if t.moreIsBetter {
		return t.got >= t.limit
	}
	return t.got <= t.limit
}

func targets(all []results) []target {
	ours := all[atAssay]
	var list []target
	if len(all) > 1 {
		list = []target{
			{"Start, faster than Hermes", "×", all[atHermes].startup() / ours.startup(), 150, true},
			{"Start, faster than Codex", "×", all[atCodex].startup() / ours.startup(), 6, true},
			{"One step, faster than Hermes", "×", all[atHermes].step() / ours.step(), 10, true},
		}
	}
	if len(ours.stocked) > 0 {
		if len(all) > 1 {
			list = append(list, target{"Start with 2,720 skills, faster than Hermes", "×", all[atHermes].stockedStartup() / ours.stockedStartup(), 60, true})
		}
		list = append(list, target{"First request with 2,720 skills", " kB", ours.stockedRequestKB(), 10, false})
	}
	growth := ours.around(lateStep, beforeSending) / ours.around(earlyStep, beforeSending)
	return append(list,
		target{"Step 500 against step 5, apart from sending", "×", growth, 2, false},
		target{"Peak RSS, largest process", " MiB", ours.largestRSS(), 32, false},
		target{"First request", " kB", ours.requestKB(), 8, false},
	)
}

// report prints the tables, and says whether every target in them is met.
func report(w io.Writer, all []results) bool {
	printComparison(w, all)
	fmt.Fprintln(w)
	printDetail(w, all[atAssay])
	fmt.Fprintln(w)

	allMet := true
	printHeader(w, "Target", "Limit", "Measured", "Result")
	for _, t := range targets(all) {
		bound, verdict := "at most", "met"
		if t.moreIsBetter {
			bound = "at least"
		}
		if !t.met() {
			verdict, allMet = "**missed**", false
		}
		printRow(w, t.what, fmt.Sprintf("%s %g%s", bound, t.limit, t.unit), number(t.got)+t.unit, verdict)
	}
	return allMet
}

func printComparison(w io.Writer, all []results) {
	header := []string{""}
	for _, r := range all {
		header = append(header, strings.TrimSpace(r.name+" "+r.version))
	}
	printHeader(w, header...)
	type figure struct {
		what  string
		value func(results) float64
	}
	rows := []figure{
		{"Start to first request, ms", results.startup},
		{"One step, ms", results.step},
		{"Peak RSS, largest process, MiB", results.largestRSS},
		{"Peak RSS, sum over the process tree, MiB", results.treeRSS},
		{"First request, kB", results.requestKB},
	}
	if len(all[atAssay].stocked) > 0 {
		rows = append(rows,
			figure{"With 2,720 skills: start to first request, ms", results.stockedStartup},
			figure{"With 2,720 skills: first request, kB", results.stockedRequestKB})
	}
	for _, row := range rows {
		ours := row.value(all[atAssay])
		cells := []string{row.what, number(ours)}
		for _, peer := range all[atAssay+1:] {
			theirs := row.value(peer)
			cells = append(cells, fmt.Sprintf("%s (%s×)", number(theirs), number(theirs/ours)))
		}
		printRow(w, cells...)
	}
}

func printDetail(w io.Writer, r results) {
	pair := func(a, b float64) string { return number(a) + " and " + number(b) }
	printHeader(w, "Assay alone", "Measured")
	printRow(w, "Start to first request in a new home, ms", number(medianOf(r.firstStarts, startup)))
	printRow(w, "Steps 5 and 500, ms", pair(r.around(earlyStep, wholeStep), r.around(lateStep, wholeStep)))
	printRow(w, "Steps 5 and 500 apart from sending, ms", pair(r.around(earlyStep, beforeSending), r.around(lateStep, beforeSending)))
	printRow(w, "Peak RSS after 500 steps, largest and sum, MiB", pair(medianOf(r.long, largestRSS), medianOf(r.long, treeRSS)))
}

func printHeader(w io.Writer, cells ...string) {
	printRow(w, cells...)
	fmt.Fprintf(w, "|---|%s\n", strings.Repeat("--:|", len(cells)-1))
}

func printRow(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}

// number keeps three significant digits, or more rather than use an exponent.
func number(x float64) string {
	switch {
	case x >= 100:
		return fmt.Sprintf("%.0f", x)
	case x >= 10:
		return fmt.Sprintf("%.1f", x)
	default:
		return fmt.Sprintf("%.2f", x)
	}
}
