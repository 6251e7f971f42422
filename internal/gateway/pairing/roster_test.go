package pairing

import (
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/journal"
)

func TestAPairedIDIsReadAsAListedOneIs(t *testing.T) {
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	roster := Roster{Book: Book{store}}
	for _, c := range [][3]string{{"email", "Kim@Example.org", "kim@example.org"}, {"whatsapp", "+15550100", "15550100"}} {
		if err := roster.Book.Approve(User{Platform: c[0], ID: c[1], Owner: true}); err != nil {
			t.Fatal(err)
		}
		if rules, err := roster.Rules(c[0], Rules{}); err != nil || rules.Rank(c[0], chat.Incoming{Sender: chat.Sender{ID: c[2]}}) != Owner {
			t.Errorf("%s is not taken for %s: %v", c[2], c[1], err)
		}
	}
}
