package notes

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
)

// LinesWith returns the lines that hold part, if they are only some of a note's.
// People write a list without delimiters, and to name one item must not cost the others.
func LinesWith(note, part string) []string {
	lines, wording := strings.Split(note, "\n"), journal.Wording(part)
	holding := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(journal.Wording(line), wording) })
	if len(holding) == len(lines) {
		return nil
	}
	for i := range holding {
		holding[i] = strings.TrimSpace(holding[i])
	}
	return holding
}

// without returns the entries less those, and less the lines, that say one of texts.
func without(entries []string, texts ...string) (kept []string) {
	doomed := func(s string) bool { return journal.Wording(s) != "" && slices.ContainsFunc(texts, saying(s)) }
	for _, entry := range entries {
		rest := strings.TrimSpace(strings.Join(slices.DeleteFunc(strings.Split(entry, "\n"), doomed), "\n"))
		if rest != "" && !doomed(entry) {
			kept = append(kept, rest)
		}
	}
	return kept
}
