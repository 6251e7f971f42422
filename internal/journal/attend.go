package journal

import (
	"os"
	"path/filepath"
	"syscall"
)

// Attend says, until release, that someone waits for a turn. Any number of
// processes may at once. It is a courtesy, so a failure stops nothing.
func (s *Store) Attend() (release func()) {
	file, err := os.OpenFile(s.attendance(), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	return func() { _ = file.Close() }
}

// Attended reports whether a turn is live in any process.
func (s *Store) Attended() bool {
	file, err := os.Open(s.attendance())
	if err != nil {
		return false
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}

func (s *Store) attendance() string { return filepath.Join(filepath.Dir(s.path), "locks", "live") }
