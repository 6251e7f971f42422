package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/fetch"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/skill/sign"
)

// InstallOptions say which skills of a source to install, and where.
type InstallOptions struct {
	SourceOptions
	Skills   []string
	All      bool
	Category string
}

// Offers is several offers. Close it after use.
type Offers []*Offer

// Close closes each.
func (all Offers) Close() {
	for _, o := range all {
		o.Close()
	}
}

// replaced is the skill that an update is for, as it was when the diff was made.
type replaced struct {
	skill   skill.Skill
	version string
	hash    string
}

// OfferSkills fetches, checks and scans the skills of a source. One that is refused stops them all.
func (a *App) OfferSkills(ctx context.Context, opts InstallOptions) (offers Offers, err error) {
	source, err := a.openSource(ctx, opts.SourceOptions)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	dirs, err := source.choose(opts.Skills, opts.All)
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		o, err := a.offer(ctx, source, dir, source.nameOf(dir), opts.SourceOptions)
		if err == nil {
			offers = append(offers, o)
			err = a.place(ctx, o, opts.Category)
		}
		if err == nil && slices.IndexFunc(offers, func(other *Offer) bool { return other.ID == o.ID }) < len(offers)-1 {
			err = Usagef("Choose one with --path.", "%s holds several skills named %s", source.Location, o.Name)
		}
		if err != nil {
			offers.Close()
			return nil, err
		}
	}
	return offers, nil
}

// place finds an offer's folder in the library. Asking again for what is installed is no mistake.
func (a *App) place(ctx context.Context, o *Offer, category string) (err error) {
	o.category = category
	if o.ID, err = a.Library.Place(ctx, o.staged, category); err == nil {
		return a.compare(o, skill.Skill{})
	} else if !errors.Is(err, skill.ErrExists) {
		return Usagef("", "%v", err)
	}
	advice := "Remove the one that you have first: `assay skills remove " + o.staged.ID + "` archives it."
	if live, err := a.Library.Get(ctx, o.Name); err == nil {
		origins, _ := a.Ledger().Origins(live)
		version, _ := skill.Version(live)
		if n := len(origins); n > 0 && origins[n-1].Hash == o.Hash && version == o.Version {
			o.ID, o.Status = live.ID, OfferCurrent
			return nil
		} else if n > 0 {
			advice = "To replace it, use `assay skills update " + live.Ref + " --from SOURCE`."
		}
	}
	return Usagef(advice, "there is already a skill named %s", o.Name)
}

// OfferUpdate fetches an installed skill again, from where it came or from where opts say.
// With restore, it offers an unchanged source too, in place of the user's edits.
func (a *App) OfferUpdate(ctx context.Context, s skill.Skill, opts SourceOptions, restore bool) (*Offer, error) {
	origins, err := a.Ledger().Origins(s)
	if err != nil {
		return nil, err
	} else if len(origins) == 0 {
		return nil, Usagef("Only a skill from `assay skills install` has a source to update from.", "the skill %s was not installed", s.Ref)
	}
	last := origins[len(origins)-1]
	if opts.Location == "" {
		opts.Location, opts.Ref, opts.Archive = last.Source, cmp.Or(opts.Ref, last.GitRef), last.SourceKind == string(fetch.Archive)
		if last.SourceKind == string(fetch.Git) { // all of a repository may be too much to list
			opts.Path = cmp.Or(opts.Path, last.Path)
		}
	}
	source, err := a.openSource(ctx, opts)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	dir, err := source.refind(last.Path, path.Base(s.ID))
	if err != nil {
		return nil, err
	}
	o, err := a.offer(ctx, source, dir, path.Base(s.ID), opts)
	if err != nil {
		return nil, err
	}
	if err := a.weighUpdate(o, s, origins, restore); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (a *App) weighUpdate(o *Offer, s skill.Skill, origins []*journal.SkillOrigin, restore bool) error {
	if o.staged.ID != path.Base(s.ID) || skill.Slug(o.Name) != skill.Slug(s.Name) {
		return Usagef("Install it as a skill of its own.", "the skill in %s is named %s, and not %s", o.Source, o.Name, s.Name)
	}
	live, err := skill.Version(s)
	if err != nil {
		return err
	}
	last := origins[len(origins)-1]
	o.ID, o.replaces = s.ID, &replaced{s, live, last.Hash}
	o.Edited = live != o.Version && !slices.ContainsFunc(origins, func(origin *journal.SkillOrigin) bool { return origin.Version == live })
	sameSource := last.Hash == o.Hash && slices.Equal(last.Signers, o.Signers) && last.Source == o.Source && last.GitRef == o.GitRef
	if sameSource && (live == o.Version || o.Edited && !restore) {
		o.Status = OfferCurrent
		return nil
	}
	known, _, err := a.Home.Signers().List()
	if err != nil {
		return err
	}
	gone := slices.DeleteFunc(slices.Clone(last.Signers), func(signer string) bool { return slices.Contains(o.Signers, signer) })
	if len(gone) > 0 && len(o.Signers) == 0 {
		o.SignerChange = fmt.Sprintf("The installed version was signed by %s, and this one is not signed at all.", nameSigners(gone, known))
	} else if len(gone) > 0 {
		o.SignerChange = fmt.Sprintf("The installed version was signed by %s, and this one is not. It is signed by %s.", nameSigners(gone, known), nameSigners(o.Signers, known))
	}
	return a.compare(o, s)
}

func nameSigners(fingerprints []string, known []sign.Signer) string {
	names := slices.Clone(fingerprints)
	for i, fingerprint := range fingerprints {
		if at := slices.IndexFunc(known, func(s sign.Signer) bool { return s.Fingerprint == fingerprint }); at >= 0 {
			names[i] = known[at].Name + " (" + fingerprint + ")"
		}
	}
	return strings.Join(names, " and ")
}

// Take makes an offer live. Its cases wait until their checks are accepted.
func (a *App) Take(ctx context.Context, o *Offer) (err error) {
	basis := ledger.Basis{By: journal.ByUser, Reason: "from " + o.Source}
	if o.Commit != "" {
		basis.Reason += " at " + o.Commit
	}
	basis.Reason += ", " + o.Hash
	for _, c := range o.Cases {
		if c.Fitted {
			basis.Fitted = append(basis.Fitted, c.ID)
		}
	}
	if len(o.Cases) > 0 {
		if err := o.pack.Within(share.CasesDir).WriteTo(a.Home.sharedCases(o.Hash)); err != nil {
			return a.Home.explain(err)
		}
	}
	var s skill.Skill
	status := OfferInstalled
	if old := o.replaces; old == nil {
		s, err = a.Ledger().Install(ctx, o.staged, o.category, o.SkillOrigin, basis)
	} else if s, err = a.Ledger().Update(ctx, old.skill, old.version, o.staged, o.SkillOrigin, basis); err == nil {
		if status = OfferUpdated; old.hash != o.Hash {
			_ = os.RemoveAll(a.Home.sharedCases(old.hash)) // those that were accepted are on the shelf
		}
	}
	if err != nil {
		return fmt.Errorf("%s was not installed: %w", o.Name, err)
	}
	records, err := a.Ledger().Judge(s)
	if err == nil {
		o.Status, o.Tier = status, records[0].Tier
	}
	return err
}

// RemovedSkill is a skill that has gone to the archive.
type RemovedSkill struct {
	journal.SkillRef
	Archived string `json:"archived"` // its folder now
}

// RemoveSkill archives a skill, with its history and evidence kept.
func (a *App) RemoveSkill(ctx context.Context, s skill.Skill) (RemovedSkill, error) {
	change, err := a.Ledger().Archive(ctx, s, ledger.Basis{By: journal.ByUser, Reason: "removed"})
	if err != nil {
		return RemovedSkill{}, err
	}
	return RemovedSkill{change.SkillRef, filepath.Join(a.Library.Root(), skill.ArchiveDir, change.Folder)}, nil
}
