package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui/ink"
)

const maxPickerRows = 12

// picker is a list that typing narrows.
type picker struct {
	menu
	title  string
	query  editor
	finish func(index int, err error)
}

// Pick has the user choose an item, and returns its index, or -1 if they chose none.
func (s *Screen) Pick(ctx context.Context, title string, items []Item) (int, error) {
	return await(ctx, s, func(m *model, finish func(int, error)) { m.pick(title, items, finish) }, func(m *model) { m.picker = nil })
}

func (m *model) pick(title string, items []Item, finish func(int, error)) {
	m.pager, m.picker = nil, &picker{menu: search(items, "", true), title: title, finish: finish}
}

func (m *model) searchHistory() {
	history := slices.Clone(m.draft.history)
	slices.Reverse(history)
	items := make([]Item, len(history))
	for i, sent := range history {
		history[i] = m.Mask(sent)
		items[i].Name = text.Line(text.Head(history[i], 1000), 300)
	}
	m.pick("History", items, func(i int, _ error) {
		if i >= 0 {
			m.draft.set(m.draft.fold(history[i]))
		}
	})
}

func (p *picker) refresh() { p.menu = search(p.items, p.query.String(), true) }

func (m *model) pressInPicker(msg tea.KeyPressMsg) {
	switch p, key := m.picker, msg.Keystroke(); {
	case key == "esc" || key == "ctrl+c" || key == "ctrl+d":
		m.picker = nil
		p.finish(-1, nil)
	case (key == "enter" || key == "tab" || key == "ctrl+j") && p.open():
		m.picker = nil
		p.finish(p.found[p.chosen], nil)
	case !p.move(key):
		p.query.key(msg)
		p.refresh()
	}
}

func (p *picker) view(m *model) (field, []string) {
	rows := p.rows(m.pen, m.width(), min(maxPickerRows, m.terminal.height/2))
	if !p.open() {
		rows = []string{m.pen.Ink(ink.Dim, "  Nothing matches.")}
	}
	return m.field(&p.query, p.title+": ", ""), append(rows, m.pen.Ink(ink.Dim, "type to search · enter chooses · esc goes back"))
}
