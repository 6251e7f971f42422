package board

// Due returns the tasks of every board that wait for a worker, the most urgent first.
// One that has no assignee, or is held, waits for the user.
func (s *Store) Due() ([]Task, error) {
	tasks, err := tasksWhere(s.db, `status = 'ready' AND doc ->> 'assignee' != '' AND doc ->> 'held' IS NULL`)
	return tasks, s.explain(err)
}

// Running returns the tasks of every board that are claimed.
func (s *Store) Running() ([]Task, error) {
	tasks, err := tasksWhere(s.db, `status = 'running'`)
	return tasks, s.explain(err)
}

// Untold returns the tasks whose end has yet to be reported to their chat.
func (s *Store) Untold() ([]Task, error) {
	tasks, err := tasksWhere(s.db, `status IN ('done', 'blocked') AND doc ->> 'untold'`)
	return tasks, s.explain(err)
}

// Told notes that the end of a task's run has been reported.
func (s *Store) Told(id string, run int) error {
	return s.amend(id, func(t *Task) { t.Untold = t.Untold && t.Runs != run })
}

// Version changes whenever the file has been written through another Store. It is cheap to ask for.
func (s *Store) Version() (version int64, err error) {
	err = s.db.QueryRow(`PRAGMA data_version`).Scan(&version)
	return version, s.explain(err)
}
