package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// Item is a row of a menu.
type Item struct {
	Name   string
	Detail string
}

// menu is the items that fit what has been typed, the best first.
type menu struct {
	items  []Item
	found  []int
	chosen int
}

// search keeps the items that hold every word of query. Those that start with it come first.
func search(items []Item, query string, inDetail bool) menu {
	m, words, ranks := menu{items: items}, strings.Fields(strings.ToLower(query)), make([]int, len(items))
	for i, item := range items {
		name := strings.ToLower(item.Name)
		whole := name
		if inDetail {
			whole += " " + strings.ToLower(item.Detail)
		}
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(whole, word) }) {
			continue
		}
		if m.found = append(m.found, i); len(words) > 0 {
			name = strings.TrimPrefix(name, "/")
			base := name[strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1:]
			ranks[i] = slices.Index([]bool{name == words[0], strings.HasPrefix(name, words[0]), strings.HasPrefix(base, words[0]), true}, true)
		}
	}
	slices.SortStableFunc(m.found, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return m
}

func (m *menu) open() bool { return len(m.found) > 0 }
func (m *menu) item() Item { return m.items[m.found[m.chosen]] }

// move obeys a key, if it is one that moves the choice.
func (m *menu) move(key string) bool {
	step := map[string]int{"up": -1, "ctrl+p": -1, "shift+tab": -1, "down": 1, "ctrl+n": 1}[key]
	if step == 0 || !m.open() {
		return false
	}
	m.chosen = (max(m.chosen, -max(step, 0)) + step + len(m.found)) % len(m.found)
	return true
}

func (m *menu) rows(pen ink.Pen, width, height int) (rows []string) {
	if len(m.found) > height {
		height = max(height-1, 1)
	}
	first := max(min(m.chosen-height/2, len(m.found)-height), 0)
	shown, names, details := m.found[first:min(first+height, len(m.found))], 0, 0
	for _, i := range shown {
		names, details = max(names, ink.Width(pen.Ink(ink.Plain, m.items[i].Name))), max(details, len(m.items[i].Detail))
	}
	names = min(names, width-4-min(details, width*2/5))
	for n, i := range shown {
		mark, style := "  ", ink.Plain
		if first+n == m.chosen {
			mark, style = "❯ ", ink.Bold.With(ink.Cyan)
		}
		rows = append(rows, ink.Pad(ink.Clip(pen.Ink(style, mark+m.items[i].Name), names+2), names+4)+pen.Ink(ink.Dim, m.items[i].Detail))
	}
	if len(m.found) > len(shown) {
		rows = append(rows, pen.Ink(ink.Dim, fmt.Sprintf("  %d of %d", m.chosen+1, len(m.found))))
	}
	return rows
}
