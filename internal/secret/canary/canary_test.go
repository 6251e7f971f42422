package canary

import (
	"slices"
	"testing"
)

func TestAll(t *testing.T) {
	if !slices.Equal(All(1), All(1)) {
		t.Error("one seed gave two sets")
	}
	seen, bare, other := map[string]bool{}, 0, All(2)
	for i, c := range All(1) {
		if seen[c.Format] || seen[c.Name] || c.Value == other[i].Value {
			t.Errorf("%s repeats a format, a name or another seed's value", c.Format)
		}
		seen[c.Format], seen[c.Name] = true, true
		if c.Bare {
			bare++
		}
	}
	if bare < 30 {
		t.Errorf("%d bare formats, want 30", bare)
	}
}
