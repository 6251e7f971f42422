package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/bench/stage"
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

func targets(all []results) []stage.Target {
	ours := all[atAssay]
	var list []stage.Target
	if len(all) > 1 {
		list = []stage.Target{
			stage.AtLeast("Start, faster than Hermes", "×", all[atHermes].startup()/ours.startup(), 150),
			stage.AtLeast("Start, faster than Codex", "×", all[atCodex].startup()/ours.startup(), 6),
			stage.AtLeast("One step, faster than Hermes", "×", all[atHermes].step()/ours.step(), 10),
		}
	}
	if len(ours.stocked) > 0 {
		if len(all) > 1 {
			list = append(list, stage.AtLeast("Start with 2,720 skills, faster than Hermes", "×", all[atHermes].stockedStartup()/ours.stockedStartup(), 60))
		}
		list = append(list, stage.AtMost("First request with 2,720 skills", " kB", ours.stockedRequestKB(), 10))
	}
	growth := ours.around(lateStep, beforeSending) / ours.around(earlyStep, beforeSending)
	return append(list,
		stage.AtMost("Step 500 against step 5, apart from sending", "×", growth, 2),
		stage.AtMost("Peak RSS, largest process", " MiB", ours.largestRSS(), 32),
		stage.AtMost("First request", " kB", ours.requestKB(), 8),
	)
}

// report prints the tables, and says whether every target in them is met.
func report(w io.Writer, all []results) bool {
	printComparison(w, all)
	fmt.Fprintln(w)
	printDetail(w, all[atAssay])
	fmt.Fprintln(w)
	return stage.Judge(w, targets(all))
}

func printComparison(w io.Writer, all []results) {
	header := []string{""}
	for _, r := range all {
		header = append(header, strings.TrimSpace(r.name+" "+r.version))
	}
	stage.Header(w, header...)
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
		cells := []string{row.what, stage.Number(ours)}
		for _, peer := range all[atAssay+1:] {
			theirs := row.value(peer)
			cells = append(cells, fmt.Sprintf("%s (%s×)", stage.Number(theirs), stage.Number(theirs/ours)))
		}
		stage.Row(w, cells...)
	}
}

func printDetail(w io.Writer, r results) {
	pair := func(a, b float64) string { return stage.Number(a) + " and " + stage.Number(b) }
	stage.Header(w, "Assay alone", "Measured")
	stage.Row(w, "Start to first request in a new home, ms", stage.Number(medianOf(r.firstStarts, startup)))
	stage.Row(w, "Steps 5 and 500, ms", pair(r.around(earlyStep, wholeStep), r.around(lateStep, wholeStep)))
	stage.Row(w, "Steps 5 and 500 apart from sending, ms", pair(r.around(earlyStep, beforeSending), r.around(lateStep, beforeSending)))
	stage.Row(w, "Peak RSS after 500 steps, largest and sum, MiB", pair(medianOf(r.long, largestRSS), medianOf(r.long, treeRSS)))
}
