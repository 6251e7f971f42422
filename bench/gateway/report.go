package main

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/assay-agent/assay/bench/stage"
)

const (
	memoryRatio = 5   // Hermes's to Assay's
	idleCPU     = 0.1 // seconds a minute
	flat        = 1.25
)

// results has nothing for a part that was left out.
type results struct {
	idle  []idleResult  // Assay's, then Hermes's
	chats []chatsResult // the smaller first
}

// report prints the tables, and says whether every target in them is met.
func (r results) report(w io.Writer) bool {
	var targets []stage.Target
	if r.idle != nil {
		targets = reportIdle(w, r.idle[0], r.idle[1])
	}
	if r.chats != nil {
		targets = append(targets, reportChats(w, r.chats[0], r.chats[1])...)
	}
	return stage.Judge(w, targets)
}

func reportIdle(w io.Writer, ours, theirs idleResult) (targets []stage.Target) {
	stage.Header(w, "Idle", ours.name, theirs.name)
	for _, state := range []struct {
		when         string
		ours, theirs usage
	}{{"Before any message", ours.before, theirs.before}, {"After a command", ours.after, theirs.after}} {
		a, h := state.ours, state.theirs
		row := func(what string, ours, theirs float64) {
			stage.Row(w, state.when+": "+what, stage.Number(ours), fmt.Sprintf("%s (%s×)", stage.Number(theirs), stage.Number(theirs/ours)))
		}
		row("anonymous, MiB", a.anonymous, h.anonymous)
		row("private with clean pages, MiB", a.private, h.private)
		row("proportional, MiB", a.proportional, h.proportional)
		row("CPU-seconds a minute", a.cpu.Seconds(), h.cpu.Seconds())
		stage.Row(w, state.when+": processes", strconv.Itoa(a.processes), strconv.Itoa(h.processes))
		targets = append(targets,
			stage.AtLeast(state.when+": anonymous memory, less than Hermes", "×", h.anonymous/a.anonymous, memoryRatio),
			stage.AtLeast(state.when+": private memory, less than Hermes", "×", h.private/a.private, memoryRatio),
			stage.AtMost(state.when+": CPU a minute", " s", a.cpu.Seconds(), idleCPU))
	}
	fmt.Fprintln(w)
	return targets
}

func reportChats(w io.Writer, few, many chatsResult) (targets []stage.Target) {
	stage.Header(w, "Assay alone", fmt.Sprint(few.chats, " chats"), fmt.Sprint(many.chats, " chats"))
	row := func(what string, a, b float64) { stage.Row(w, what, stage.Number(a), stage.Number(b)) }
	for _, cost := range []struct {
		what      string
		few, many time.Duration
	}{
		{"A guest's message in a rush", few.guest, many.guest},
		{"An owner's command in a rush", few.owner, many.owner},
		{"An owner's command on its own", few.lone, many.lone},
	} {
		row(cost.what+", CPU ms", cost.few.Seconds()*1000, cost.many.Seconds()*1000)
		targets = append(targets, stage.AtMost(cost.what+", at ten times the chats", "×", float64(cost.many)/float64(cost.few), flat))
	}
	row("Entries in the journal", float64(few.entries), float64(many.entries))
	row("Idle with 1,000 jobs and 1,000 tasks: CPU-seconds a minute", few.rest.cpu.Seconds(), many.rest.cpu.Seconds())
	row("The same: anonymous, MiB", few.rest.anonymous, many.rest.anonymous)
	row("The same: private with clean pages, MiB", few.rest.private, many.rest.private)
	stage.Row(w, "The same: processes", strconv.Itoa(few.rest.processes), strconv.Itoa(many.rest.processes))
	fmt.Fprintln(w)
	return append(targets, stage.AtMost("Idle with jobs, a board and the larger journal: CPU a minute", " s", many.rest.cpu.Seconds(), idleCPU))
}
