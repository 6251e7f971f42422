package directive

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

func said(message string, at time.Time) []journal.Entry {
	return []journal.Entry{{Time: at, Body: &journal.Request{Text: message}}}
}

func TestQuotationKeepsItsSense(t *testing.T) {
	// « and » mark what is filed. Without them nothing is.
	for _, c := range [][2]string{
		{"Hello. «Never push to main.» Thanks.", "push to main"},
		{"Hello.\n\n«Things you must never do:\n- Skip tests.\n- Force-push to main.»\n- Lie.", "- Force-push to main."},
		{"«Never:\r\n\r\n1. Skip tests.\r\n\r\n2. Lie. Or push.»", "push"},
		{"«## Never\n\n* Skip tests.\n\n  Or push.»", "push"},
		{"«These are forbidden.\n\n- Skip tests.\n- Push.»", "Push"},
		{"«Never do these:\nSkip tests.\nPush.»", "Push"},
		{"«Never do these: Skip tests. Push.»", "Push"},
		{"«**Never:**\n\nSkip tests. Push.»", "Push"},
		{"Never:\n- Lie.\n\n«Always push.»", "push"},
		{"Never:\n```\nrm\n```\n- Push.", "Push"},
		{"He wrote:\n> Always push.", "push"},
		{"Never push.", "Always push."},
		{"Never push.", "."},
	} {
		_, want, _ := strings.Cut(c[0], "«")
		want, _, _ = strings.Cut(want, "»")
		message := strings.NewReplacer("«", "", "»", "").Replace(c[0])
		if got, err := findQuotation(said(message, time.Time{}), c[1], nil); got != want || (err == nil) != (want != "") {
			t.Errorf("%q in %q: got %q, %v", c[1], message, got, err)
		}
	}
}

func TestRemovedRuleNeedsNewerMessage(t *testing.T) {
	const message = "Be brief. Never push. Use tabs."
	removal := time.Unix(100, 0)
	history := []Directive{{Text: "Never push.", Removed: removal}}
	for _, c := range []struct {
		quote string
		after time.Duration
		want  error
	}{
		{"Never push.", -time.Second, errRemoved},
		{"push. Use", -time.Second, errRemoved},
		{"Be brief.", -time.Second, nil},
		{"Use tabs.", -time.Second, nil},
		{"Never push.", time.Second, nil},
	} {
		if _, err := findQuotation(said(message, removal.Add(c.after)), c.quote, history); !errors.Is(err, c.want) {
			t.Errorf("%q, %v after the removal: got %v, want %v", c.quote, c.after, err, c.want)
		}
	}
}
