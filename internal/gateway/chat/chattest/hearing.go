package chattest

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

func keepsOrder(b *Bot) {
	room := b.Listen(Private)
	var texts, ids []string
	for i := range 12 {
		texts = append(texts, fmt.Sprintf("message %02d", i))
		ids = append(ids, b.Say(room, Said{Text: texts[i]}))
	}
	for i, event := range b.expectNews(room, texts...) {
		if ids[i] != "" && event.ID != ids[i] {
			b.t.Errorf("%q has the id %q, want %q", texts[i], event.ID, ids[i])
		}
	}
	if b.Inbox.TimesHeard() == 0 {
		b.t.Error("events came, but Heard was never called")
	}
}

func hearsTextAsTyped(b *Bot) {
	texts := []string{"漢字 и кириллица 👩‍👩‍👧 é"}
	if !b.Adapter.Traits().Signed { // a payload keeps its own escapes
		texts = append(texts, `<b>a</b> &amp; "b" < c *d* _e_ \n %s`, "@everyone @room <!channel> :x")
	}
	room := b.Listen(Private)
	for _, text := range texts {
		b.Say(room, Said{Text: text})
	}
	b.expectNews(room, texts...)
}

func tellsMentions(b *Bot) {
	room := b.Listen(Group)
	b.Say(room, Said{Text: "among ourselves"})
	b.Say(room, Said{Text: "what time is it", Mention: true})
	event := b.Hear("what time is it")
	b.expectFrom(room, event)
	if !event.Address.Group || !event.Mentioned || event.Text != "what time is it" {
		b.t.Errorf("got %+v, want a mention in a group, without the bot's name", event)
	}
	// Some platforms show a bot only the messages that name it.
	for _, other := range b.news() {
		if other.Mentioned && !same(other, event) {
			b.t.Errorf("%+v does not name the bot", other)
		}
	}
}

// sample is a file with every byte, and line ends that must not be translated.
func sample(name, mime string) *chat.File {
	data := []byte("\r\n.\r\n\n")
	for i := range 3000 {
		data = append(data, byte(i))
	}
	return &chat.File{Name: name, Type: mime, Data: data}
}

func fetchesAttachments(b *Bot) {
	file := sample("résumé 1.pdf", "application/pdf")
	if got := b.receiveFile(Said{File: file}); got.Name != file.Name || got.Voice {
		b.t.Errorf("got %+v, want a file called %q", got, file.Name)
	}
}

func tellsVoiceNotes(b *Bot) {
	if got := b.receiveFile(Said{File: sample("voice.ogg", "audio/ogg"), Voice: true}); !got.Voice {
		b.t.Errorf("got %+v, want a voice note", got)
	}
}

func (b *Bot) receiveFile(message Said) chat.Attachment {
	room := b.Listen(Private)
	b.Say(room, message)
	event := b.Event("a file", func(event chat.Incoming) bool { return len(event.Files) > 0 })
	b.expectFrom(room, event)
	got, want := event.Files[0], message.File
	if len(event.Files) != 1 || got.Type != "" && !strings.HasPrefix(got.Type, want.Type) || got.Size != 0 && got.Size != int64(len(want.Data)) {
		b.t.Errorf("got %+v, want one %s of %d bytes", event.Files, want.Type, len(want.Data))
	}
	if !b.Adapter.Traits().Session {
		b.Open(b.rig.Settings()) // a stored reference must outlive the process
	}
	fetcher, ok := b.Adapter.(chat.Fetcher)
	if !ok {
		b.t.Fatal("the adapter reports attachments, but is no Fetcher")
	}
	body, err := fetcher.Fetch(b.t.Context(), got)
	b.must(err)
	defer body.Close()
	data, err := io.ReadAll(body)
	b.must(err)
	if !bytes.Equal(data, want.Data) {
		b.t.Errorf("fetched %d bytes that differ from the %d sent", len(data), len(want.Data))
	}
	return got
}

func leavesOutItself(b *Bot) {
	room, to := b.converse(b.widest())
	b.Send(chat.Outgoing{Address: to, Text: "my own words"})
	b.See(room, "my own words")
	b.Say(room, Said{Text: "a person", Mention: to.Group})
	b.expectNews(room, "a person")
}

func leavesOutBots(b *Bot) {
	room, to := b.converse(b.widest())
	b.Say(room, Said{Text: "a machine", Mention: to.Group, Bot: true})
	b.Say(room, Said{Text: "a person", Mention: to.Group})
	b.expectNews(room, "a person")
}

func keepsIDs(b *Bot) {
	room := b.Listen(Private)
	b.Say(room, Said{Text: "only once"})
	b.must(rigAs[Repeater](b).Redeliver(room, b.Hear("only once").ID))
	b.Say(room, Said{Text: "the next"})
	b.expectNews(room, "only once", "the next")
}

func acknowledgesOnlyWhatIsStored(b *Bot) {
	room := b.Listen(Private)
	b.Inbox.Refuse(holding("hard to store"))
	b.Say(room, Said{Text: "hard to store"})
	b.Say(room, Said{Text: "easy to store"})
	b.await("the message to be offered", func() bool { return len(b.Inbox.Refused()) > 0 })
	// An adapter that carries on gets the time to acknowledge too much.
	within(patience/60, func() bool { return b.hasEnded() || len(b.news()) > 0 })
	b.Open(b.rig.Settings())
	b.Inbox.Refuse(nil)
	b.Start()
	b.Hear("easy to store")
	if first, again := b.Inbox.Refused()[0], b.Hear("hard to store"); !same(first, again) {
		b.t.Errorf("the message came as %+v, and again as %+v", first, again)
	}
}

func resumes(b *Bot) {
	room := b.Listen(Private)
	texts := []string{"before the restart"}
	b.Say(room, Said{Text: texts[0]})
	b.Hear(texts[0])
	b.Open(b.rig.Settings())
	for i := range 25 {
		texts = append(texts, fmt.Sprintf("meanwhile %02d", i))
		b.Say(room, Said{Text: texts[i+1]})
	}
	b.Start()
	b.expectNews(room, texts...)
}

func listensAgainAfterCancel(b *Bot) {
	room := b.Listen(Private)
	b.Stop()
	b.expectRecovery(room)
}

func returnsOnDrop(b *Bot) {
	room, rig := b.Listen(Private), rigAs[Dropper](b)
	// A poller may be between two requests, and net/http repeats some that lose a reused connection.
	Eventually(b.t, "Listen to return", func() bool {
		rig.Drop()
		return b.hasEnded()
	})
	b.expectFault("Listen", b.Ended(), chat.Passing)
	b.Stop()
	b.expectRecovery(room)
}

func (b *Bot) expectRecovery(room Room) {
	b.Start()
	b.settle(room)
	b.Say(room, Said{Text: "still here"})
	b.expectNews(room, "still here")
}

func hearsNothingInAnOutage(b *Bot) {
	_, to := b.converse(Private)
	b.Open(b.rig.Settings())
	rigAs[Switch](b).SetDown(true)
	b.Inbox = &Inbox{Signed: b.Inbox.Signed}
	b.Start()
	b.expectListenFault(chat.Passing)
	if b.Inbox.TimesHeard() > 0 {
		b.t.Error("Heard was called, though no server answered")
	}
	b.expectSendFault(to, chat.Passing)
}

func isDenied(b *Bot) {
	_, to := b.converse(Private)
	b.Open(b.rig.WrongSettings())
	b.Inbox = &Inbox{Signed: b.Inbox.Signed}
	b.Start()
	b.expectListenFault(chat.Denied)
	if !b.Adapter.Traits().Session {
		b.expectSendFault(to, chat.Denied)
	}
	if slices.ContainsFunc(b.Inbox.Events(), holding(probe)) {
		b.t.Error("messages came with wrong credentials")
	}
}

func (b *Bot) expectListenFault(want chat.Fault) {
	b.t.Helper()
	// An adapter that is called may have no reason to call its server.
	if _, called := b.rig.(Webhook); called && !within(patience/60, b.hasEnded) {
		return
	}
	b.expectFault("Listen", b.Ended(), want)
}

func (b *Bot) expectSendFault(to chat.Address, want chat.Fault) {
	b.t.Helper()
	if b.rig.Cannot(Sending) == "" {
		_, err := b.Try(chat.Outgoing{Address: to, Text: "in vain"})
		b.expectFault("Send", err, want)
	}
}
