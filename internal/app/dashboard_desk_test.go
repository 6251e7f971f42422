package app

import (
	"testing"
	"time"
)

func TestALargeLibraryIsLookedAtLessOften(t *testing.T) {
	for skills, want := range map[int]time.Duration{0: 4 * time.Second, 200: 4 * time.Second, 1742: 35 * time.Second} {
		if got := libraryPatience(skills).Round(time.Second); got != want {
			t.Errorf("with %d skills it is every %v, want %v", skills, got, want)
		}
	}
}
