package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/text"
)

// maxListed bounds the search for files, since the folder may be a whole home.
const maxListed = 20_000

// completion offers ends for the word before the cursor.
type completion struct {
	menu
	word   string
	hushed bool // until the word changes

	// These are listed in the background, at most once for each message.
	commands, files listing
}

type listing struct {
	items []Item
	asked bool
}

func (m *model) list(l *listing, find func() []Item) []Item {
	if !l.asked {
		l.asked = true
		m.commands = append(m.commands, func() tea.Msg {
			items := find()
			return change(func(m *model) { l.items = items; m.suggest() })
		})
	}
	return l.items
}

// suggest opens the menu for a word that starts with / or @.
func (m *model) suggest() {
	c, start := &m.completion, m.draft.back(m.draft.at, inField)
	word := string(m.draft.text[start:m.draft.at])
	c.hushed = c.hushed && word == c.word
	c.menu, c.word = menu{}, word
	switch folder := m.status.Folder; {
	case c.hushed || m.draft.recalled > 0:
	case start == 0 && strings.HasPrefix(word, "/") && !strings.Contains(word[1:], "/"):
		c.menu = search(m.list(&c.commands, m.Commands), word[1:], false)
	case strings.HasPrefix(word, "@"):
		query := strings.TrimPrefix(word[1:], `"`)
		items := pathsAfter(folder, query)
		if query != "" && len(items) < maxListed/10 {
			near := slices.Clone(items)
			for _, item := range m.list(&c.files, func() []Item { return filesUnder(folder) }) {
				if !strings.HasPrefix(item.Name, query) || !slices.Contains(near, item) {
					items = append(items, item)
				}
			}
		}
		c.menu = search(items, query, false)
	}
}

// tab takes the menu's choice, or completes any word as a path.
func (m *model) tab() {
	c := &m.completion
	if !c.open() && c.word != "" {
		if c.menu = search(pathsAfter(m.status.Folder, c.word), "", false); len(c.found) != 1 {
			return
		}
	}
	if !c.open() {
		return
	}
	name := c.item().Name
	word := name
	if strings.HasPrefix(c.word, "@") {
		word = mention(name)
	}
	if !strings.HasSuffix(name, "/") {
		word += " "
	}
	m.draft.replace(m.draft.back(m.draft.at, inField), m.draft.at, word)
	m.suggest()
}

// unfinished reports whether Enter should complete the word, and not send it.
func (c *completion) unfinished() bool {
	return c.open() && c.item().Name != strings.TrimPrefix(c.word, "@")
}

// pathsAfter lists the entries of one folder that start as a path does.
func pathsAfter(folder, path string) (items []Item) {
	dir, start := filepath.Split(path)
	place := dir
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		place = home + dir[1:]
	} else if !filepath.IsAbs(dir) {
		place = filepath.Join(folder, dir)
	}
	entries, _ := os.ReadDir(place) // what cannot be read is not offered
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' || text.Printable(name) != name || strings.ContainsAny(name, "\n\t") {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		items = append(items, Item{Name: dir + name})
	}
	return items
}

// filesUnder goes breadth first, so that a limit leaves out the deepest.
func filesUnder(folder string) []Item {
	items := pathsAfter(folder, "")
	for i := 0; i < len(items) && len(items) < maxListed; i++ {
		if name := items[i].Name; strings.HasSuffix(name, "/") && !slices.Contains([]string{"node_modules", "vendor", "target", "__pycache__", "venv"}, filepath.Base(name)) {
			items = append(items, pathsAfter(folder, name)...)
		}
	}
	return items
}
