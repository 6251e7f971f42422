package breaker

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// lookingTools change nothing that a failing call could depend on.
const lookingTools = "read_file search_files find_context web_search web_extract vision_analyze skills_list skill_view " +
	"session_search tool_search todo memory consult"

// deed is what a call does, as far as the breaker cares.
type deed struct {
	edits       []edit
	move        move
	waits       bool
	checks      bool // it tests, builds or lints
	opaque      bool // it may change anything
	accumulates bool // it changes something more each time, as an append does
	ticks       bool // its output moves by itself, as a clock's does
}

// edit is a simple command that changes files.
type edit struct {
	program  string
	text     string   // the same for the same edit
	typed    []string // the parts of it that stand in the line as they are
	prepares bool     // it writes content, and other work follows it
}

func (h *history) deed(i int) deed {
	step := h.at(i)
	line := step.Call.Effects.Command
	switch {
	case step.Result.Status == tool.StatusRefused:
		return deed{}
	case line == "":
		return toolDeed(step.Call)
	case plainlyLooks(line):
		return deed{}
	case h.lines == nil:
		h.lines = map[string]*deed{}
	}
	if h.lines[line] == nil {
		h.lines[line] = lineDeed(line)
	}
	d := *h.lines[line]
	// A line that hung was not being patient.
	hung := step.Result.TimedOut || step.Result.ExitCode != nil && *step.Result.ExitCode == 124
	d.waits = d.waits && !hung
	return d
}

// plainlyLooks spares the commonest lines the cost of parsing, which over a
// whole window would be felt. If it says no, the parser decides.
func plainlyLooks(line string) bool {
	line = strings.ReplaceAll(strings.ReplaceAll(line, "2>&1", ""), "2>/dev/null", "")
	if strings.ContainsAny(line, ">`(") {
		return false
	}
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '|' || r == ';' || r == '&' || r == '\n' }) {
		if program, _, _ := strings.Cut(strings.TrimSpace(part), " "); !shellscan.Among(program, "ls cat head tail grep rg wc echo pwd cd stat which test sort") {
			return false
		}
	}
	return true
}

func toolDeed(call tool.Call) deed {
	effects := call.Effects
	if call.Name == "process" && effects.Input == "" {
		return deed{waits: true}
	}
	isKnown := len(effects.Writes)+len(effects.Removes) > 0 || shellscan.Among(call.Name, lookingTools)
	// What todo and the file writers answer tells nothing of the world outside.
	return deed{opaque: !isKnown, ticks: call.Name == "todo" || len(effects.Writes) > 0}
}

func lineDeed(line string) *deed {
	script, err := shellscan.Parse(line)
	if err != nil {
		return &deed{opaque: true}
	}
	d := &deed{}
	for i, c := range script.Commands {
		switch inspect.ActOf(c) {
		case inspect.Waits:
			d.waits = true
		case inspect.Runs:
			d.opaque = true
			// A script that is run before the tests is probably there to edit.
			if slices.ContainsFunc(script.Commands[i+1:], func(next shellscan.Command) bool { return inspect.ActOf(next) == inspect.Checks }) {
				d.edits = append(d.edits, editOf(line, c, true))
			}
		case inspect.Edits:
			d.edits = append(d.edits, editOf(line, c, i < len(script.Commands)-1))
			d.accumulates = d.accumulates || accumulates(c)
		case inspect.Checks:
			d.checks = true
		case inspect.Looks:
		}
		d.move = max(d.move, moveOf(c))
		d.ticks = d.ticks || shellscan.Among(c.Program(), "date uptime ps top free ping mktemp")
	}
	// A poll may well print the time beside what it watches.
	d.ticks = d.ticks && !d.waits
	return d
}

func editOf(line string, c shellscan.Command, followed bool) edit {
	e := edit{program: c.Program(), text: c.Dir.Text + " " + written(c)}
	e.typed = append(c.Args(), e.program)
	if c.Stdin != nil {
		e.text += " <" + c.Stdin.Text
		e.typed = append(e.typed, c.Stdin.Text)
	}
	e.typed = slices.DeleteFunc(e.typed, func(part string) bool { return !strings.Contains(line, part) })
	for _, target := range inspect.Targets(c) {
		e.text += " >" + target.Target.Text
	}
	copiesOutput := e.program == "tee" && len(c.Feeders) > 0 && !shellscan.Among(c.Feeders[0], "echo printf cat")
	e.prepares = followed && !copiesOutput && !shellscan.Among(e.program, "mkdir rm rmdir")
	return e
}

// written is a command's words, with those that only the shell can work out as they were typed.
func written(c shellscan.Command) string {
	var b strings.Builder
	for _, word := range c.Words {
		if b.WriteString(word.Text); !word.Known() {
			b.WriteString(word.Source)
		}
		b.WriteByte(' ')
	}
	return b.String()
}

// accumulates recognises an edit that the same words do not make the same: it
// appends, deletes by position, or takes a value from the state that it changes.
func accumulates(c shellscan.Command) bool {
	if slices.ContainsFunc(inspect.Targets(c), func(r shellscan.Redirect) bool { return r.Mode == shellscan.Append }) {
		return true
	}
	return slices.ContainsFunc(c.Words, func(w shellscan.Word) bool {
		return strings.Contains(w.Text, shellscan.Unknown) || c.Program() == "sed" && shellscan.Among(w.Text, "1d $d")
	})
}
