package app

import "context"

// HermesImport says what to import, and how to reach the user meanwhile.
type HermesImport struct {
	Dir     string // empty for where Hermes keeps its home
	DryRun  bool
	Cutover bool

	Warn     func(string)
	Progress func(string)
	Confirm  func(context.Context, ImportOffer) bool
}

// HermesReport is what became of a Hermes home.
type HermesReport struct {
	Source   string           `json:"source"`
	DryRun   bool             `json:"dry_run"`
	Cutover  bool             `json:"cutover"`
	Warnings []string         `json:"warnings"`
	Profiles []*ProfileReport `json:"profiles"`
}

// ProfileReport is what became of one profile.
type ProfileReport struct {
	Name   string        `json:"name"`
	Source string        `json:"source"`
	Home   string        `json:"home"`
	Counts []ImportCount `json:"counts"`
	Notes  []string      `json:"notes"`
	Offers []ImportOffer `json:"offers"`
	Left   []LeftBehind  `json:"not_carried"`
}

// ImportCount counts one kind of thing.
type ImportCount struct {
	Kind    string `json:"kind"`
	Added   int    `json:"added"`
	Present int    `json:"present"` // brought by an earlier import
}

// ImportOffer is something that is done only if the user agrees.
type ImportOffer struct {
	Question string   `json:"question"`
	Items    []string `json:"items"`
	Accepted bool     `json:"accepted"`
}

// LeftBehind is something that was not carried over.
type LeftBehind struct {
	What string `json:"what"`
	Why  string `json:"why"`
}
