package tui

import (
	"fmt"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// pager shows the calls unfolded, on the alternate screen, since the scrollback cannot be changed.
type pager struct {
	calls  []call
	width  int // that the rows were made for
	rows   []string
	starts []int // of each call
	top    int
}

func (m *model) unfold() {
	if len(m.calls) == 0 {
		m.hint = "there is no tool call to unfold yet"
		return
	}
	m.pager = &pager{calls: m.calls}
	m.pager.lay(m.pen, m.width())
	m.pager.top = m.pager.starts[len(m.calls)-1]
}

func (p *pager) lay(pen ink.Pen, width int) {
	before := max(len(p.rows), 1)
	p.width, p.rows, p.starts = width, nil, nil
	for _, c := range p.calls {
		p.starts, p.rows = append(p.starts, len(p.rows)), append(p.rows, c.unfolded(pen, width)...)
	}
	p.top = p.top * len(p.rows) / before
}

// press obeys a key, and reports whether the pager stays open.
func (p *pager) press(key string, page int) bool {
	switch key {
	case "esc", "q", "ctrl+o", "ctrl+c", "ctrl+d":
		return false
	case "left":
		to := 0
		for _, start := range p.starts {
			if start < p.top {
				to = start
			}
		}
		p.top = to
	case "right":
		for _, start := range p.starts {
			if start > p.top {
				p.top = start
				break
			}
		}
	default:
		p.top += map[string]int{
			"up": -1, "k": -1, "down": 1, "j": 1, "enter": 1, "pgup": -page, "b": -page, "pgdown": page, "space": page,
			"home": -len(p.rows), "g": -len(p.rows), "end": len(p.rows), "shift+g": len(p.rows),
		}[key]
	}
	return true
}

func (p *pager) view(m *model) []string {
	if p.width != m.width() {
		p.lay(m.pen, m.width())
	}
	page := max(m.terminal.height-1, 1)
	p.top = max(min(p.top, len(p.rows)-page), 0)
	rows := make([]string, page, page+1)
	shown := copy(rows, p.rows[p.top:])
	keys := fmt.Sprintf("esc folds · ↑↓ scroll · ←→ other calls · %d-%d of %d", p.top+1, p.top+shown, len(p.rows))
	return append(rows, ink.Clip(m.pen.Ink(ink.Magenta, keys), m.width()))
}
