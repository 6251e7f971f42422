package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// A question takes keys only once the keyboard has been quiet for this long, so that nothing typed ahead answers it.
const quietTime = 500 * time.Millisecond

// Question is answered with a line. What it is about belongs in the transcript, which has room for all of it.
type Question struct {
	Prompt  string
	Choices []Item // the arrow keys type their names
	Listed  bool   // the transcript has the choices already
	Hidden  bool
}

type question struct {
	Question
	menu
	answer editor
	armed  bool
	picked bool // the answer came from an arrow key, and typing replaces it
	keys   int  // that came too early
	finish func(string, error)
}

// Ask waits for an answer. Escape stops the work that asked.
func (s *Screen) Ask(ctx context.Context, asked Question) (string, error) {
	q := &question{Question: asked, menu: search(asked.Choices, "", false)}
	q.chosen, q.armed = -1, asked.Hidden // a secret must never land in the editor
	return await(ctx, s, func(m *model, finish func(string, error)) {
		if m.question != nil {
			m.question.finish("", context.Canceled)
		}
		m.endReply()
		q.finish, m.question, m.pager, m.picker = finish, q, nil, nil
		m.keepQuestionWaiting()
	}, func(m *model) {
		if m.question == q {
			m.question = nil
		}
	})
}

// Propose puts the whole of a call into the transcript, with the change that it would make.
func (s *Screen) Propose(call, diff string) {
	s.do(func(m *model) {
		m.endReply()
		rows := ink.Fit(append(m.pen.Lines(ink.Bold, call), drawDiff(m.pen, diff)...), m.width()-2)
		for i, row := range rows {
			rows[i] = m.pen.Ink(ink.Yellow, "┃ ") + row
		}
		m.print(aside, append([]string{""}, rows...)...)
	})
}

// Queue takes words as if they had been typed during the turn.
func (s *Screen) Queue(words string) { s.do(func(m *model) { m.enqueue(m.draft.fold(words)) }) }

func (m *model) keepQuestionWaiting() {
	if q := m.question; q != nil {
		q.keys++
		keys := q.keys
		m.after(quietTime, change(func(m *model) {
			if q.keys == keys && m.Ready(0) {
				m.keepQuestionWaiting()
			} else if q.keys == keys {
				q.armed = true
			}
		}))
	}
}

// pressInQuestion reports whether the question took a key.
func (m *model) pressInQuestion(msg tea.KeyPressMsg) bool {
	q, key := m.question, msg.Keystroke()
	switch {
	case key == "esc" || key == "ctrl+c" || q.armed && key == "ctrl+d" && len(q.answer.text) == 0:
		if words := q.answer.String(); words != "" && !q.Hidden && q.chosen < 0 {
			m.draft.set(strings.TrimSpace(m.draft.String() + " " + words))
		}
		if m.question = nil; m.busy() {
			m.halt()
		}
		q.finish("", context.Canceled)
	case !q.armed:
		m.keepQuestionWaiting()
		return key == "ctrl+r" || key == "ctrl+o" // these would cover it
	case key == "enter" || key == "ctrl+j":
		if m.question = nil; !q.Hidden {
			m.say(ink.Dim, q.Prompt+m.Mask(q.answer.String()))
		}
		q.finish(m.draft.unfold(q.answer.String()), nil)
	case q.move(key):
		q.answer.set(q.item().Name)
		q.picked = true
	default:
		if q.picked && msg.Text != "" && msg.Text != "," {
			q.answer.set("")
		}
		q.picked = false
		q.answer.key(msg)
		q.chosen = slices.IndexFunc(q.Choices, func(choice Item) bool { return strings.EqualFold(choice.Name, q.answer.String()) })
	}
	return true
}

func (q *question) view(m *model) (field, []string) {
	shown, prompt := &q.answer, m.pen.Ink(ink.Plain, q.Prompt)
	if q.Hidden {
		shown = &editor{}
	}
	var lead []string
	if ink.Width(prompt) > m.width()/2 {
		lead, prompt = last(ink.Fit(ink.Wrap(m.pen.Ink(ink.Bold, q.Prompt), m.width()), m.width()), m.terminal.height/3), "> "
	}
	input := m.field(shown, prompt, "")
	input.rows, input.y = append(lead, input.rows...), input.y+len(lead)
	var rows []string
	for i, choice := range q.Choices {
		mark, style := "  ", ink.Plain
		if i == q.chosen {
			mark, style = "❯ ", ink.Bold.With(ink.Cyan)
		}
		if !q.Listed || i == q.chosen {
			rows = append(rows, m.pen.Ink(ink.Bold.With(ink.Cyan), mark+choice.Name)+"  "+m.pen.Ink(style, choice.Detail))
		}
	}
	keys := "enter answers · esc stops"
	if len(q.Choices) > 0 {
		keys = "↑↓ chooses · " + keys
	}
	return input, append(rows, m.pen.Ink(ink.Dim, keys))
}
