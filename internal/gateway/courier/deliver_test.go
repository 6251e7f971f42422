package courier

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/post"
)

// counter is a platform that takes everything.
type counter struct {
	chat.Adapter
	sent int
}

func (*counter) Traits() chat.Traits { return chat.Traits{Fits: func(string) bool { return true }} }

func (c *counter) Send(context.Context, chat.Outgoing) (string, error) {
	c.sent++
	return "1", nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeWith has a letter for each platform, under its name.
func storeWith(t *testing.T, platforms ...string) (store *post.Store, path string) {
	path = filepath.Join(t.TempDir(), "gateway.db")
	store, err := post.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	for _, name := range platforms {
		must(t, store.Post(post.Letter{Key: name, Place: post.Place{Platform: name, Address: chat.Address{Chat: "1"}}, Text: "hello"}))
	}
	return store, path
}

func stateOf(t *testing.T, store *post.Store, key string) post.State {
	letter, _, err := store.Find(key)
	must(t, err)
	return letter.State
}

func TestAStoreThatTakesNothingDoesNotRepeatAMessage(t *testing.T) {
	store, path := storeWith(t, "a")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`CREATE TRIGGER no_room BEFORE INSERT ON sent BEGIN SELECT raise(ABORT, 'the disk is full'); END`)
	must(t, err)

	platform, complaints := &counter{}, 0
	must(t, SendOnce(t.Context(), store, map[string]chat.Adapter{"a": platform}, func(string) {
		if complaints++; complaints == 2 {
			_, _ = db.Exec(`DROP TRIGGER no_room`)
		}
	}))
	if state := stateOf(t, store, "a"); platform.sent != 1 || complaints != 2 || state != post.Sent {
		t.Errorf("it was sent %d times, with %d complaints, and is %s", platform.sent, complaints, state)
	}
}

func TestSendOnceLeavesWhatOnlyTheGatewayCanSend(t *testing.T) {
	store, _ := storeWith(t, "served", "unknown")
	must(t, store.Health("served").Set(post.Health{Heard: time.Now()}))
	must(t, SendOnce(t.Context(), store, nil, func(string) {}))
	if served, unknown := stateOf(t, store, "served"), stateOf(t, store, "unknown"); served != post.Waiting || unknown != post.Failed {
		t.Errorf("the letters are %s and %s", served, unknown)
	}
}
