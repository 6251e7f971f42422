package tui

import (
	"strings"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui/ink"
)

// voice is whose rows these are. A blank row parts one from the next.
type voice int

const (
	silence voice = iota
	greeting
	user
	prose
	aside
)

// transcript is what goes into the scrollback.
type transcript struct {
	unprinted []string
	latest    voice
	calls     []call // the latest, to unfold
	learned   bool   // there has been news of a skill
}

func (t *transcript) add(v voice, rows ...string) {
	if len(rows) == 0 {
		return
	}
	if t.latest != silence && (v != t.latest || v == user) && rows[0] != "" {
		t.unprinted = append(t.unprinted, "")
	}
	t.unprinted, t.latest = append(t.unprinted, rows...), v
}

// print adds rows after as much of the reply as has settled.
func (m *model) print(v voice, rows ...string) {
	m.add(prose, m.reply.Settled(m.width())...)
	m.add(v, rows...)
}

func (m *model) endReply() { m.add(prose, m.reply.End(m.width())...) }

func (m *model) say(style ink.Style, sentences string) {
	for line := range strings.Lines(sentences) {
		body := strings.TrimLeft(line, " ")
		margin := line[:len(line)-len(body)]
		m.print(aside, ink.Hang(margin, margin+"  ", m.pen.Ink(style, strings.TrimRight(body, "\r\n")), m.width())...)
	}
}

// result wraps a sentence, or the last column of a table. A line of a diff or of code stays as it is.
func (m *model) result(style ink.Style, line string) []string {
	const minColumn = 14
	last := 0
	if gap := strings.LastIndex(line, "  "); gap >= 0 {
		last = gap + 2
	}
	columns := m.pen.Ink(style, line[:last])
	if line == "" || strings.ContainsAny(line[:1], "+-@ \t") || ink.Width(columns) > m.width()-minColumn {
		return []string{m.pen.Ink(style, line)}
	}
	return ink.Hang(columns, strings.Repeat(" ", ink.Width(columns)), m.pen.Ink(style, line[last:]), m.terminal.width)
}

func (m *model) echo(typed string) {
	var rows []string
	mark := m.pen.Ink(ink.Bold.With(ink.Cyan), "> ")
	for _, line := range m.pen.Lines(ink.Bold, typed) {
		rows, mark = append(rows, ink.Hang(mark, "  ", line, m.width())...), "  "
	}
	m.print(user, rows...)
}

// Said shows a message that the user sent earlier.
func (s *Screen) Said(message string) {
	s.do(func(m *model) { m.echo(text.Clip(message, maxInlineBytes)) })
}

// Write adds to the model's reply, which is Markdown.
func (s *Screen) Write(piece string) {
	s.do(func(m *model) {
		m.reply.Add(piece)
		m.work.doing = "Writing"
	})
}

// EndReply moves the rest of the reply into the transcript.
func (s *Screen) EndReply() {
	s.do(func(m *model) {
		m.endReply()
		m.work.doing = ""
	})
}

// Skill gives news of a skill one row, since Ctrl-S tells the rest.
func (s *Screen) Skill(news string) {
	s.do(func(m *model) {
		const key = "  ctrl+s"
		m.learned = true
		m.print(aside, ink.Clip(m.pen.Ink(ink.Magenta, "✦ "+news), m.width()-len(key))+m.pen.Ink(ink.Dim, key))
	})
}
