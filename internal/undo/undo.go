package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/text"
)

// The reasons for which a turn is not undone.
var (
	ErrNoTurn     = errors.New("this conversation has no turn to undo")
	ErrNeedsForce = errors.New("nothing was undone")
)

// Turn is the last turn of a conversation, as far as undoing it goes.
type Turn struct {
	snapshots *snapshot.Store
	folder    string

	after         int64 // the entry before it
	request       string
	before, atEnd *journal.Snapshot // nil if it changed nothing, or never ended
}

// Last finds the last turn among a conversation's live entries.
func Last(entries []journal.Entry, snapshots *snapshot.Store, folder string) (*Turn, error) {
	turn, found := &Turn{snapshots: snapshots, folder: folder}, false
	for _, entry := range slices.Backward(entries) {
		switch body := entry.Body.(type) {
		case *journal.Request:
			turn.request, found = text.Line(text.Head(body.Text, 1000), 60), true
		case *journal.Snapshot:
			if body.AtEnd {
				turn.atEnd = body
			} else {
				turn.before = body
			}
		case *journal.TurnEnd:
			if found {
				turn.after = entry.Seq
				return turn, nil
			}
		}
	}
	if !found {
		return nil, ErrNoTurn
	}
	return turn, nil
}

// Diff shows what the turn did to the workspace.
func (t *Turn) Diff(ctx context.Context) (changes []snapshot.Change, diff string, err error) {
	if t.before == nil {
		return nil, "", nil
	}
	if t.before.Tree == "" {
		return nil, "", errors.New("no snapshot was taken for that turn: " + t.before.Skipped)
	}
	end, err := t.end(ctx)
	if err != nil {
		return nil, "", err
	}
	if changes, err = t.snapshots.Changes(t.before.Tree, end); err != nil {
		return nil, "", err
	}
	diff, err = t.snapshots.Diff(t.before.Tree, end)
	return changes, diff, err
}

// Undo puts the files back and returns the entry that takes the turn out of the
// conversation. Without force it does both properly or nothing.
func (t *Turn) Undo(ctx context.Context, force bool) (*journal.Undo, error) {
	undo := &journal.Undo{After: t.after, Request: t.request, Reverted: []string{}, Spared: []string{}, Uncovered: []string{}}
	onlyConversation := func(why string) (*journal.Undo, error) {
		if force {
			return undo, nil
		}
		return nil, fmt.Errorf("%w, because the files cannot be put back (%s).\n`assay undo --force` (in chat, /undo --force) takes back the conversation alone", ErrNeedsForce, why)
	}
	switch {
	case t.before == nil:
		return undo, nil
	case t.before.Tree == "":
		return onlyConversation(t.before.Skipped)
	case (t.atEnd == nil || t.atEnd.Tree == "") && !force:
		return nil, fmt.Errorf("%w, because that turn has no snapshot of its end, so its changes cannot be told from later ones.\n"+
			"`assay diff` shows all that has changed since it began, and `assay undo --force` (in chat, /undo --force) puts all of that back", ErrNeedsForce)
	}
	end, err := t.end(ctx)
	if err != nil {
		return nil, err
	}
	restored, err := t.snapshots.Restore(ctx, t.folder, t.before.Tree, end)
	if errors.Is(err, snapshot.ErrNotFound) {
		return onlyConversation(err.Error())
	} else if err != nil {
		return nil, err
	}
	undo.Reverted, undo.Spared, undo.Uncovered = append(undo.Reverted, restored.Reverted...), append(undo.Spared, restored.Spared...), append(undo.Uncovered, restored.Uncovered...)
	undo.Notes = restored.Notes
	return undo, nil
}

// end is the workspace when the turn ended, or now if that is not known.
func (t *Turn) end(ctx context.Context) (snapshot.ID, error) {
	if t.atEnd != nil && t.atEnd.Tree != "" {
		return t.atEnd.Tree, nil
	}
	now, err := t.snapshots.Take(ctx, t.folder)
	return now.ID, err
}
