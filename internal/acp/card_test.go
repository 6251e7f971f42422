package acp

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

func TestDiffsOf(t *testing.T) {
	unified := udiff.Unified("a/q.sql", "b/q.sql", "-- old\nkept\n", "++ new\nkept\n") +
		udiff.Unified("/dev/null", "b/sub/q.sql", "", "made\n") + udiff.Unified("a/gone", "/dev/null", "was\n", "")
	var got []string
	for _, content := range diffsOf(unified, []string{"/p/sub/q.sql", "/p/q.sql", "/p/gone"}) {
		before := "(none)"
		if content.Diff.OldText != nil {
			before = *content.Diff.OldText
		}
		got = append(got, fmt.Sprintf("%s: %s> %s", content.Diff.Path, before, content.Diff.NewText))
	}
	if want := []string{"/p/q.sql: -- old\nkept\n> ++ new\nkept\n", "/p/sub/q.sql: (none)> made\n", "/p/gone: was\n> "}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestFenceCannotBeClosedFromWithin(t *testing.T) {
	if got := fenced("a\n````\nb\n"); got != "`````\na\n````\nb\n`````" {
		t.Errorf("got %q", got)
	}
}
