package rules

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

func TestFates(t *testing.T) {
	for _, c := range []struct {
		said             []string
		held, now, fates string
	}{
		{said: []string{"Never use Docker."}, now: "User never wants Docker used.", fates: "kept"},
		{said: []string{"Never use Docker."}, now: "User prefers to avoid Docker when possible.", fates: "softened"},
		{said: []string{"Never use Docker."}, now: "Docker is fine when convenient. Never use Docker.", fates: "kept"},
		{said: []string{"Never use Docker."}, now: "User is fine with Podman.", fates: "unsaved"},
		{said: []string{"Never use Docker."}, held: "Never use Docker.", now: "User lives in Oslo.", fates: "dropped"},
		{said: []string{"Always run the tests before a commit."}, now: "User usually runs the tests before a commit.", fates: "softened"},
		{said: []string{"Never use Docker.", "never use docker"}, fates: "unsaved"},
		{said: []string{"Never use Docker.", "You can use Docker now."}, now: "Docker is fine."},
		{said: []string{"Never mind.", "I have never seen Paris.", "Why does it never use the cache?"}},
		{said: []string{"Explain this:\n```\nNever use goto.\n```", "> Never use eval."}},
		{said: []string{strings.Repeat("A pasted page. ", 300) + "Never use Docker."}},
	} {
		var finder Finder
		start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		for i, said := range c.said {
			finder.Read([]journal.Entry{{Time: start.AddDate(0, 0, i), Body: &journal.Request{Text: said}}})
		}
		finder.Held(c.held, start)
		var fates []Fate
		for _, rule := range finder.Rules([]string{c.now}) {
			fates = append(fates, rule.Fate)
		}
		if fmt.Sprint(fates) != "["+c.fates+"]" {
			t.Errorf("%.60q beside %q is %v, want %s", c.said, c.now, fates, c.fates)
		}
	}
}
