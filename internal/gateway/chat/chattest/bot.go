package chattest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// probe is said until it arrives, which shows that the adapter is listening.
const probe = "anybody there"

// Bot drives an adapter against a rig as the gateway would, and fails the test on an error.
type Bot struct {
	Adapter chat.Adapter
	Inbox   *Inbox

	t        *testing.T
	platform chat.Platform
	rig      Rig
	secrets  []string
	served   atomic.Pointer[http.Handler]
	cancel   context.CancelFunc
	ended    chan struct{}
	err      error // Listen's, once ended is closed
	nextPost time.Time
}

// NewBot opens an adapter with a rig's settings.
func NewBot(t *testing.T, platform chat.Platform, rig Rig) *Bot {
	t.Helper()
	b := &Bot{t: t, platform: platform, rig: rig}
	b.Open(rig.Settings())
	b.Inbox = &Inbox{Signed: b.Adapter.Traits().Signed}
	if hook, ok := rig.(Webhook); ok {
		server := httptest.NewServer(http.HandlerFunc(b.serve))
		t.Cleanup(server.Close)
		hook.ServedAt(server.URL + "/" + platform.Name)
	}
	t.Cleanup(func() {
		b.Stop()
		b.keepsSecrets("what is stored", fmt.Sprint(b.Inbox.Cursor(), b.Inbox.Events(), b.Inbox.Failures()))
	})
	return b
}

func (b *Bot) serve(w http.ResponseWriter, r *http.Request) {
	if handler := b.served.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
		return
	}
	w.WriteHeader(http.StatusServiceUnavailable)
}

// Open replaces the adapter with a new one, as a restart does. The inbox stays.
func (b *Bot) Open(settings map[string]string) {
	b.t.Helper()
	b.Stop()
	for _, setting := range b.platform.Settings {
		if value := settings[setting.Name]; setting.Secret && value != "" {
			b.secrets = append(b.secrets, value)
		}
	}
	adapter, err := b.platform.Open(func(name string) string { return settings[name] })
	b.must(err)
	b.Adapter = adapter
}

// Start calls Listen, and does not wait.
func (b *Bot) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	b.cancel, b.ended = cancel, make(chan struct{})
	if handler, ok := b.Adapter.(http.Handler); ok {
		b.served.Store(&handler)
	}
	go func() {
		b.err = b.Adapter.Listen(ctx, b.Inbox)
		b.served.Store(nil)
		close(b.ended)
	}()
}

// Listen calls Start, and returns a new room once what is said there arrives.
func (b *Bot) Listen(kind Kind) Room {
	b.t.Helper()
	heard := b.Inbox.TimesHeard()
	b.Start()
	if _, called := b.rig.(Webhook); !called {
		b.await("the adapter to hear from its server", func() bool { return b.Inbox.TimesHeard() > heard })
	}
	room, err := b.rig.NewRoom(kind)
	b.must(err)
	b.settle(room)
	return room
}

func (b *Bot) settle(room Room) {
	b.t.Helper()
	words := probe + " " + rand.Text()
	b.await("a first message", func() bool {
		b.Say(room, Said{Text: words, Mention: room.Address.Group})
		return within(3*time.Second, func() bool { return slices.ContainsFunc(b.Inbox.Events(), holding(words)) })
	})
}

// Stop cancels Listen, if it was started, and waits for it.
func (b *Bot) Stop() {
	b.t.Helper()
	if b.cancel != nil {
		b.cancel()
		b.cancel = nil
		_ = b.Ended()
	}
}

// Ended waits for Listen to return, and returns its error.
func (b *Bot) Ended() error {
	b.t.Helper()
	Eventually(b.t, "Listen to return", b.hasEnded)
	b.keepsSecrets("Listen's error", fmt.Sprint(b.err))
	return b.err
}

func (b *Bot) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

func (b *Bot) await(what string, done func() bool) {
	b.t.Helper()
	Eventually(b.t, what, func() bool {
		ended := b.hasEnded()
		if done() {
			return true
		}
		if ended {
			b.t.Fatalf("waiting for %s, but Listen returned: %v", what, b.err)
		}
		return false
	})
}

// Say has a room's user write.
func (b *Bot) Say(room Room, message Said) string {
	b.t.Helper()
	id, err := b.rig.Say(room, message)
	b.must(err)
	return id
}

// Hear waits for an event that holds some words.
func (b *Bot) Hear(words string) chat.Incoming {
	b.t.Helper()
	return b.Event(fmt.Sprintf("a message with %q", words), holding(words))
}

func holding(words string) func(chat.Incoming) bool {
	return func(event chat.Incoming) bool { return strings.Contains(event.Text+event.Quoted, words) }
}

// Event waits for an event that matches, and returns the first.
func (b *Bot) Event(what string, match func(chat.Incoming) bool) chat.Incoming {
	b.t.Helper()
	b.await(what, func() bool { return slices.ContainsFunc(b.Inbox.Events(), match) })
	events := b.Inbox.Events()
	return events[slices.IndexFunc(events, match)]
}

// Try sends once, at the pace that the traits ask for, with a new key if the message has none.
func (b *Bot) Try(message chat.Outgoing) (id string, err error) {
	b.t.Helper()
	if message.Key == "" {
		message.Key = newKey()
	}
	b.paced(message.Address, func() { id, err = b.Adapter.Send(b.t.Context(), message) })
	b.keepsSecrets("Send's error", fmt.Sprint(err))
	return id, err
}

func newKey() string { return rand.Text()[:25] }

// Send is Try for a message that must be accepted.
func (b *Bot) Send(message chat.Outgoing) string {
	b.t.Helper()
	id, err := b.Try(message)
	b.must(err)
	return id
}

func (b *Bot) paced(to chat.Address, post func()) {
	time.Sleep(time.Until(b.nextPost))
	post()
	traits := b.Adapter.Traits()
	gap := traits.Gap
	if to.Group {
		gap = max(gap, traits.GroupGap)
	}
	b.nextPost = time.Now().Add(gap)
}

// See waits until a room shows some words, and returns all that it shows.
func (b *Bot) See(room Room, words string) []Shown {
	b.t.Helper()
	return b.seeing(room, fmt.Sprintf("%q", words), func(all []Shown) bool { return strings.Contains(read(all), words) })
}

func (b *Bot) seeing(room Room, what string, done func([]Shown) bool) (all []Shown) {
	b.t.Helper()
	if !within(patience, func() bool {
		var err error
		all, err = b.rig.Seen(room)
		b.must(err)
		return done(all)
	}) {
		b.t.Fatalf("the user does not see %s, but %.2000q", what, read(all))
	}
	return all
}

// read joins what is shown, less the marks with which adapters disarm text.
func read(all []Shown) string {
	var joined strings.Builder
	for _, shown := range all {
		joined.WriteString(shown.Text + "\n")
	}
	return strings.NewReplacer("\u200b", "", "\u2060", "", `\`, "", "`", "").Replace(joined.String())
}

func (b *Bot) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *Bot) keepsSecrets(what, text string) {
	b.t.Helper()
	for _, secret := range b.secrets {
		if strings.Contains(text, secret) {
			b.t.Errorf("%s holds a secret: %s", what, text)
		}
	}
}
