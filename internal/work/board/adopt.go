package board

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Foreign is a task on another program's board. Its Parents are ids there.
type Foreign struct {
	Task
	Comments []Event // the oldest first
}

// Adoption is what [Store.Adopt] did.
type Adoption struct {
	Added, Updated, Present int
	Held                    int      // open tasks that cannot run yet
	Released                int      // open tasks that now can
	Unlinked                []string // why each link that was left out was
}

// AdoptMode says how far an adoption goes.
type AdoptMode int

// The modes.
const (
	Preview AdoptMode = iota // nothing is written
	Hold                     // tasks arrive held
	Release                  // the other program has stopped, so they may run
)

// adopted is what is remembered of a foreign task.
type adopted struct {
	ID       string `json:"id"`
	Digest   string `json:"digest"`
	Comments int    `json:"comments"`
}

var errPreview = errors.New("only a preview")

// Adopt brings in another program's board, all of it or nothing. For as long as a task is held, it
// follows its original, so that what was finished there in the meantime is not done again here.
func (s *Store) Adopt(board string, tasks []Foreign, mode AdoptMode) (done Adoption, err error) {
	err = s.write(func(x tx) error {
		if err := x.addBoard(board); err != nil {
			return err
		}
		ids, changed := map[string]string{}, []Foreign{}
		for _, foreign := range tasks {
			foreign.Board = board
			id, fresh, err := x.adopt(foreign, &done)
			if err != nil {
				return err
			}
			if ids[foreign.ID] = id; fresh {
				changed = append(changed, foreign)
			}
		}
		if err := x.adoptLinks(changed, ids, &done); err != nil {
			return err
		}
		for _, id := range ids {
			if err := x.finishAdopting(id, mode, &done); err != nil {
				return err
			}
		}
		if mode == Preview {
			return errPreview
		}
		return nil
	})
	if errors.Is(err, errPreview) {
		err = nil
	}
	return done, err
}

func (x tx) adopt(foreign Foreign, done *Adoption) (id string, fresh bool, err error) {
	origin := foreign.Board + "/" + foreign.ID
	encoded, _ := json.Marshal(foreign.Task) // it holds nothing that could fail
	now := adopted{Digest: fmt.Sprintf("%.6x", sha256.Sum256(encoded)), Comments: len(foreign.Comments)}
	known, err := decode[adopted](x, `SELECT doc FROM adopted WHERE origin = ?`, origin)
	if err != nil {
		return "", false, err
	}
	before, task := append(known, adopted{})[0], foreign.Task
	if len(known) == 0 {
		done.Added++
		if strings.Trim(task.ID, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" || len(task.ID) > 32 {
			task.ID = "" // an id names a folder and a branch
		}
		if task.ID, err = x.freeID(task.ID); err != nil {
			return "", false, err
		}
	} else {
		ours, err := tasksWhere(x, `id = ?`, before.ID)
		if err != nil || len(ours) == 0 || !ours[0].Held || before.Digest == now.Digest && before.Comments >= now.Comments {
			done.Present++
			return before.ID, false, err
		}
		done.Updated++
		// What the user has closed here stays closed, and a check that they have added stays too.
		if task.ID, task.Check = before.ID, ours[0].Check; before.Digest == now.Digest || ours[0].Closed() {
			task = ours[0]
		} else if task.Check != "" && task.Status == Done {
			task.Status, task.CompletedAt = Review, 0
		}
	}
	task.Held, now.ID = true, task.ID
	err = cmp.Or(x.save(task), x.put(`INSERT OR REPLACE INTO adopted VALUES (?, ?)`, now, origin))
	for _, comment := range foreign.Comments[min(before.Comments, now.Comments):] {
		comment.Task, comment.Kind = task.ID, KindComment
		err = cmp.Or(err, x.add(comment))
	}
	return task.ID, before.Digest != now.Digest, err
}

func (x tx) adoptLinks(changed []Foreign, ids map[string]string, done *Adoption) error {
	for _, child := range changed {
		if _, err := x.Exec(`DELETE FROM links WHERE child = ?`, ids[child.ID]); err != nil {
			return err
		}
	}
	for _, child := range changed {
		for _, parent := range child.Parents {
			err := mistake("%s waits for %s, which is not on that board", child.ID, parent)
			if ids[parent] != "" {
				err = x.link(ids[parent], ids[child.ID])
			}
			if errors.Is(err, ErrMistake) {
				done.Unlinked = append(done.Unlinked, err.Error())
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (x tx) finishAdopting(id string, mode AdoptMode, done *Adoption) error {
	task, err := x.settle(id)
	switch {
	case errors.Is(err, ErrMistake): // the user has deleted it
		return nil
	case err != nil || !task.Held:
		return err
	}
	count := &done.Held
	if mode == Release {
		task.Held, count = false, &done.Released
		err = x.save(task)
	}
	if !task.Closed() {
		*count++
	}
	return err
}

// Release lets one held task run.
func (s *Store) Release(id, author string) (Task, error) {
	return s.change(id, "released", author, "", func(_ tx, t *Task) error {
		if !t.Held {
			return mistake("%s is not held", id)
		}
		t.Held = false
		return nil
	})
}
