package backup

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"

	"modernc.org/sqlite"
)

// isDatabase goes by a file's first bytes. Closing the file drops this
// process's SQLite locks on it, so the process must not have it open.
func isDatabase(path string) bool {
	const magic = "SQLite format 3\x00"
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == magic
}

// isSidecar is true of the files that a database's copy makes needless.
func isSidecar(path string) bool {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return isDatabase(database)
		}
	}
	return false
}

// copyDatabase copies page by page within one read transaction, so it holds
// one moment's commits, and writers go on. VACUUM INTO may renumber rows.
func copyDatabase(ctx context.Context, from, to string) (string, error) {
	address := func(path, query string) string {
		return (&url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: query}).String()
	}
	db, err := sql.Open("sqlite", address(from, "mode=rw&_pragma=busy_timeout(30000)"))
	if err != nil {
		return "", err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	return to, conn.Raw(func(driver any) error {
		source, ok := driver.(interface {
			NewBackup(string) (*sqlite.Backup, error)
		})
		if !ok {
			return errors.New("the SQLite driver cannot make a copy")
		}
		backup, err := source.NewBackup(address(to, "_pragma=synchronous(OFF)"))
		if err != nil {
			return err
		}
		_, err = backup.Step(-1)
		return errors.Join(err, backup.Finish())
	})
}
