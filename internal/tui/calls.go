package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	maxCalls       = 200 // that can be unfolded
	maxFoldedDiff  = 12  // lines
	maxHelperRows  = 6
	spinnerSymbols = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
)

// call is a tool call, with its result once it has one.
type call struct {
	id, name, gist, arguments string
	progress                  []string // of its subagents
	result                    journal.Result
}

// work is what is being done about a message.
type work struct {
	since, stopped time.Time
	doing          string
	running        []call // the innermost last
}

// Doing names the work under way.
func (s *Screen) Doing(what string) { s.do(func(m *model) { m.work.doing = what }) }

// Call shows a call as running.
func (s *Screen) Call(c *journal.Call) {
	started := call{id: c.ID, name: c.Name, gist: text.Line(text.Head(c.Gist(), 2000), 400), arguments: journal.Entry{Body: c}.Text()}
	s.do(func(m *model) { m.work.running = append(m.work.running, started) })
}

// Progress shows a line on what a subagent is doing, which starts with its name in brackets.
func (s *Screen) Progress(line string) {
	s.do(func(m *model) {
		if n := len(m.work.running); n > 0 {
			m.work.running[n-1].progress = append(m.work.running[n-1].progress, line)
		}
	})
}

// Result ends a call, and if it is to be shown puts it into the transcript, folded.
func (s *Screen) Result(result journal.Result, shown bool) {
	s.do(func(m *model) {
		ended := call{name: result.Tool}
		if i := slices.IndexFunc(m.work.running, func(c call) bool { return c.id == result.CallID }); i >= 0 {
			ended, m.work.running = m.work.running[i], m.work.running[:i]
		}
		ended.result = result
		m.calls = append(m.calls[max(len(m.calls)+1-maxCalls, 0):], ended)
		if shown && (result.Skill == nil || result.Status != tool.StatusOK) { // a skill has a line of its own
			m.print(aside, ended.folded(m.pen, m.width())...)
		}
	})
}

func (c call) label(pen ink.Pen) string {
	return strings.TrimSpace(pen.Ink(ink.Bold, c.name) + " " + pen.Ink(ink.Plain, c.gist))
}

func (c call) title(pen ink.Pen, width int) string {
	mark, facts := ink.Green, ""
	if c.result.Status != tool.StatusOK {
		mark = ink.Red
	}
	if added, removed := countChanges(c.result.Diff); added+removed > 0 {
		facts = fmt.Sprintf(" · +%d -%d", added, removed)
	} else if output := strings.TrimSpace(c.result.Text); output != "" && c.result.Status == tool.StatusOK {
		facts = " · " + text.Count(strings.Count(output, "\n")+1, "line")
	}
	if c.result.Millis >= 1000 {
		facts += " · " + elapsed(time.Duration(c.result.Millis)*time.Millisecond)
	}
	return ink.Clip(pen.Ink(mark, "● ")+c.label(pen), width-ink.Width(facts)) + pen.Ink(ink.Dim, facts)
}

func (c call) folded(pen ink.Pen, width int) []string {
	rows := append([]string{c.title(pen, width)}, c.helpers(pen)...)
	added, removed := countChanges(c.result.Diff)
	shown := 0
	for style, line := range diffLines(c.result.Diff) {
		if (style == ink.Green || style == ink.Red) && shown < maxFoldedDiff {
			rows, shown = append(rows, "  "+pen.Ink(style, text.Head(line, 4*width))), shown+1
		}
	}
	if more := added + removed - shown; more > 0 {
		rows = append(rows, pen.Ink(ink.Dim, "  … and "+text.Count(more, "more changed line")))
	}
	for i, row := range rows {
		rows[i] = ink.Clip(row, width)
	}
	return rows
}

func (c call) unfolded(pen ink.Pen, width int) []string {
	rows := slices.Concat(pen.Lines(ink.Cyan, c.arguments), pen.Lines(ink.Dim, strings.Join(c.progress, "\n")), pen.Lines(ink.Plain, c.result.ForModel()), drawDiff(pen, c.result.Diff))
	rows = ink.Fit(rows, width-2)
	for i, row := range rows {
		rows[i] = "  " + row
	}
	return slices.Concat([]string{c.title(pen, width)}, rows, []string{""})
}

// helpers is the latest line of each subagent.
func (c call) helpers(pen ink.Pen) (rows []string) {
	var names []string
	for _, line := range c.progress {
		name, rest, _ := strings.Cut(line, " ")
		i := slices.Index(names, name)
		if i < 0 {
			i, names, rows = len(names), append(names, name), append(rows, "")
		}
		rows[i] = "  " + pen.Ink(ink.Cyan, name) + " " + pen.Ink(ink.Dim, rest)
	}
	slices.Sort(rows)
	return rows
}

func (w *work) rows(m *model) []string {
	spent, symbols := time.Since(w.since), []rune(spinnerSymbols)
	label, facts := m.pen.Ink(ink.Plain, "Working"), " · "+elapsed(spent)+" · esc stops"
	var helpers []string
	switch n := len(w.running); {
	case !w.stopped.IsZero():
		if label, facts = "Stopping", ""; time.Since(w.stopped) > patience {
			facts = " · ctrl+c ends the program"
		}
	case m.question != nil:
		label, facts = m.pen.Ink(ink.Yellow, "A question waits for a pause in your typing"), ""
	case n > 0:
		c := w.running[n-1]
		label, helpers = c.label(m.pen), last(c.helpers(m.pen), maxHelperRows)
	case w.doing != "":
		label = m.pen.Ink(ink.Plain, w.doing)
	}
	if m.leaving {
		facts += " · then leaving"
	}
	spinner := m.pen.Ink(ink.Magenta, string(symbols[int(spent/spinTime)%len(symbols)])+" ")
	return append([]string{ink.Clip(spinner+label, max(m.width()-ink.Width(facts), 12)) + m.pen.Ink(ink.Dim, facts)}, helpers...)
}

func elapsed(d time.Duration) string { return d.Truncate(time.Second).String() }
