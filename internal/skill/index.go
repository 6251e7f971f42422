package skill

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
)

const indexVersion = 1

//go:embed schema.sql
var schema string

// index is the SQLite cache of a library. It keeps the default rollback
// journal: writes are rare, and switching a new file to WAL does not wait for
// other processes.
type index struct {
	db   *sql.DB
	root string
	mask func(string) string
	path string      // "" in memory
	file fs.FileInfo // to tell it from a replacement that another process made
}

func openIndex(root, path string, mask func(string) string) (*index, error) {
	x := &index{root: root, path: path, mask: mask}
	source := ":memory:"
	if path != "" {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
		x.file, _ = os.Stat(path) // nil until it is created
		source = "file:" + (&url.URL{Path: path}).EscapedPath() + "?_txlock=immediate&_pragma=busy_timeout(20000)"
	}
	db, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	x.db = db
	return x, nil
}

// discard closes the index after cause made it fail, and reports whether a new
// file can be expected to work.
func (x *index) discard(cause error) bool {
	_ = x.db.Close()
	if failure, ok := errors.AsType[*sqlite.Error](cause); ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY {
		return false
	}
	now, err := os.Stat(x.path)
	if err != nil || x.file != nil && !os.SameFile(x.file, now) {
		return true
	}
	return now.Mode().IsRegular() && os.Remove(x.path) == nil
}

// read runs query on a snapshot of the index that agrees with found.
func (x *index) read(ctx context.Context, found listing, query func(view) error) error {
	fresh := false
	err := x.inTx(ctx, true, func(v view) (err error) {
		if fresh, err = v.agreesWith(found); fresh {
			return query(v)
		}
		return err
	})
	if fresh || err != nil {
		return err
	}
	return x.inTx(ctx, false, func(v view) error {
		if err := v.update(found); err != nil {
			return err
		}
		return query(v)
	})
}

func (x *index) inTx(ctx context.Context, readOnly bool, do func(view) error) error {
	tx, err := x.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(view{ctx, tx, x.root, x.mask}); err != nil {
		return err
	}
	return tx.Commit()
}

// view is the index within one transaction, whose context it shares.
type view struct {
	ctx  context.Context
	tx   *sql.Tx
	root string
	mask func(string) string
}

// each calls row after scanning each result into dest.
func (v view) each(query string, args, dest []any, row func()) error {
	rows, err := v.tx.QueryContext(v.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}

func (v view) number(query string, args ...any) (n int64, err error) {
	err = v.tx.QueryRowContext(v.ctx, query, args...).Scan(&n)
	return n, err
}

func (v view) exec(query string, args ...any) error {
	_, err := v.tx.ExecContext(v.ctx, query, args...)
	return err
}

func (v view) agreesWith(found listing) (bool, error) {
	version, err := v.number("PRAGMA user_version")
	if err != nil || version == 0 {
		return false, err
	}
	if version != indexVersion {
		return false, fmt.Errorf("it has layout %d, not %d", version, indexVersion)
	}
	same, err := v.number("SELECT digest IS ? FROM state", found.digest)
	return same == 1, err
}

// update reads again the files whose stamps changed, and forgets those gone.
func (v view) update(found listing) error {
	if err := v.ensureSchema(); err != nil {
		return err
	}
	var (
		id, stamp int64
		file      string
		outdated  []int64
		missing   = make(map[string]int64, len(found.files))
	)
	for _, f := range found.files {
		missing[f.file] = f.stamp
	}
	err := v.each("SELECT id, file, stamp FROM skills", nil, []any{&id, &file, &stamp}, func() {
		if now, ok := missing[file]; ok && now == stamp {
			delete(missing, file)
		} else {
			outdated = append(outdated, id)
		}
	})
	if err != nil {
		return err
	}
	for _, id := range outdated {
		for _, table := range []string{"skills", "heads", "bodies"} {
			if err := v.exec("DELETE FROM "+table+" WHERE rowid = ?", id); err != nil {
				return err
			}
		}
	}
	if err := v.insert(missing); err != nil {
		return err
	}
	return v.exec("UPDATE state SET digest = ?", found.digest)
}

func (v view) ensureSchema() error {
	if version, err := v.number("PRAGMA user_version"); err != nil || version == indexVersion {
		return err
	}
	return v.exec(strings.ReplaceAll(schema, "{tokenizer}", search.Tokenizer) + fmt.Sprintf("PRAGMA user_version = %d;", indexVersion))
}

// maxIndexedBody keeps one enormous skill from slowing every search.
const maxIndexedBody = 100 << 10

func (v view) insert(stamps map[string]int64) error {
	last, err := v.number("SELECT coalesce(max(id), 0) FROM skills")
	if err != nil {
		return err
	}
	for i, file := range slices.Sorted(maps.Keys(stamps)) {
		id, problem := last+1+int64(i), ""
		s, err := load(v.root, file)
		if err != nil {
			problem = reason(err)
		} else if v.mask != nil {
			s.Description, s.Body = v.mask(s.Description), v.mask(s.Body)
		}
		err = v.exec("INSERT INTO skills VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			id, file, stamps[file], s.ID, s.Name, s.Description, strings.Join(s.Platforms, " "), len(s.Body), problem)
		if err == nil && problem == "" {
			err = v.insertWords(id, s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (v view) insertWords(id int64, s Skill) error {
	err := v.exec("INSERT INTO heads (rowid, name, description) VALUES (?, ?, ?)",
		id, search.Indexable(s.Name), search.Indexable(s.Description+" "+s.tags()))
	if err != nil {
		return err
	}
	return v.exec("INSERT INTO bodies (rowid, body) VALUES (?, ?)", id, search.Indexable(text.Head(s.Body, maxIndexedBody)))
}

// entry is a row of the skills table.
type entry struct {
	Skill
	row       int64
	file      string
	bodyBytes int
	problem   string
}

// entries returns the rows that clause selects from skills, known as s.
func (v view) entries(clause string, args ...any) ([]entry, error) {
	const query = `SELECT id, file, name, description, platforms, body_bytes, problem,
		EXISTS (SELECT 1 FROM skills o WHERE o.id != s.id AND (o.name = s.name OR o.folder = s.name))
		FROM skills s `
	var (
		all                          []entry
		e                            entry
		name, description, platforms string
		shared                       bool
	)
	dest := []any{&e.row, &e.file, &name, &description, &platforms, &e.bodyBytes, &e.problem, &shared}
	err := v.each(query+clause, args, dest, func() {
		e.Skill = at(v.root, e.file)
		e.Name, e.Ref, e.Description, e.Platforms = name, name, description, wordsOf(platforms)
		if shared {
			e.Ref = e.ID
		}
		all = append(all, e)
	})
	return all, err
}
