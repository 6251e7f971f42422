package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tui"
	"github.com/assay-agent/assay/internal/tui/ink"
)

const (
	historyLength   = 500
	maxHistoryBytes = 64 << 10 // of one message
	recapTurns      = 3
)

// drawable reports whether the chat can have a screen. Otherwise it goes line by line.
func (c *console) drawable() bool {
	return c.interactive() && c.out.terminal && !c.json && os.Getenv("TERM") != "dumb"
}

func (ch *chat) openScreen(ctx context.Context) error {
	folder := ch.session.Conversation().Folder
	history, err := ch.app.Store.Typed(folder, historyLength, maxHistoryBytes)
	if err != nil {
		return err
	}
	ch.endLine()
	screen, err := tui.Open(tui.Options{
		In: ch.in.file, Out: ch.out.file, Ready: ch.in.ready, Colour: ch.out.colour, MaxBytes: maxInputBytes,
		Typed: text.Decode(ch.in.buffered), History: history, Mask: ch.app.Home.Mask, Inspect: "/learned",
		Commands: func() []tui.Item { return ch.completions(ctx) },
	})
	if err != nil {
		return err
	}
	if ch.screen.Store(screen); !ch.quiet {
		screen.Greet(version(), abbreviated(folder))
	}
	return nil
}

// closeScreen gives the terminal back, if a screen has it.
func (c *console) closeScreen() {
	if screen := c.screen.Swap(nil); screen != nil {
		screen.Close()
	}
}

// closeScreenOnPanic is deferred by goroutines, whose panics skip the chat's own clean-up.
func (c *console) closeScreenOnPanic() {
	if fault := recover(); fault != nil {
		c.closeScreen()
		panic(fault)
	}
}

func abbreviated(folder string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(folder+"/", home+"/") {
		return "~" + folder[len(home):]
	}
	return folder
}

func (ch *chat) completions(ctx context.Context) (items []tui.Item) {
	var aliases []tui.Item
	for _, command := range ch.slashCommands() {
		items = append(items, tui.Item{Name: command.names[0], Detail: command.help})
		for _, alias := range command.names[1:] {
			aliases = append(aliases, tui.Item{Name: alias, Detail: "the same as " + command.names[0]})
		}
	}
	slices.SortFunc(items, func(a, b tui.Item) int { return cmp.Compare(a.Name, b.Name) })
	skills, _ := ch.app.Library.List(ctx) // /skills says what is wrong
	for _, s := range skills {
		items = append(items, tui.Item{Name: "/" + text.Printable(strings.Join(strings.Fields(s.Ref), "-")), Detail: "skill: " + text.Line(s.Description, 200)})
	}
	return append(items, aliases...)
}

func (ch *chat) showStatus(ctx context.Context, screen *tui.Screen) {
	gauge, _ := ch.session.Gauge() // a store that fails also fails the turn, which says so
	model := ch.session.Model(ctx)
	screen.SetStatus(tui.Status{
		Model: model.Name, Window: model.ContextWindow, Tokens: gauge.Tokens, CostUSD: gauge.CostUSD,
		Goal: cmp.Or(gauge.Goal.Text, strings.Join(gauge.Goal.Checks, ", ")), Folder: ch.session.Conversation().Folder, Yes: ch.flags.yes,
	})
}

// readScreen returns the next message, with its files attached. A !command is run here, and is no message.
func (ch *chat) readScreen(ctx context.Context, screen *tui.Screen, stop func()) (string, error) {
	_, _ = ch.session.Goal() // catches up with an undo, or another process
	ch.showStatus(ctx, screen)
	waiting, stopWaiting := interruptible(ctx)
	message, err := screen.Read(waiting, stop)
	if stopWaiting(); err != nil {
		return "", err
	}
	if message.Command != "" {
		ch.runForUser(ctx, screen, message.Command)
		return "", nil
	}
	if message.Mentions == nil || !ch.reachesModel(ctx, message.Text) {
		return message.Text, nil
	}
	for _, name := range message.Mentions {
		switch added, err := ch.session.Mention(ctx, &ch.next, name); {
		case err != nil:
			ch.notice(err.Error())
		case added != "":
			ch.progress("  + " + added)
		case strings.ContainsAny(name, "./") && !strings.HasSuffix(name, "/"):
			ch.notice("There is no file " + name + " to attach.")
		}
	}
	return message.Text, nil
}

// reachesModel reports whether a message starts a turn. The files of one that does not would go with the next.
func (ch *chat) reachesModel(ctx context.Context, message string) bool {
	name, _, _ := strings.Cut(message, " ")
	if !isSlashCommand(message) || name == "/learn" || name == "/goal" {
		return true
	}
	id, _ := ch.app.SkillCommand(ctx, message) // running the command says what is wrong
	return id != "" && !slices.ContainsFunc(ch.slashCommands(), func(c slashCommand) bool { return slices.Contains(c.names, name) })
}

func (ch *chat) runForUser(ctx context.Context, screen *tui.Screen, command string) {
	screen.Doing("Running")
	output, ending, err := ch.session.RunForUser(ctx, &ch.next, command)
	if err != nil {
		ch.failure(err.Error())
		return
	}
	screen.Print(ink.Plain, output)
	ch.progress("· " + ending + "; the model sees this with your next message")
}

// continuing names the conversation that is taken up, and on a screen shows its last turns.
func (ch *chat) continuing() {
	ch.progress("Continuing: " + ch.session.Title())
	screen := ch.screen.Load()
	if screen == nil || ch.quiet {
		return
	}
	entries, err := ch.app.Record(ch.session.Conversation())
	if err != nil {
		ch.failure(err.Error())
	}
	entries = journal.Live(entries)
	var starts []int
	for i, entry := range entries {
		if _, ok := entry.Body.(*journal.Request); ok {
			starts = append(starts, i)
		}
	}
	if hidden := len(starts) - recapTurns; hidden > 0 {
		entries = entries[starts[hidden]:]
		ch.progress(fmt.Sprintf("· `assay sessions show %s` has the %s before these", ch.session.ID(), text.Count(hidden, "turn")))
	}
	v := &view{console: ch.console, live: true}
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Request:
			screen.Said(body.Text)
		case *journal.Steer:
			screen.Said(body.Text)
		case *journal.Reply:
			screen.Write(body.Message.Text)
			screen.EndReply()
		case *journal.Call, *journal.Result:
			v.show(agent.Event{Entry: &entry})
		}
	}
}

// pickConversation returns the id of the one that the user chooses, or "". This folder's come first.
func (ch *chat) pickConversation(ctx context.Context, screen *tui.Screen) (string, error) {
	all, err := ch.app.Store.Conversations(journal.Filter{Limit: historyLength})
	if err != nil {
		return "", err
	}
	var here, elsewhere []*journal.Conversation
	for _, c := range all {
		if c.Folder != ch.session.Conversation().Folder {
			elsewhere = append(elsewhere, c)
		} else if c.ID != ch.session.ID() {
			here = append(here, c)
		}
	}
	if all = slices.Concat(here, elsewhere); len(all) == 0 {
		ch.progress("There is no other conversation yet.")
		return "", nil
	}
	items := make([]tui.Item, len(all))
	for i, c := range all {
		if items[i] = (tui.Item{Name: cmp.Or(c.Title, c.ID), Detail: c.Updated.Format(minuteLayout) + " · " + text.Count(c.Turns, "turn")}); i >= len(here) {
			items[i].Detail += " · " + cmp.Or(abbreviated(c.Folder), "imported")
		}
	}
	chosen, err := screen.Pick(ctx, "Resume", items)
	if err != nil || chosen < 0 {
		return "", err
	}
	return all[chosen].ID, nil
}
