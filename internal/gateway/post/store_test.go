package post

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

func TestTidyKeepsAWebhooksIDLongest(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, err := Open(filepath.Join(t.TempDir(), "gateway.db"))
	must(err)
	defer store.Close()
	inbox, err := store.Inbox(make([]byte, 32))
	must(err)
	platforms, event := [2]string{"telegram", "webhook"}, chat.Incoming{ID: "1"}
	for _, platform := range platforms {
		message, err := inbox.Add(platform, event)
		must(err)
		must(inbox.Answer([]*Message{message}))
	}
	for _, c := range []struct {
		days int
		want [2]bool
	}{{7, [2]bool{true, true}}, {9, [2]bool{false, true}}, {364, [2]bool{false, true}}, {366, [2]bool{}}} {
		store.now = func() time.Time { return time.Now().AddDate(0, 0, c.days) }
		must(store.Tidy())
		for i, platform := range platforms {
			if known, err := inbox.Has(platform, event); err != nil || known != c.want[i] {
				t.Errorf("after %d days, %s's id is known: %t, %v", c.days, platform, known, err)
			}
		}
	}
}
