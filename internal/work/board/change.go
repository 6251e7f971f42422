package board

import (
	"cmp"
	"slices"
)

// change applies do to a task, logs that, and moves the tasks that depend on it.
func (s *Store) change(id, kind, author, remark string, do func(tx, *Task) error) (task Task, err error) {
	if err := fits("text", remark, MaxText); err != nil {
		return task, err
	}
	err = s.write(func(x tx) error {
		task, err = x.change(id, kind, author, remark, do)
		return err
	})
	return task, err
}

func (x tx) change(id, kind, author, remark string, do func(tx, *Task) error) (Task, error) {
	task, err := get(x, id)
	if err != nil {
		return task, err
	}
	wasFinished, wasRunning := task.letsChildrenGo(), task.Status == Running
	if err := do(x, &task); err != nil {
		return task, err
	}
	if task.Status != Running {
		task.Claim = nil
	}
	task.Untold = (task.Untold || wasRunning) && task.Chat.Place != "" && (task.Status == Done || task.Status == Blocked)
	if err := cmp.Or(x.save(task), x.log(task, kind, author, remark)); err != nil {
		return task, err
	}
	if task.letsChildrenGo() != wasFinished {
		if err := x.settleChildren(id); err != nil {
			return task, err
		}
	}
	return x.settle(id)
}

// Edit changes what a task asks for. A running task must be reclaimed first.
func (s *Store) Edit(id, author string, edit func(*Spec) error) (Task, error) {
	return s.change(id, "edited", author, "", func(_ tx, t *Task) error {
		if t.Status == Running {
			return t.busy()
		}
		old := t.Spec
		if err := edit(&t.Spec); err != nil {
			return err
		}
		if t.Check != old.Check && t.Closed() {
			return mistake("%s is %s, so its check stays as it was; create a new task", t.ID, t.Status)
		}
		if t.Check != old.Check || t.Workspace != old.Workspace || t.Path != old.Path {
			t.Before = nil
		}
		return t.validate()
	})
}

// AcceptFiles takes the own files of a task's check as they now are.
func (s *Store) AcceptFiles(id string) error {
	return s.amend(id, func(t *Task) { t.Before = nil })
}

// amend changes a task's bookkeeping, and logs nothing.
func (s *Store) amend(id string, do func(*Task)) error {
	return s.write(func(x tx) error {
		task, err := get(x, id)
		if err != nil {
			return err
		}
		do(&task)
		return x.save(task)
	})
}

// Move is a change of column that somebody asks for. No move leads to Done or Running.
type Move struct {
	event string
	from  []Status
	to    Status
}

// The moves.
var (
	Block    = Move{"blocked", []Status{Triage, Todo, Scheduled, Ready, Running, Review, Blocked}, Blocked}
	Schedule = Move{"scheduled", []Status{Triage, Todo, Ready, Running, Blocked}, Scheduled}
	Unblock  = Move{"unblocked", []Status{Blocked, Scheduled}, Ready}
	Promote  = Move{"promoted", []Status{Triage, Blocked, Scheduled, Review}, Ready}
	Reclaim  = Move{"reclaimed", []Status{Running}, Ready}
	Archive  = Move{"archived", []Status{Triage, Todo, Scheduled, Ready, Running, Blocked, Review, Done}, Archived}
)

// Move moves a task. If it was running, its worker loses the claim.
func (s *Store) Move(id string, move Move, author, reason string) (Task, error) {
	return s.change(id, move.event, author, reason, func(_ tx, t *Task) error {
		if !slices.Contains(move.from, t.Status) {
			return mistake("%s is %s, and only a task that is one of %v can be %s", t.ID, t.Status, move.from, move.event)
		}
		if t.Status, t.Reason, t.Failures = move.to, "", 0; move.to == Blocked || move.to == Scheduled {
			t.Reason = reason
		}
		return nil
	})
}

// Delete erases an archived task, with its comments.
func (s *Store) Delete(id string) error {
	return s.write(func(x tx) error {
		task, err := get(x, id)
		if err != nil {
			return err
		}
		if task.Status != Archived {
			return mistake("%s is %s; archive it first", id, task.Status)
		}
		children, err := childrenOf(x, id)
		if err == nil {
			_, err = x.Exec(`DELETE FROM tasks WHERE id = ?`, id)
		}
		return cmp.Or(err, x.settleAll(children))
	})
}
