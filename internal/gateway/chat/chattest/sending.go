package chattest

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// hostile is text that some platform would take for markup, a command or a ping.
var hostile = []string{
	"@everyone @here @all @channel @room @someone",
	"<!channel> <!here> <@U012AB3CD> <@&1234>",
	`<at user_id="all">x</at> <b>b</b> a < b & c`,
	"漢字 😀 é",
}

func showsTextAndPingsNobody(b *Bot) {
	room, to := b.converse(b.widest())
	id := b.Send(chat.Outgoing{Address: to, Text: "See " + strings.Join(hostile, " ")})
	b.See(room, "See ")
	b.Send(chat.Outgoing{Address: to, Text: "one\r\nQUIT :two\r\n.\r\nBcc: three"})
	b.expectHarmless(b.See(room, "Bcc: three"), append([]string{"one", "QUIT :two"}, hostile...))
	if editor, ok := b.Adapter.(chat.Editor); ok {
		b.edit(editor, id, chat.Outgoing{Address: to, Text: "Now " + strings.Join(hostile, " ")})
		b.expectHarmless(b.See(room, "Now "), hostile)
	}
}

func (b *Bot) expectHarmless(all []Shown, parts []string) {
	b.t.Helper()
	for _, part := range parts {
		if !strings.Contains(read(all), part) {
			b.t.Errorf("the user sees %q, without %q", read(all), part)
		}
	}
	for _, shown := range all {
		if shown.Pinged {
			b.t.Errorf("%q pinged someone", shown.Text)
		}
	}
}

func sendsAllThatFits(b *Bot) {
	const end = "END"
	room, to := b.converse(Private)
	fits := b.Adapter.Traits().Fits
	for i, kind := range []struct{ before, unit, after, mark string }{
		{"", "ж word ", "", "ж"},
		{"", "漢", "", "漢"},
		{"", "😀", "", "😀"},
		{"", `ю < & " @a `, "", "ю"},
		{"", "**я** ", "", "я"},
		{"", "щ\n\n", "", "щ"},
		{"```\n", "ф <\t>\n", "```\n", "ф"},
	} {
		text := func(n int) string { return kind.before + strings.Repeat(kind.unit, n) + kind.after + end }
		tooMany := 1
		for ; fits(text(tooMany)); tooMany *= 2 {
			if tooMany > chat.MaxEventBytes {
				b.t.Fatalf("Fits sets no limit to %q", kind.unit)
			}
		}
		n := sort.Search(tooMany, func(n int) bool { return !fits(text(n + 1)) })
		if n == 0 {
			b.t.Fatalf("not even %q fits", text(1))
		}
		message := chat.Outgoing{Address: to, Text: text(n)}
		id := b.Send(message)
		all := b.seeing(room, "the end of the longest "+kind.unit, func(all []Shown) bool { return strings.Count(read(all), end) > i })
		if got := strings.Count(read(all), kind.mark); got != n {
			b.t.Errorf("%d times %q fit, but the user sees %d", n, kind.unit, got)
		}
		if editor, ok := b.Adapter.(chat.Editor); ok && i%3 == 0 {
			message.Text = strings.ReplaceAll(message.Text, kind.mark, "э")
			b.edit(editor, id, message)
		}
	}
}

// shown waits for the message of an id to match.
func (b *Bot) shown(room Room, id, what string, match func(Shown) bool) Shown {
	b.t.Helper()
	wanted := func(shown Shown) bool { return shown.ID == id && match(shown) }
	all := b.seeing(room, what+" in message "+id, func(all []Shown) bool { return slices.ContainsFunc(all, wanted) })
	return all[slices.IndexFunc(all, wanted)]
}

func reading(words string) func(Shown) bool {
	return func(shown Shown) bool { return strings.TrimSpace(shown.Text) == words }
}

func linksReplies(b *Bot) {
	room := b.Listen(Private)
	question := b.Hear(probe)
	id := b.Send(chat.Outgoing{Address: question.Address, ReplyTo: question.ID, Text: "an answer"})
	if got := b.shown(room, id, "an answer", reading("an answer")); got.ReplyTo != question.ID {
		b.t.Errorf("the answer replies to %q, want %q", got.ReplyTo, question.ID)
	}
	b.Say(room, Said{Text: "/good", ReplyTo: id})
	if got := b.Hear("/good"); got.ReplyTo != id || got.Text != "/good" {
		b.t.Errorf("got %+v, want only /good, in reply to %q", got, id)
	}
}

func staysInThreads(b *Bot) {
	room, to := b.converse(Thread)
	b.expectFrom(room, b.Hear(probe))
	b.Send(chat.Outgoing{Address: to, Text: "in the thread"})
	b.See(room, "in the thread")
	if to.Thread == "" {
		return // the platform's threads are chats of their own
	}
	b.Send(chat.Outgoing{Address: chat.Address{Chat: to.Chat, Group: true}, Text: "outside it"})
	b.Send(chat.Outgoing{Address: room.Address, Text: "from a job"})
	if got := read(b.See(room, "from a job")); strings.Contains(got, "outside it") {
		b.t.Errorf("the thread shows %q", got)
	}
}

func (b *Bot) edit(editor chat.Editor, id string, message chat.Outgoing) {
	b.t.Helper()
	message.Key = newKey()
	b.paced(message.Address, func() { b.must(editor.Edit(b.t.Context(), id, message)) })
}

func edits(b *Bot) {
	editor, ok := b.Adapter.(chat.Editor)
	if !ok {
		b.t.Skip("the adapter is no Editor")
	}
	room, to := b.converse(Private)
	id := b.Send(chat.Outgoing{Address: to, Text: "a draft"})
	for _, text := range []string{"a longer draft", "a longer draft", "the answer"} {
		b.edit(editor, id, chat.Outgoing{Address: to, Text: text})
	}
	b.shown(room, id, "the answer", reading("the answer"))
	if all := b.See(room, "the answer"); len(all) != 1 || !all[0].Edited {
		b.t.Errorf("the user sees %+v, want one edited message", all)
	}
	b.Say(room, Said{Text: "thanks"})
	b.expectNews(room, "thanks")
}

func types(b *Bot) {
	typist, ok := b.Adapter.(chat.Typist)
	if !ok {
		b.t.Skip("the adapter is no Typist")
	}
	b.need(Typing)
	room := b.Listen(Private)
	question := b.Hear(probe)
	b.must(typist.Typing(b.t.Context(), question.Address, question.ID))
	Eventually(b.t, "the user to see the bot type", func() bool {
		typing, err := rigAs[Watcher](b).SawTyping(room)
		b.must(err)
		return typing
	})
}

func sendsFiles(b *Bot) {
	if !b.Adapter.Traits().Files {
		b.t.Skip("Traits.Files is not set")
	}
	room, to := b.converse(Private)
	for _, file := range []*chat.File{sample("résumé 1.pdf", "application/pdf"), sample("chart.png", "image/png")} {
		id := b.Send(chat.Outgoing{Address: to, File: file})
		has := func(shown Shown) bool {
			// Pictures lose their names on some platforms.
			return shown.File != nil && bytes.Equal(shown.File.Data, file.Data) &&
				(shown.File.Name == file.Name || file.Type == "image/png" && shown.File.Name == "")
		}
		b.seeing(room, file.Name, func(all []Shown) bool { return slices.ContainsFunc(all, has) })
		if id == "" {
			b.t.Errorf("%s has no id", file.Name)
		}
	}
}

func offersButtons(b *Bot) {
	if !b.Adapter.Traits().Buttons {
		b.t.Skip("Traits.Buttons is not set")
	}
	room, to := b.converse(Private)
	message := chat.Outgoing{Address: to, Text: "May I"}
	labels := []string{"Once", "Always", "No <&>", "漢字", strings.Repeat("w", 20)}
	for i, label := range labels {
		message.Buttons = append(message.Buttons, chat.Button{Label: label, Data: strings.Repeat(string(rune('a'+i)), chat.MaxButtonData-2) + ":1"})
	}
	id := b.Send(message)
	b.shown(room, id, "five buttons", func(shown Shown) bool { return slices.Equal(shown.Buttons, labels) })
	for _, button := range message.Buttons[1:3] {
		b.must(rigAs[Presser](b).Press(room, id, button.Label))
		b.expectFrom(room, b.Event("a press", func(event chat.Incoming) bool { return event.Press == button.Data }))
	}
	if news := b.news(); len(news) != 2 {
		b.t.Errorf("got %+v, want two presses with ids of their own", news)
	}
	if editor, ok := b.Adapter.(chat.Editor); ok {
		b.edit(editor, id, chat.Outgoing{Address: to, Text: "Allowed"})
		b.shown(room, id, "no buttons", func(shown Shown) bool { return reading("Allowed")(shown) && len(shown.Buttons) == 0 })
	}
}

func postsOncePerKey(b *Bot) {
	room, to := b.converse(Private)
	message := chat.Outgoing{Key: newKey(), Address: to, Text: "only once"}
	if first, second := b.Send(message), b.Send(message); first != second {
		b.t.Errorf("one key gave the ids %q and %q", first, second)
	}
	b.Send(chat.Outgoing{Address: to, Text: "the next"})
	if got := read(b.See(room, "the next")); strings.Count(got, "only once") != 1 {
		b.t.Errorf("the user sees %q", got)
	}
}

func sendsWithoutListening(b *Bot) {
	room := b.Listen(Private)
	b.Open(b.rig.Settings())
	if b.Adapter.Traits().Session {
		b.expectSendFault(room.Address, chat.Passing)
		b.Start()
		b.settle(room)
	}
	b.Send(chat.Outgoing{Address: room.Address, Text: "from a job"})
	b.See(room, "from a job")
}

func reportsLimits(b *Bot) {
	room, to := b.converse(Private)
	want, err := rigAs[Limiter](b).Limit()
	b.must(err)
	message := chat.Outgoing{Key: newKey(), Address: to, Text: "in a hurry"}
	_, err = b.Try(message)
	b.expectFault("Send", err, chat.Limited)
	_, wait := chat.FaultOf(err)
	if want > 0 && (wait < want || wait > want+time.Second) { // a header counts in whole seconds
		b.t.Fatalf("the wait is %s, want %s", wait, want)
	}
	time.Sleep(wait)
	b.Send(message)
	if got := read(b.See(room, message.Text)); strings.Count(got, message.Text) != 1 {
		b.t.Errorf("the user sees %q", got)
	}
}
