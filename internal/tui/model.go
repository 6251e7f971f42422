package tui

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/assay-agent/assay/internal/tui/ink"
	"github.com/assay-agent/assay/internal/tui/markdown"
)

const (
	frameTime = 25 * time.Millisecond
	spinTime  = 100 * time.Millisecond
)

// change is a message from another goroutine.
type change func(*model)

type (
	paintMsg struct{}
	spinMsg  struct{}
)

// model is the screen's state. Only Bubble Tea's loop touches it.
type model struct {
	Options
	pen      ink.Pen
	terminal terminal
	status   Status
	hint     string // in the footer, until the next key

	transcript
	reply markdown.Stream
	work  work

	draft      draft
	completion completion
	queue      []string // as typed
	question   *question
	picker     *picker
	pager      *pager

	reader func(Message, error) // set while the caller waits for a message
	stop   func()

	leaving, interrupted, abandoned bool
	failure                         error

	painting, spinning bool // a message for that is on its way
	commands           []tea.Cmd
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return nil }

// View implements tea.Model. The terminal draws instead, at most once in a frameTime.
func (m *model) View() tea.View { return tea.View{} }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case paintMsg:
		m.painting = false
		m.paint()
		return m, nil
	case spinMsg:
		m.spinning = false
	case change:
		msg(m)
	case tea.KeyPressMsg:
		m.press(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	}
	m.schedule(&m.painting, frameTime, paintMsg{})
	if m.busy() && m.picker == nil && m.pager == nil && m.question == nil {
		m.schedule(&m.spinning, spinTime, spinMsg{})
	}
	commands := m.commands
	m.commands = nil
	return m, tea.Batch(commands...)
}

func (m *model) schedule(due *bool, wait time.Duration, msg tea.Msg) {
	if !*due {
		*due = true
		m.after(wait, msg)
	}
}

func (m *model) after(wait time.Duration, msg tea.Msg) {
	m.commands = append(m.commands, tea.Tick(wait, func(time.Time) tea.Msg { return msg }))
}

func (m *model) paint() {
	if m.terminal.cooked == nil {
		return
	}
	if m.terminal.measure(); m.pager != nil {
		m.terminal.cover(m.pager.view(m))
		return
	}
	m.add(prose, m.reply.Settled(m.width())...)
	m.terminal.draw(m.unprinted, m.frame())
	m.unprinted = nil
}

// width leaves the last column free, since terminals disagree on what writing there does.
func (m *model) width() int { return max(m.terminal.width-1, 4) }

func (m *model) busy() bool { return !m.work.since.IsZero() }

// rest ends the work on a message.
func (m *model) rest() {
	m.endReply()
	m.work = work{}
}

// deliver gives the reader the first message that waits.
func (m *model) deliver() {
	reader := m.reader
	switch {
	case reader == nil:
	case len(m.queue) > 0:
		m.reader, m.work = nil, work{since: time.Now()}
		reader(m.dequeue(), nil)
	case m.leaving:
		m.reader = nil
		reader(Message{}, io.EOF)
	}
}

func (m *model) dequeue() Message {
	typed := m.queue[0]
	m.queue = m.queue[1:]
	m.echo(m.Mask(typed))
	return m.draft.message(typed)
}

func (m *model) steering() (said []string) {
	for len(m.queue) > 0 && m.steers(m.queue[0]) && m.work.stopped.IsZero() {
		said = append(said, m.dequeue().Text)
	}
	return said
}

// steers reports whether a message can join a turn. A command, or a message with files, waits for its end.
func (m *model) steers(typed string) bool {
	return !isCommand(typed) && !slices.ContainsFunc(mentions(typed), m.mayBeFile)
}

func isCommand(typed string) bool { return strings.IndexAny(typed, "/!") == 0 }

// mayBeFile tells a path from a word such as the one in @property.
func (m *model) mayBeFile(word string) bool {
	word = strings.TrimRight(word, ".,;:!?)")
	_, err := os.Stat(filepath.Join(m.status.Folder, word))
	return err == nil || strings.ContainsAny(word, "./")
}

// halt stops the work, and gives back what was waiting for it.
func (m *model) halt() {
	if m.work.stopped.IsZero() {
		m.work.stopped = time.Now()
	}
	m.stop()
	m.unqueue()
}

func (m *model) unqueue() {
	if len(m.queue) == 0 {
		return
	}
	// Commands go last, since words that followed one would be run as part of it.
	var words, commands []string
	for _, typed := range append(m.queue, strings.TrimSpace(m.draft.String())) {
		if isCommand(typed) {
			commands = append(commands, typed)
		} else if typed != "" {
			words = append(words, typed)
		}
	}
	m.draft.set(strings.Join(append(words, commands...), "\n"))
	m.queue = nil
}
