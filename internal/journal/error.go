package journal

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Error is a failure of the store, in words that a user can act on.
type Error struct {
	Problem string
	Advice  string
}

func (e *Error) Error() string { return e.Problem + "\n" + e.Advice }

func (s *Store) explain(err error) error {
	if _, explained := errors.AsType[*Error](err); err == nil || explained {
		return err
	}
	folder := filepath.Dir(s.path)
	switch code := primaryCode(err); {
	case code == sqlite3.SQLITE_FULL, errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT),
		(code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_CANTOPEN) && diskFull(folder):
		return &Error{
			Problem: fmt.Sprintf("the disk that holds %s is full", folder),
			Advice:  "Free some space, then carry on with `assay run --continue`. What was recorded so far is safe.",
		}
	case code == sqlite3.SQLITE_READONLY, code == sqlite3.SQLITE_CANTOPEN, code == sqlite3.SQLITE_PERM,
		errors.Is(err, syscall.EACCES), errors.Is(err, syscall.EROFS):
		return &Error{
			Problem: fmt.Sprintf("cannot write to %s: it is read-only or belongs to another user", folder),
			Advice:  "Make that folder and its files writable, or set ASSAY_HOME to one that is.",
		}
	case code == sqlite3.SQLITE_IOERR:
		return &Error{
			Problem: fmt.Sprintf("cannot write %s: %v", s.path, err),
			Advice:  "The disk may be full, over a quota or size limit, or failing. Mend that, then carry on with `assay run --continue`.",
		}
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return s.damaged(err.Error())
	case isBusy(err):
		return &Error{
			Problem: fmt.Sprintf("another program has kept %s locked for %s", s.path, lockPatience),
			Advice:  "Close the program that has it open, and try again.",
		}
	}
	return &Error{Problem: fmt.Sprintf("%s: %v", s.path, err), Advice: "Run `assay doctor` to check the store."}
}

func (s *Store) damaged(detail string) error {
	return &Error{
		Problem: fmt.Sprintf("%s is damaged: %s", s.path, detail),
		Advice:  "Restore it from a backup, or move it aside to start with an empty history. Assay has not changed it.",
	}
}

func primaryCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

func isBusy(err error) bool {
	code := primaryCode(err)
	return code == sqlite3.SQLITE_BUSY || code == sqlite3.SQLITE_LOCKED
}

// diskFull tells a full disk from other I/O errors, which SQLite does only for some writes.
func diskFull(folder string) bool {
	var stat syscall.Statfs_t
	return syscall.Statfs(folder, &stat) == nil && (stat.Bavail < 16 || stat.Files > 0 && stat.Ffree == 0)
}
