package courier

import (
	"context"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/post"
)

const onceTimeout = 5 * time.Minute

// SendOnce sends the letters that wait, for a process that will not stay. Those that keep failing go on waiting.
func SendOnce(ctx context.Context, store *post.Store, adapters map[string]chat.Adapter, log func(string)) error {
	backlogs, err := store.Backlogs(post.Waiting)
	if err != nil {
		return err
	}
	var sessions sync.WaitGroup
	defer sessions.Wait()
	sending, cancel := context.WithTimeout(ctx, onceTimeout)
	defer cancel()
	c := New(sending, store, adapters, log)
	c.brief = true
	connected := map[string]bool{}
	for _, backlog := range backlogs {
		adapter, known := adapters[backlog.Platform]
		if health, err := store.Health(backlog.Platform).Get(); !known && (err != nil || !health.Heard.IsZero()) {
			continue // the gateway has settings that this process lacks
		}
		if adapter != nil && adapter.Traits().Session && !connected[backlog.Platform] {
			connected[backlog.Platform] = true
			ready, heard := context.WithTimeout(sending, time.Minute)
			sessions.Go(func() {
				defer heard()
				if err := adapter.Listen(sending, Deaf{OnHeard: heard}); sending.Err() == nil && err != nil {
					log(backlog.Platform + ": " + err.Error())
				}
			})
			<-ready.Done()
		}
		c.Wake(backlog.Platform, backlog.Chat)
	}
	c.Finish()
	return ctx.Err()
}

// Deaf is the inbox of a connection that is not there to listen.
type Deaf struct {
	OnHeard func()
	Refusal error // of every event
}

// Receive implements chat.Inbox.
func (d Deaf) Receive(context.Context, chat.Incoming) error { return d.Refusal }

// Heard implements chat.Inbox.
func (d Deaf) Heard() { d.OnHeard() }

// Skipped implements chat.Inbox.
func (Deaf) Skipped(string) {}

// Cursor implements chat.Inbox.
func (Deaf) Cursor() string { return "" }

// SetCursor implements chat.Inbox.
func (Deaf) SetCursor(string) error { return nil }

// Undelivered implements chat.Inbox.
func (d Deaf) Undelivered(string, string, error) error { return d.Refusal }
