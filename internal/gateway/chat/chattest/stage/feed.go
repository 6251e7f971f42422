package stage

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// Feed is the events that a platform has for its bot, in order. The zero value is empty.
type Feed struct {
	mu     sync.Mutex
	events [][]byte
	grown  chan struct{}
	taken  int
	named  Table[[]byte]
}

// Add appends an event, which Redeliver finds by its id.
func (f *Feed) Add(id string, event []byte) {
	f.named.Put(id, event)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.events = append(f.events, event)
	if f.grown != nil {
		close(f.grown)
		f.grown = nil
	}
}

// Redeliver implements [chattest.Repeater].
func (f *Feed) Redeliver(_ chattest.Room, id string) error {
	event, ok := f.named.Get(id)
	if !ok {
		return fmt.Errorf("there is no event %s", id)
	}
	f.Add(id, event)
	return nil
}

// SkipWaiting forgets the events that nobody has taken, as a platform with no backlog does.
func (f *Feed) SkipWaiting() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.taken = len(f.events)
}

// Follow offers each event that has not been taken, until ctx ends or offer reports that it was not.
func (f *Feed) Follow(ctx context.Context, offer func(event []byte) (taken bool)) {
	f.mu.Lock()
	next := f.taken
	f.mu.Unlock()
	for ; ; next++ {
		if event := f.await(ctx, next); event == nil || !offer(event) {
			return
		}
		f.mu.Lock()
		f.taken = max(f.taken, next+1)
		f.mu.Unlock()
	}
}

func (f *Feed) await(ctx context.Context, index int) []byte {
	for ctx.Err() == nil {
		f.mu.Lock()
		if index < len(f.events) {
			defer f.mu.Unlock()
			return f.events[index]
		}
		if f.grown == nil {
			f.grown = make(chan struct{})
		}
		grown := f.grown
		f.mu.Unlock()
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return nil
}

// Caller posts events to an adapter's webhook, each until it is taken.
type Caller struct {
	Feed
	address atomic.Pointer[string]
}

// ServedAt implements [chattest.Webhook].
func (c *Caller) ServedAt(url string) { c.address.Store(&url) }

// Call posts once to a path below the adapter's address, and returns the status, or 0 for no answer.
func (c *Caller) Call(ctx context.Context, path string, header http.Header, body []byte) int {
	address := c.address.Load()
	if address == nil {
		return 0
	}
	return Post(ctx, *address+path, header, body)
}

// Post returns the status of the answer to a request, or 0 for no answer.
func Post(ctx context.Context, url string, header http.Header, body []byte) int {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header = header
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	answer.Body.Close()
	return answer.StatusCode
}

// Run gives each event to deliver, again and again until that reports success or the test ends.
func (c *Caller) Run(t testing.TB, deliver func(event []byte) (taken bool)) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for t.Context().Err() == nil {
			c.Follow(t.Context(), deliver)
			time.Sleep(20 * time.Millisecond)
		}
	})
}
