package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/brain"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
)

func (h Home) shelf(cfg config.Config) brain.Shelf {
	shelf := brain.Shelf{Root: h.join("brain"), Waiting: h.join("brain-waiting"), Claims: h.join("brain-projects.json"), Mask: h.secrets.Text}
	if cfg.Brain.Path != "" {
		shelf.Root, _ = expandPath(cfg.Brain.Path) // Check says what is missing
		shelf.Adopted = true
	}
	return shelf
}

// Brains holds every project's brain. They are the home's owner's alone.
func (a *App) Brains() (brain.Shelf, error) {
	shelf := a.Home.shelf(a.Config)
	if err := shelf.Check(); err != nil {
		return shelf, Usagef("", "%v", err)
	}
	return shelf, a.Home.unlock()
}

// Brain returns the brain of a project, or with no name that of a folder's.
func (a *App) Brain(project, folder string) (brain.Brain, error) {
	shelf, err := a.Brains()
	if err != nil {
		return brain.Brain{}, err
	}
	opened, err := shelf.Of(project, folder)
	return opened, brainMistake(err)
}

// AppendToBrain is the user's own append. A key in it is refused, since they can reword it.
func (a *App) AppendToBrain(ctx context.Context, to brain.Brain, note brain.Note) (brain.Receipt, error) {
	if err := a.Home.refuseKeys("the entry", append([]string{note.Text, note.Reason}, note.Rejected...)...); err != nil {
		return brain.Receipt{}, err
	}
	receipt, err := to.Append(ctx, note)
	return receipt, brainMistake(err)
}

func brainMistake(err error) error {
	if errors.Is(err, brain.ErrInvalid) {
		return Usagef("See `assay brain append --help`.", "%v", err)
	}
	return err
}

// addBrain gives the home's owner the tool, and the line that says where the brain is.
func (a *App) addBrain(o *oversight, record *journal.Conversation) {
	if record.Owner == (journal.Owner{}) && record.Purpose == journal.PurposeChat {
		desk := &brain.Desk{Shelf: a.Home.shelf(a.Config), Folder: record.Folder}
		o.views, o.briefers, o.tools = append(o.views, desk), append(o.briefers, desk), append(o.tools, desk.Tool())
	}
}

// policyFor lets the home's owner read the brains, and nobody else.
func (a *App) policyFor(owner journal.Owner, writable []string) *sandbox.Policy {
	policy, shelf := a.Home.policy(a.Config, writable), a.Home.shelf(a.Config)
	switch {
	case policy == nil || a.Home.liesIn(shelf.Root):
	case owner != (journal.Owner{}):
		policy.Unreadable = append(policy.Unreadable, shelf.Root)
	case shelf.Adopted && shelf.Check() == nil, !shelf.Adopted && os.MkdirAll(shelf.Root, 0o700) == nil:
		policy.Readable = append(policy.Readable, shelf.Root)
	}
	return policy
}

// helperFor is newHelper for a conversation that may or may not see the brains.
func (a *App) helperFor(record *journal.Conversation) *sandbox.Helper {
	options := a.Home.helperOptions(a.Config, record.Folder)
	options.Confine = a.policyFor(record.Owner, nil)
	if shelf := a.Home.shelf(a.Config); record.Owner != (journal.Owner{}) {
		options.Hidden = append(options.Hidden, shelf.Root, shelf.Waiting)
	}
	return sandbox.New(options)
}

func (a *App) distiller() brain.Distiller {
	return brain.Distiller{Shelf: a.Home.shelf(a.Config), Facts: a.Facts(journal.Owner{}), Ledger: a.Home.join("brain-distilled.json")}
}

// DistilBrains is the nightly job: it brings the facts into line with what the brains have settled.
func (a *App) DistilBrains(ctx context.Context) (brain.Distilled, error) {
	shelf, err := a.Brains()
	if err != nil {
		return brain.Distilled{}, err
	}
	waiting := shelf.Recover(ctx)
	if waiting != nil {
		waiting = fmt.Errorf("some appends are not committed: %w", waiting)
	}
	done, err := a.distiller().Run()
	return done, errors.Join(err, waiting)
}

// tendBrains stands in for a scheduler.
func (a *App) tendBrains(ctx context.Context, news func(string)) error {
	if !a.Config.Memory.Enabled || !a.distiller().IsDue(time.Now()) {
		if err := a.Home.shelf(a.Config).Recover(ctx); !errors.Is(err, brain.ErrNoGit) { // each append has said so
			return err
		}
		return nil
	}
	done, err := a.DistilBrains(ctx)
	if changed := done.Added + done.Superseded + done.Ended; changed > 0 {
		news("distilled " + text.Count(changed, "fact") + " from the project brains")
	}
	return err
}

func examineBrains(home Home, cfg config.Config) (detail string, warnings []string, err error) {
	shelf := home.shelf(cfg)
	if err := shelf.Check(); err != nil {
		return "", nil, err
	}
	all, err := shelf.All()
	if err != nil {
		return "", nil, err
	}
	if brain.CheckGit() != nil && len(all) > 0 {
		warnings = append(warnings, "git is not installed, so appends are kept but not committed.")
	}
	waiting, err := shelf.Uncommitted()
	if len(waiting) > 0 {
		warnings = append(warnings, "Not committed yet: "+text.Count(len(waiting), "append")+". `assay brain distil` tries again, and says why.")
	}
	return text.Count(len(all), "project") + " in " + shelf.Root, warnings, err
}
