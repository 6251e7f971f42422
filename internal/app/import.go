package app

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
)

// An importStep carries one part of a Hermes home over.
//
// It never writes to the source, and in a dry run writes nothing at all. It may be
// killed at any point, and is then run again. What it cannot read goes to
// [migration.leave]; it returns an error only if Assay's own home cannot be written.
type importStep struct {
	name string
	slow bool // it is announced
	run  func(*migration, context.Context) error

	// cutover, if set, starts what must not run in both programs. It is called
	// after every step has run, and only once Hermes has stopped.
	cutover func(*migration, context.Context) error
}

// importSteps is in order. Keys come first, so that all the rest is stored with them masked.
func importSteps() []importStep {
	return []importStep{
		{name: "keys", run: (*migration).importKeys},
		{name: "settings", run: (*migration).importSettings},
		{name: "web settings", run: (*migration).importWeb},
		{name: "models", run: (*migration).importModels},
		{name: "MCP servers", run: (*migration).importServers},
		{name: "approvals", run: (*migration).importApprovals},
		{name: "memories", run: (*migration).importMemories},
		{name: "skills and conversations", run: (*migration).importPast, slow: true},
		{name: "paired users", run: (*migration).importPairing},
		{name: "jobs", run: (*migration).importJobs, cutover: (*migration).resumeJobs},
		{name: "the board", run: (*migration).importBoard, cutover: (*migration).releaseBoard},
	}
}

// migration is the import of one Hermes profile into one home.
type migration struct {
	*App // the target; in a dry run of a first import, an empty scratch home

	source   hermes.Home
	root     hermes.Home   // the default profile, which holds what the profiles share
	profile  string        // "default" for the root
	settings hermes.Config // the source's config.yaml
	dryRun   bool

	options HermesImport
	report  *ProfileReport
	carried map[string]bool
	through map[string]int64 // the last message that has been brought, by the conversation's mark
	met     map[string]bool  // what once has counted in this run
	env     hermes.Env
	auth    hermes.Auth
	wanted  []wantedGrant
	vaulted []string          // the names given to keys that were written out
	planned map[string]string // what a dry run would have put into the vault
}

// errTaken is for a function given to [migration.once] that finds the user's own in its place.
var errTaken = errors.New("something else has that name")

// once calls carry unless an earlier import did or this is a dry run, and counts the thing
// under noun either way. A kill may fall between carry and its record, so carry must bear repeating.
func (m *migration) once(noun, name string, carry func() error) error {
	id := carriedID(noun, name)
	if m.met[id] {
		return nil
	}
	if m.met[id] = true; m.carried[id] {
		m.present(noun, 1)
		return nil
	}
	if !m.dryRun {
		switch err := carry(); {
		case errors.Is(err, errTaken):
			m.leave(noun+" "+name, "Assay has its own of that name, which was kept")
			return nil
		case err != nil:
			return err
		}
	}
	m.count(noun, 1)
	return m.markCarried(noun, name)
}

func carriedID(noun, name string) string {
	sum := sha256.Sum256([]byte(noun + "\x00" + name))
	return hex.EncodeToString(sum[:12])
}

// wasCarried reports whether an import brought the thing, whatever has become of it since.
func (m *migration) wasCarried(noun, name string) bool { return m.carried[carriedID(noun, name)] }

func (m *migration) markCarried(noun string, names ...string) error {
	var marks []journal.Body
	for _, name := range names {
		m.carried[carriedID(noun, name)] = true
		marks = append(marks, &journal.Carried{Fingerprint: carriedID(noun, name)})
	}
	if m.dryRun || len(marks) == 0 {
		return nil
	}
	return m.Store.AppendToHome(marks...)
}

// count notes things that arrived, or in a dry run would. The noun is singular, such as "skill".
func (m *migration) count(noun string, n int) { m.tally(noun).Added += n }

// present notes things that an earlier import brought.
func (m *migration) present(noun string, n int) { m.tally(noun).Present += n }

func (m *migration) tally(noun string) *ImportCount {
	i := slices.IndexFunc(m.report.Counts, func(c ImportCount) bool { return c.Kind == noun })
	if i < 0 {
		i, m.report.Counts = len(m.report.Counts), append(m.report.Counts, ImportCount{Kind: noun})
	}
	return &m.report.Counts[i]
}

// leave names something that was not carried over, and says why.
func (m *migration) leave(what, why string) {
	left := LeftBehind{m.Home.secrets.Text(what), m.Home.secrets.Text(why)}
	if !slices.Contains(m.report.Left, left) {
		m.report.Left = append(m.report.Left, left)
	}
}

// leaveUnread names what a reader could not read.
func (m *migration) leaveUnread(problems []hermes.Problem) {
	for _, problem := range problems {
		m.leave(problem.Path, problem.Cause)
	}
}

// note tells the user, in a whole sentence, something about what did arrive.
func (m *migration) note(sentence string) {
	m.report.Notes = append(m.report.Notes, m.Home.secrets.Text(sentence))
}

// progress says how far a long step has come.
func (m *migration) progress(news string) { m.options.Progress(m.Home.secrets.Text(news)) }

// confirm puts one question about a list of things. It is true with --yes, and false in
// a dry run or with nobody to ask. The report keeps each offer with its answer.
func (m *migration) confirm(ctx context.Context, question string, items ...string) bool {
	offer := ImportOffer{Question: question, Items: []string{}}
	for _, item := range items {
		offer.Items = append(offer.Items, m.Home.secrets.Text(item))
	}
	offer.Accepted = !m.dryRun && m.options.Confirm(ctx, offer)
	m.report.Offers = append(m.report.Offers, offer)
	return offer.Accepted
}

// wantedGrant is what a job cannot do without.
type wantedGrant struct {
	job   string // as the user knows it
	grant journal.Grant
}

// wantGrant adds what a job needs to the one confirmation that follows the steps. Call it
// on every run, for jobs that are there already too: what has been granted is not offered again.
func (m *migration) wantGrant(job string, grant journal.Grant) {
	m.wanted = append(m.wanted, wantedGrant{job, grant})
}
