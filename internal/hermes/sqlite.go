package hermes

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver
)

// DB is a SQLite file of Hermes's, open for reading. It makes and changes no file beside it,
// sees what is still in the write-ahead log, and may be read while Hermes writes.
// It is not safe for concurrent use.
type DB struct {
	Path string

	sql        *sql.DB
	statements map[string]*sql.Stmt
	unlocked   fs.FileInfo // the file as it was, if no lock keeps it from changing
	problems   []Problem
}

// OpenDB opens a file. The error of one that is missing is fs.ErrNotExist.
func OpenDB(ctx context.Context, path string) (*DB, error) {
	db := &DB{Path: path}
	if err := db.open(ctx); err != nil {
		return nil, err
	}
	return db, nil
}

// Close closes the file.
func (db *DB) Close() error { return db.sql.Close() }

// SQL is the connection, for a query that needs none of the care that Each takes.
func (db *DB) SQL() *sql.DB { return db.sql }

// Problems names what the reads so far had to leave out.
func (db *DB) Problems() []Problem { return db.problems }

func (db *DB) report(format string, args ...any) {
	db.problems = append(db.problems, Problem{db.Path, fmt.Sprintf(format, args...)})
}

// open picks its way by the files that are there, because an ordinary read-only connection makes those that are not.
func (db *DB) open(ctx context.Context) error {
	path, err := filepath.EvalSymlinks(db.Path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	db.unlocked = nil
	if sizeOf(path+"-wal") > 0 || sizeOf(path+"-journal") > 0 {
		// With its shared index, SQLite's own locks keep a reader safe.
		if sizeOf(path+"-shm") > 0 && info.Size() > 0 && db.connect(ctx, path, "mode=ro&readonly_shm=1") == nil {
			return nil
		}
		copyErr := db.openCopy(ctx, path)
		if copyErr == nil {
			return nil
		}
		db.report("its latest changes could not be read: %v", copyErr)
	}
	db.unlocked = info
	return db.connect(ctx, path, "mode=ro&immutable=1")
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

func (db *DB) connect(ctx context.Context, path, settings string) error {
	// writable_schema writes nothing: it makes SQLite put up with a file that was cut short or has a bad table.
	settings += "&_pragma=busy_timeout(10000)&_pragma=writable_schema(1)&_pragma=trusted_schema(0)"
	conn, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, OmitHost: true, RawQuery: settings}).String())
	if err != nil {
		return err
	}
	conn.SetMaxOpenConns(1)
	var tables int
	if err := conn.QueryRowContext(context.WithoutCancel(ctx), `SELECT count(*) FROM (SELECT 1 FROM sqlite_master LIMIT 1)`).Scan(&tables); err != nil {
		_ = conn.Close()
		return fmt.Errorf("it cannot be read as a database: %w", err)
	}
	db.sql, db.statements = conn, map[string]*sql.Stmt{}
	return nil
}

// openCopy lets SQLite recover a log in a private copy. That may hold keys, so it is unlinked as soon as it is open.
func (db *DB) openCopy(ctx context.Context, path string) error {
	dir, err := os.MkdirTemp("", "assay-hermes-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for range maxAttempts {
		before, err := os.Stat(path)
		for _, suffix := range []string{"", "-wal", "-journal"} {
			err = cmp.Or(err, ctx.Err(), copyFile(path+suffix, filepath.Join(dir, "db"+suffix)))
		}
		if err != nil {
			return err
		}
		if !changed(path, before) {
			return db.connect(ctx, filepath.Join(dir, "db"), "mode=rw")
		}
	}
	return errChanging
}

func copyFile(from, to string) error {
	_ = os.Remove(to) // of an earlier attempt
	source, err := openRegular(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

const maxAttempts = 20

var errChanging = errors.New("it kept changing while it was read; try again")

func changed(path string, before fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err != nil || !os.SameFile(now, before) || now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())
}

// steadily runs read until the file has stood still for the whole of it. Hermes may start at any time.
func (db *DB) steadily(ctx context.Context, read func() error) (readErr, err error) {
	for attempt := range maxAttempts {
		if readErr = read(); db.unlocked == nil || !changed(db.Path, db.unlocked) {
			return readErr, ctx.Err()
		}
		_ = db.sql.Close()
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		if err := db.open(ctx); err != nil {
			return nil, err
		}
	}
	return nil, errChanging
}
