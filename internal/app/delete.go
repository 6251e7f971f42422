package app

import (
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
)

// Deletion is what was erased.
type Deletion struct {
	Deleted []string `json:"deleted"` // the conversations
	Facts   int      `json:"facts"`
	Cases   int      `json:"cases"`
}

// Delete erases the named conversations for good, if confirm agrees, with the facts and cases that came of them.
func (a *App) Delete(names []string, confirm func([]*journal.Conversation) error) (d Deletion, err error) {
	conversations, err := a.findAll(names)
	if err == nil {
		err = confirm(conversations)
	}
	if err != nil {
		return d, err
	}
	byOwner := map[journal.Owner][]string{}
	for _, c := range conversations {
		d.Deleted, byOwner[c.Owner] = append(d.Deleted, c.ID), append(byOwner[c.Owner], c.ID)
	}
	err = a.Store.Delete(d.Deleted, func() (err error) {
		for owner, ids := range byOwner {
			count, err := a.forgetDrawnFrom(owner, ids...)
			if d.Facts += count; err != nil {
				return err
			}
		}
		d.Cases, err = a.releaseCasesFrom(d.Deleted)
		return err
	})
	if errors.Is(err, journal.ErrClaimed) {
		err = &Problem{Cause: err.Error(), Advice: "Nothing was deleted. Try again when its turn has ended."}
	}
	return d, err
}

// releaseCasesFrom lets the snapshots go that are held for the cases of some conversations.
func (a *App) releaseCasesFrom(conversations []string) (count int, err error) {
	entries, err := a.Store.About(journal.TopicCases)
	seen := map[string]bool{}
	for _, entry := range slices.Backward(entries) { // a case is its latest entry's
		if c, ok := entry.Body.(*journal.Case); ok && !seen[c.ID] {
			if seen[c.ID] = true; slices.Contains(conversations, c.From) {
				count, err = count+1, errors.Join(err, a.snapshots().Release(c.ID))
			}
		}
	}
	return count, err
}
