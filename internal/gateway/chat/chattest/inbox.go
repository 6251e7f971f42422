package chattest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// patience is how long a test waits for what should happen at once.
const patience = 60 * time.Second

// Eventually waits until done reports true, and fails the test after a minute.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	if !within(patience, done) {
		t.Fatalf("still waiting for %s", what)
	}
}

func within(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := 2 * time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Inbox is a [chat.Inbox] in memory. Unlike the gateway's it keeps repeats, for tests to see.
type Inbox struct {
	Signed bool // a repeat gives chat.ErrRepeat

	mu       sync.Mutex
	events   []chat.Incoming
	refused  []chat.Incoming
	refusing func(chat.Incoming) bool
	failures []error
	cursor   string
	heard    int
}

// Receive keeps an event.
func (in *Inbox) Receive(_ context.Context, event chat.Incoming) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.refusing != nil && in.refusing(event) {
		in.refused = append(in.refused, event)
		return errors.New("the disk is full")
	}
	repeat := slices.ContainsFunc(in.events, func(old chat.Incoming) bool { return same(old, event) })
	in.events = append(in.events, event)
	if repeat && in.Signed {
		return chat.ErrRepeat
	}
	return nil
}

func same(a, b chat.Incoming) bool { return a.ID == b.ID && a.Address.Chat == b.Address.Chat }

// Heard counts a sign of life.
func (in *Inbox) Heard() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.heard++
}

// Cursor returns what SetCursor was last given.
func (in *Inbox) Cursor() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.cursor
}

// SetCursor keeps a cursor.
func (in *Inbox) SetCursor(cursor string) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.cursor = cursor
	return nil
}

// Skipped does nothing: the contract checks what is not received.
func (*Inbox) Skipped(string) {}

// Undelivered keeps the cause, for Failures.
func (in *Inbox) Undelivered(_, _ string, cause error) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.failures = append(in.failures, cause)
	return nil
}

// Refuse makes Receive fail for the events that match, or for none if match is nil.
func (in *Inbox) Refuse(match func(chat.Incoming) bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.refusing = match
}

// Events returns what Receive accepted.
func (in *Inbox) Events() []chat.Incoming { return copyOf(in, &in.events) }

// Refused returns what Receive failed for.
func (in *Inbox) Refused() []chat.Incoming { return copyOf(in, &in.refused) }

// Failures returns the causes that Undelivered was given.
func (in *Inbox) Failures() []error { return copyOf(in, &in.failures) }

func copyOf[T any](in *Inbox, list *[]T) []T {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(*list)
}

// TimesHeard returns how often Heard was called.
func (in *Inbox) TimesHeard() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.heard
}
