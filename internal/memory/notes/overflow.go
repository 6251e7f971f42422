package notes

import (
	"slices"

	"github.com/assay-agent/assay/internal/memory/fact"
)

// overflow returns the indexes of the entries that must go for the rest to fit:
// the oldest that the agent inferred, then the oldest of the others. Those that
// stay may not go.
func overflow(tx fact.Tx, entries []string, budget int, stays func(string) bool) (map[int]bool, error) {
	over, gone := size(entries)-budget, map[int]bool{}
	for _, anyAuthor := range []bool{false, true} {
		for i, entry := range entries {
			if over <= 0 {
				return gone, nil
			}
			if gone[i] || stays(entry) {
				continue
			}
			if !anyAuthor {
				record, err := recordOf(tx, entry)
				if err != nil {
					return nil, err
				}
				if record == nil || record.Stated || record.Source.Kind == fact.FromNotes {
					continue
				}
			}
			gone[i], over = true, over-len(entry)-len(delimiter)
		}
	}
	return gone, nil
}

// moveDown makes facts of the entries that are gone. It returns the others, and how many facts are new.
func (b Book) moveDown(tx fact.Tx, file File, entries []string, gone map[int]bool) (kept []string, moved int, err error) {
	for i, entry := range entries {
		if !gone[i] {
			kept = append(kept, entry)
			continue
		}
		added, err := tx.Add(b.draft(file.Name, entry, ""))
		if err != nil {
			return nil, 0, err
		}
		if !added.Known {
			moved++
		}
	}
	return kept, moved, nil
}

// unfit reports whether an entry cannot be a fact. One with a key stays in its
// file: as a fact it would be masked, and the key lost.
func (b Book) unfit(entries []string) func(string) bool {
	refused := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return b.Facts.Check(entry) == nil })
	return func(entry string) bool { return slices.Contains(refused, entry) }
}
