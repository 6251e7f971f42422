package chattest

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// Run checks an adapter against the contract. The checks run in parallel, each with a new rig.
func Run(t *testing.T, platform chat.Platform, newRig func(t *testing.T) Rig) {
	var checks sync.WaitGroup
	defer checks.Wait()
	for _, check := range []struct {
		name  string
		run   func(*Bot)
		needs []Ability
	}{
		{"settings", declaresItsSettings, nil},
		{"order", keepsOrder, nil},
		{"hostile text in", hearsTextAsTyped, nil},
		{"mentions", tellsMentions, []Ability{Groups}},
		{"attachments", fetchesAttachments, []Ability{Attachments}},
		{"voice notes", tellsVoiceNotes, []Ability{Attachments, VoiceNotes}},
		{"own messages", leavesOutItself, []Ability{Sending}},
		{"other bots", leavesOutBots, []Ability{OtherBots}},
		{"redelivery", keepsIDs, []Ability{Redelivery}},
		{"failed store", acknowledgesOnlyWhatIsStored, []Ability{Retries}},
		{"restart", resumes, []Ability{Backlog}},
		{"hostile text out", showsTextAndPingsNobody, []Ability{Sending}},
		{"largest text", sendsAllThatFits, []Ability{Sending}},
		{"replies", linksReplies, []Ability{Sending, Replies}},
		{"threads", staysInThreads, []Ability{Sending, Groups, Threads}},
		{"edits", edits, []Ability{Sending}},
		{"typing", types, []Ability{Sending}},
		{"files", sendsFiles, []Ability{Sending}},
		{"buttons", offersButtons, []Ability{Sending}},
		{"keys", postsOncePerKey, []Ability{Sending, Keys}},
		{"send alone", sendsWithoutListening, []Ability{Sending}},
		{"wrong credentials", isDenied, []Ability{Credentials}},
		{"rate limit", reportsLimits, []Ability{Sending, Limits}},
		{"cancel", listensAgainAfterCancel, nil},
		{"dropped link", returnsOnDrop, []Ability{Drops}},
		{"outage", hearsNothingInAnOutage, []Ability{Outages}},
	} {
		// They mostly wait, so they are not held to the number of processors as t.Parallel would have it.
		checks.Go(func() {
			t.Run(check.name, func(t *testing.T) {
				b := NewBot(t, platform, newRig(t))
				for _, ability := range check.needs {
					b.need(ability)
				}
				check.run(b)
			})
		})
	}
}

func (b *Bot) need(ability Ability) {
	b.t.Helper()
	if reason := b.rig.Cannot(ability); reason != "" {
		b.t.Skipf("no %s: %s", ability, reason)
	}
}

// rigAs returns the rig as the optional interface that a check needs.
func rigAs[T any](b *Bot) T {
	b.t.Helper()
	able, ok := b.rig.(T)
	if !ok {
		b.t.Fatalf("the rig is no %T, and gives no reason", new(T))
	}
	return able
}

// widest is the kind of room with the most people in it.
func (b *Bot) widest() Kind {
	if b.rig.Cannot(Groups) == "" {
		return Group
	}
	return Private
}

// converse listens, and returns a room with the address that a reply there is given.
func (b *Bot) converse(kind Kind) (Room, chat.Address) {
	b.t.Helper()
	room := b.Listen(kind)
	return room, b.Hear(probe).Address
}

// news returns the events without probes and repeats.
func (b *Bot) news() (news []chat.Incoming) {
	for _, event := range b.Inbox.Events() {
		if !holding(probe)(event) && !slices.ContainsFunc(news, func(old chat.Incoming) bool { return same(old, event) }) {
			news = append(news, event)
		}
	}
	return news
}

// expectNews waits for the last text, and checks that exactly these came, in order, from a room.
func (b *Bot) expectNews(room Room, texts ...string) []chat.Incoming {
	b.t.Helper()
	b.Hear(texts[len(texts)-1])
	news := b.news()
	if len(news) != len(texts) {
		b.t.Fatalf("got %+v, want only %q", news, texts)
	}
	for i, event := range news {
		b.expectFrom(room, event)
		b.expectText(event, texts[i])
	}
	return news
}

func (b *Bot) expectText(event chat.Incoming, want string) {
	b.t.Helper()
	traits := b.Adapter.Traits()
	switch {
	case event.Text == want:
	case traits.Letters && strings.HasSuffix(event.Text, want): // after a subject
	case traits.Signed && strings.Contains(event.Quoted, want): // in a payload
	default:
		b.t.Errorf("the text is %q and the quotation %q, want %q", event.Text, event.Quoted, want)
	}
}

func (b *Bot) expectFrom(room Room, event chat.Incoming) {
	b.t.Helper()
	event.Address.Extra = ""
	if event.ID == "" || event.Address != room.Address || event.Sender.ID != room.User {
		b.t.Errorf("got %+v, want an id and %+v", event, room)
	}
}

func (b *Bot) expectFault(what string, err error, want chat.Fault) {
	b.t.Helper()
	if fault, _ := chat.FaultOf(err); err == nil || fault != want {
		b.t.Errorf("%s gave fault %d (%v), want an error of fault %d", what, fault, err, want)
	}
}

func declaresItsSettings(b *Bot) {
	p, settings := b.platform, b.rig.Settings()
	if p.Name == "" || p.Name != strings.ToLower(p.Name) || p.Title == "" || p.Guide == "" {
		b.t.Errorf("the platform needs a name in lower case, a title and a guide: %+v", p)
	}
	declared := map[string]bool{}
	for _, setting := range p.Settings {
		declared[setting.Name] = true
		if setting.Help == "" || setting.Required && (setting.Advanced || settings[setting.Name] == "") {
			b.t.Errorf("%s needs help; if it is required, setup must ask for it and the rig must give it", setting.Name)
		}
	}
	_, err := p.Open(func(name string) string {
		if !declared[name] {
			b.t.Errorf("Open reads %s, which is not among the settings", name)
		}
		return settings[name]
	})
	b.must(err)
}
