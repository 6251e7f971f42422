package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	maxMenuRows   = 8
	maxQueueRows  = 4
	promptColumns = 2
)

// field is an editor as it is drawn.
type field struct {
	rows []string
	x, y int
}

func (m *model) frame() frame {
	width, height := m.width(), max(m.terminal.height-1, 1)
	var above, below []string
	var input field
	border := ink.Dim
	switch q := m.question; {
	case m.picker != nil:
		input, below = m.picker.view(m)
		border = ink.Cyan
	case q != nil && q.armed:
		input, below = q.view(m)
		border = ink.Yellow
	default:
		input = m.field(&m.draft.editor, "> ", m.placeholder())
		if above = m.activity(); strings.HasPrefix(m.draft.String(), "!") {
			border = ink.Yellow
		}
		if below = m.completion.rows(m.pen, width, min(maxMenuRows, height/2)); below == nil {
			below = []string{m.footer()}
		}
	}
	rule := []string{m.pen.Ink(border, strings.Repeat("─", width))}
	above = slices.Concat(m.liveReply(), []string{""}, above, rule)
	below = slices.Concat(rule, below)
	below = below[:min(len(below), max(height-len(input.rows), 0))]
	above = last(above, height-len(input.rows)-len(below))

	f := frame{rows: slices.Concat(above, input.rows, below)}
	for i, row := range f.rows {
		f.rows[i] = ink.Clip(row, width)
	}
	if at := len(above) + input.y; m.busy() && m.question == nil && m.picker == nil {
		// While rows come and go the real cursor rests above them, where no resize can misplace it.
		f.rows[at] = drawCursor(f.rows[at], input.x)
	} else {
		f.x, f.y, f.show = min(input.x, width), at, true
	}
	return f
}

func last(rows []string, count int) []string { return rows[max(len(rows)-max(count, 0), 0):] }

func drawCursor(row string, x int) string {
	rest := ansi.Strip(ansi.TruncateLeft(row, x, "")) + " "
	under, size := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
	return ansi.Truncate(row, x, "") + "\x1b[7m" + under + "\x1b[27m" + ansi.TruncateLeft(row, x+size, "")
}

// liveReply is the end of the reply. It takes at most half the window, since a window that shrinks pushes rows out of reach.
func (m *model) liveReply() []string {
	rows := m.reply.Live(m.width())
	if len(rows) > 0 && m.latest != prose {
		rows = append([]string{""}, rows...)
	}
	room := m.terminal.height / 2
	return last(ink.Fit(last(rows, room), m.width()), room)
}

func (m *model) editorWidth() int { return max(m.width()-promptColumns-1, 2) }

func (m *model) field(e *editor, prompt, placeholder string) field {
	margin := ink.Width(prompt)
	rows, y, left := e.layout(max(m.width()-margin-1, 2))
	for i, row := range rows {
		rows[i] = strings.Repeat(" ", margin) + row
	}
	if rows[0] = m.pen.Ink(ink.Bold.With(ink.Cyan), prompt) + rows[0][margin:]; len(e.text) == 0 {
		rows[0] += m.pen.Ink(ink.Dim, placeholder)
	}
	room := max(m.terminal.height/3, 1)
	first := max(min(y-room/2, len(rows)-room), 0)
	return field{rows[first:min(first+room, len(rows))], margin + ink.Width(left), y - first}
}

func (m *model) placeholder() string {
	switch {
	case !m.pen.Colour: // it would pass for typed text
		return ""
	case m.busy():
		return "Type to steer"
	}
	return "Ask, or give a task"
}

// activity is the work under way, and the messages that wait for it.
func (m *model) activity() (rows []string) {
	if m.busy() {
		rows = m.work.rows(m)
	}
	when := ""
	for i, typed := range m.queue {
		if i == maxQueueRows {
			return append(rows, m.pen.Ink(ink.Dim, "  and "+text.Count(len(m.queue)-i, "more message")))
		}
		if !m.steers(typed) { // and what follows it keeps its place
			when = " · after this turn"
		}
		row := m.pen.Ink(ink.Dim, "  ↳ queued: ") + m.pen.Ink(ink.Plain, text.Line(typed, m.width()))
		rows = append(rows, ink.Clip(row, max(m.width()-ink.Width(when), 20))+m.pen.Ink(ink.Dim, when))
	}
	return rows
}

func (m *model) footer() string {
	s, dot := m.status, m.pen.Ink(ink.Dim, " · ")
	fill, style := "context "+tokens(s.Tokens), ink.Dim
	if s.Window > 0 {
		percent := 100 * s.Tokens / s.Window
		if fill = fmt.Sprintf("context %d%%", percent); m.width() >= 100 {
			fill += " of " + tokens(s.Window)
		}
		if percent >= 75 {
			style = ink.Yellow
		}
	}
	figures := dot + m.pen.Ink(style, fill)
	if s.CostUSD >= 0.1 {
		figures += dot + m.pen.Ink(ink.Dim, fmt.Sprintf("$%.2f", s.CostUSD))
	} else if s.CostUSD > 0 {
		figures += dot + m.pen.Ink(ink.Dim, fmt.Sprintf("$%.4f", s.CostUSD))
	}
	if s.Yes {
		figures += dot + m.pen.Ink(ink.Red, "yolo")
	}
	row := ink.Clip(m.pen.Ink(ink.Dim, s.Model), max(m.width()-ink.Width(figures), 8)) + figures
	if s.Goal != "" {
		row += dot + m.pen.Ink(ink.Cyan, "goal: "+text.Line(s.Goal, 200))
	}
	if m.hint != "" {
		return m.pen.Ink(ink.Yellow, m.hint)
	}
	var keys []string
	if len(m.calls) > 0 {
		keys = append(keys, "ctrl+o unfolds")
	}
	if m.learned {
		keys = append(keys, "ctrl+s skills")
	}
	for ; len(keys) > 0; keys = keys[1:] {
		if hint := strings.Join(keys, " · "); ink.Width(row)+2+ink.Width(hint) <= m.width() {
			return ink.Pad(row, m.width()-ink.Width(hint)) + m.pen.Ink(ink.Dim, hint)
		}
	}
	return row
}

func tokens(count int) string {
	if count < 1000 {
		return fmt.Sprint(count)
	}
	return fmt.Sprintf("%dk", count/1000)
}
