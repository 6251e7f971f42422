package app

import (
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
)

// Facts is what is remembered for one person or group. The zero Owner is the home's.
func (a *App) Facts(owner journal.Owner) fact.Store {
	return fact.Store{Journal: a.Store, Owner: owner, Hybrid: a.Hybrid, Vet: func(text string) error { return a.Home.refuseKeys("the text", text) }}
}
