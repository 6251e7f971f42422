package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui/ink"
)

// patience is how long stopping may take before another Ctrl-C ends the program.
const patience = 2 * time.Second

func (m *model) press(msg tea.KeyPressMsg) {
	key, again := msg.Keystroke(), m.interrupted
	m.hint, m.interrupted = "", false
	switch {
	case key == "ctrl+z":
		if m.failure = m.terminal.suspend(); m.failure != nil {
			m.commands = append(m.commands, tea.Quit)
		}
	case m.pager != nil:
		if !m.pager.press(key, m.terminal.height-1) {
			m.pager = nil
		}
	case m.picker != nil:
		m.pressInPicker(msg)
	case m.question != nil && m.pressInQuestion(msg):
	case key == "ctrl+c":
		m.interrupt(again)
	case m.completion.move(key):
	default:
		m.pressInEditor(msg)
	}
}

func (m *model) interrupt(again bool) {
	switch {
	case m.busy() && !m.work.stopped.IsZero() && time.Since(m.work.stopped) > patience:
		m.abandoned, m.commands = true, append(m.commands, tea.Quit)
	case m.busy():
		m.draft.kill(0, len(m.draft.text))
		m.halt()
		m.suggest()
	case again && m.reader != nil:
		m.reader(Message{}, context.Canceled)
		m.reader = nil
	default:
		m.draft.kill(0, len(m.draft.text))
		m.draft.recalled, m.interrupted, m.hint = 0, true, "ctrl+c again leaves"
		m.suggest()
	}
}

func (m *model) pressInEditor(msg tea.KeyPressMsg) {
	d := &m.draft
	switch key := msg.Keystroke(); {
	case key == "tab", key == "enter" && m.completion.unfinished():
		m.tab()
		return
	case key == "enter" && d.at > 0 && d.text[d.at-1] == '\\':
		d.replace(d.at-1, d.at, "\n")
	case key == "enter":
		m.submit()
	case slices.Contains([]string{"shift+enter", "alt+enter", "ctrl+enter", "ctrl+j"}, key):
		d.insert("\n")
	case key == "esc" && m.completion.open():
		m.completion.hushed = true
	case (key == "esc" || key == "alt+esc") && m.busy():
		m.halt()
	case key == "ctrl+d" && len(d.text) == 0:
		m.leaving = true
		m.deliver()
	case key == "up" || key == "ctrl+p":
		if len(d.text) == 0 && len(m.queue) > 0 {
			m.unqueue()
		} else if !d.climb(-1, m.editorWidth()) {
			d.recall(1, m.Mask)
		}
	case key == "down" || key == "ctrl+n":
		if !d.climb(1, m.editorWidth()) {
			d.recall(-1, m.Mask)
		}
	case key == "ctrl+r":
		m.searchHistory()
	case key == "ctrl+o":
		m.unfold()
	case key == "ctrl+s" && !slices.Contains(m.queue, m.Inspect):
		m.enqueue(m.Inspect)
	case key == "ctrl+l":
		m.terminal.clear()
	case key == "backspace" && d.eraseLabel():
	default:
		d.key(msg)
		d.recalled = 0
	}
	m.suggest()
}

func (e *editor) key(msg tea.KeyPressMsg) {
	if msg.Text != "" && !msg.Mod.Contains(tea.ModAlt) && !msg.Mod.Contains(tea.ModCtrl) {
		e.insert(text.Printable(msg.Text))
	} else {
		e.edit(msg.Keystroke())
	}
}

func (m *model) paste(s string) {
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	switch {
	case len(s) > m.MaxBytes:
		m.tooLarge()
	case m.pager != nil:
	case m.picker != nil:
		m.picker.query.insert(text.Printable(text.Line(s, 200)))
		m.picker.refresh()
	case m.question != nil && m.question.armed:
		m.question.answer.insert(m.draft.fold(s))
	default:
		m.keepQuestionWaiting()
		m.draft.paste(s)
		m.suggest()
	}
}

func (m *model) tooLarge() {
	m.say(ink.Red, fmt.Sprintf("That is larger than %d MiB. Put the text in a file, and name the file in your message.", m.MaxBytes>>20))
}

func (m *model) submit() {
	typed := strings.TrimSpace(m.draft.String())
	whole := m.draft.unfold(typed)
	if len(whole) > m.MaxBytes {
		m.tooLarge()
		return
	}
	m.draft.set("")
	if m.completion = (completion{}); strings.TrimSpace(whole) != "" && typed != "!" {
		m.draft.remember(whole)
		m.enqueue(typed)
	}
}

func (m *model) enqueue(typed string) {
	m.queue, m.leaving = append(m.queue, typed), false
	m.deliver()
}
