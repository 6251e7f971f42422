package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
)

func isUndone(entry journal.Entry, log []journal.Entry) bool {
	return slices.ContainsFunc(log, func(e journal.Entry) bool { return e.Body.(*journal.Curation).Undoes == entry.Seq })
}

// RollBackCuration undoes a run or an apply: the one numbered, or else the latest that changed something.
// What the user has done since is kept.
func (a *App) RollBackCuration(ctx context.Context, number string, progress Progress) (CuratorChanges, error) {
	done := noChanges()
	release, err := a.claimCurator()
	if err != nil {
		return done, err
	}
	defer release()
	log, logErr := a.Store.About(journal.TopicCurations)
	changes, changesErr := a.Store.SkillChanges()
	if err := errors.Join(logErr, changesErr); err != nil {
		return done, err
	}
	var steps []journal.CuratorStep
	for _, entry := range log {
		if c := entry.Body.(*journal.Curation); len(c.Steps) > 0 && !isUndone(entry, log) && (number == "" || number == strconv.FormatInt(entry.Seq, 10)) {
			done.Number, steps = entry.Seq, c.Steps
		}
	}
	if steps == nil {
		return done, Usagef("`assay curator status` lists the runs.", "there is no such run with changes to undo")
	}
	since := slices.DeleteFunc(changes, func(e journal.Entry) bool { return e.Seq < done.Number })
	basis := ledger.Basis{By: journal.ByUser, Reason: fmt.Sprintf("the curator's run %d was rolled back", done.Number)}
	for i, step := range steps {
		if ctx.Err() != nil {
			return done, ctx.Err()
		}
		gone := []journal.SkillRef{step.Skill}
		if len(step.Absorbs) > 0 {
			gone = step.Absorbs
			done.note(step, a.unmerge(ctx, step, basis))
		}
		for _, ref := range gone {
			a.bringBack(ctx, ref, since, basis, &done)
		}
		progress("Restoring skills", i+1, len(steps))
	}
	return done, a.Store.AppendToHome(&journal.Curation{Deed: journal.DeedRollback, Undoes: done.Number})
}

// bringBack restores a skill if it is archived still.
func (a *App) bringBack(ctx context.Context, ref journal.SkillRef, changes []journal.Entry, basis ledger.Basis, done *CuratorChanges) {
	for _, entry := range slices.Backward(changes) {
		switch change := entry.Body.(*journal.SkillChange); {
		case change.SkillRef != ref:
		case change.Change == journal.ChangeRestored:
			return
		case change.Change == journal.ChangeArchived:
			if _, err := a.Ledger().Restore(ctx, change, basis); err != nil {
				done.Skipped = append(done.Skipped, ref.ID+": "+err.Error())
			} else {
				done.Restored = append(done.Restored, ref.ID)
			}
			return
		}
	}
}

// unmerge closes a merge's proposal, or takes it back if it has landed.
func (a *App) unmerge(ctx context.Context, step journal.CuratorStep, basis ledger.Basis) error {
	book := a.Ledger()
	s, err := a.Library.Get(ctx, step.Skill.ID)
	if err != nil {
		return err
	}
	record, err := book.Open(s)
	if err != nil {
		return err
	}
	if made := record.Made; made != nil && slices.Equal(made.Absorbs, step.Absorbs) {
		_, err := book.Rollback(ctx, s, made.Parent, basis)
		return err
	}
	if record.Version != step.Skill.Version {
		return fmt.Errorf("it has been edited since, so its text stays; see `assay skills log %s`", s.Ref)
	}
	for _, p := range record.Waiting() {
		if slices.Equal(p.Wanted.Absorbs, step.Absorbs) {
			return book.Decline(p, basis)
		}
	}
	return nil
}

// archivedSkills describes each skill in the archive by the change that put it
// there, or as if there had been one. The latest come last.
func (a *App) archivedSkills(ctx context.Context) ([]*journal.SkillChange, error) {
	root := filepath.Join(a.Library.Root(), skill.ArchiveDir)
	archive := skill.Open(root, "")
	defer archive.Close()
	held, listErr := archive.List(ctx)
	changes, changesErr := a.Store.SkillChanges()
	if err := errors.Join(listErr, changesErr); err != nil {
		return nil, err
	}
	var recorded, byHand []*journal.SkillChange
	unexplained := byID(held)
	for _, entry := range slices.Backward(changes) {
		change := entry.Body.(*journal.SkillChange)
		if s, ok := unexplained[change.Folder]; ok && change.Change == journal.ChangeArchived && (s.Name == change.Name || s.Name == change.Folder) {
			recorded = append(recorded, change)
			delete(unexplained, s.ID)
		}
	}
	for _, s := range held {
		if _, ok := unexplained[s.ID]; ok {
			byHand = append(byHand, &journal.SkillChange{SkillRef: liveRef(s), Folder: s.ID})
		}
	}
	slices.Reverse(recorded)
	return append(byHand, recorded...), nil
}

// RestoreSkills brings skills back from the archive, each to the folder that it came from.
// Of several with one name it takes the latest.
func (a *App) RestoreSkills(ctx context.Context, names []string) (CuratorChanges, error) {
	done := noChanges()
	archived, err := a.archivedSkills(ctx)
	if err != nil {
		return done, err
	}
	chosen := make([]*journal.SkillChange, len(names))
	for i, name := range names {
		var known []string
		for _, c := range archived {
			if known = append(known, c.Name); name == c.ID || name == c.Folder || skill.Slug(name) == skill.Slug(c.Name) || name == path.Base(c.ID) {
				chosen[i] = c
			}
		}
		if chosen[i] == nil {
			return done, a.notArchived(name, known)
		}
	}
	for i, c := range chosen {
		if slices.Index(chosen, c) < i {
			continue
		}
		if _, err := a.Ledger().Restore(ctx, c, ledger.Basis{By: journal.ByUser}); err != nil {
			return done, fmt.Errorf("%s was not restored: %w", c.ID, err)
		}
		done.Restored = append(done.Restored, c.ID)
	}
	return done, nil
}

func (a *App) notArchived(name string, known []string) error {
	advice := "`assay curator status` lists the archive."
	if near := text.Nearest(name, known); near != "" {
		advice = fmt.Sprintf("Did you mean %q?", near)
	} else if _, err := os.Lstat(filepath.Join(a.Library.Root(), skill.ArchiveDir, filepath.Base(name), ".")); err == nil && filepath.IsLocal(name) {
		advice = "Its folder holds no " + skill.FileName + " that can be read."
	}
	return Usagef(advice, "no archived skill is named %q", text.Line(name, 2*skill.MaxName))
}
