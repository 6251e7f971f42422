package hermes

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

// Value is one cell. SQLite lets any column hold any type, so each method takes what it finds.
type Value struct{ held any }

// Scan implements sql.Scanner.
func (v *Value) Scan(cell any) error {
	if data, ok := cell.([]byte); ok {
		cell = string(data)
	}
	v.held = cell
	return nil
}

// Null reports whether the cell is empty, or its column missing.
func (v Value) Null() bool { return v.held == nil }

// String is "" for an empty cell.
func (v Value) String() string {
	switch held := v.held.(type) {
	case nil:
		return ""
	case string:
		return held
	}
	return fmt.Sprint(v.held)
}

// Float is 0 for what is no number.
func (v Value) Float() float64 {
	switch held := v.held.(type) {
	case int64:
		return float64(held)
	case float64:
		return held
	case string:
		number, _ := strconv.ParseFloat(held, 64)
		return number
	}
	return 0
}

// Int is 0 for what is no number.
func (v Value) Int() int64 {
	if held, ok := v.held.(int64); ok {
		return held
	}
	return int64(v.Float())
}

// Time reads Unix seconds, Unix milliseconds or ISO 8601. It is zero for anything else.
func (v Value) Time() time.Time {
	const yearFiveThousand = 1e11
	switch seconds := v.Float(); {
	case seconds > 0 && seconds < yearFiveThousand:
		return time.UnixMilli(int64(seconds * 1000))
	case seconds > 0 && seconds < yearFiveThousand*1000:
		return time.UnixMilli(int64(seconds))
	}
	if held, ok := v.held.(time.Time); ok {
		return held
	}
	return isoTime(v.String())
}

func isoTime(s string) time.Time { return isoTimeIn(s, time.UTC) }

func isoTimeIn(s string, zone *time.Location) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), zone); err == nil {
			return t
		}
	}
	return time.Time{}
}

// Row is a row's number, and its cells in the order that they were asked for.
type Row struct {
	ID    int64
	Cells []Value
}

// ErrNoTable is wrapped by the error of a table that the file lacks.
var ErrNoTable = errors.New("it has no table")

// Columns returns the names of a table's columns, or none if there is no such table.
func (db *DB) Columns(ctx context.Context, table string) (names []string) {
	_, _ = db.steadily(ctx, func() error { // a table that cannot be probed counts as missing
		rows, err := db.query(`SELECT cid, name FROM pragma_table_info(?)`, 1, table)
		names = nil
		for _, row := range rows {
			names = append(names, row.Cells[0].String())
		}
		return err
	})
	return names
}

// Each gives visit every row of a table that can be read, in the order of their numbers.
// A column that the table lacks is Null. Damaged rows are passed over, and named in Problems.
func (db *DB) Each(ctx context.Context, table string, columns []string, visit func(Row) error) error {
	t, err := db.table(ctx, table, columns...)
	if err != nil {
		return err
	}
	defer t.reportDamage()
	return t.each(ctx, math.MinInt64, math.MaxInt64, visit)
}

// table reads ranges of rows by their numbers alone, so that it needs no index, which may be missing or damaged.
type table struct {
	db          *DB
	name, query string
	width       int
	gaps        int   // places where rows could not be read
	firstGap    int64 // the number of the last good row before them
}

func (db *DB) table(ctx context.Context, name string, columns ...string) (*table, error) {
	present := db.Columns(ctx, name)
	if len(present) == 0 {
		return nil, fmt.Errorf("%w %s", ErrNoTable, name)
	}
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	query := "SELECT rowid"
	for _, column := range columns {
		if slices.Contains(present, column) {
			query += ", " + quote(column)
		} else {
			query += ", NULL"
		}
	}
	query += " FROM " + quote(name) + " NOT INDEXED WHERE rowid BETWEEN ? AND ? ORDER BY rowid"
	return &table{db: db, name: name, query: query, width: len(columns)}, nil
}

func (t *table) each(ctx context.Context, from, to int64, visit func(Row) error) error {
	// Past damage it tries each next number, and then longer and longer strides.
	const patience, mostMisses = 256, 8000
	for misses, stride := 0, int64(1); misses < mostMisses; {
		var rows []Row
		damage, err := t.db.steadily(ctx, func() (err error) {
			rows, err = t.db.query(t.query, t.width, from, to)
			return err
		})
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
			if row.ID >= to {
				return nil
			}
			from, misses, stride = max(from, row.ID)+1, 0, 1
		}
		switch {
		case damage == nil:
			return nil
		case errors.Is(damage, errMore):
			continue
		case misses == 0:
			if t.gaps++; t.gaps == 1 {
				t.firstGap = max(from-1, 0)
			}
		}
		if misses++; misses%patience == 0 {
			stride *= 2
		}
		if from = max(from, 0); to-from < stride {
			return nil
		}
		from += stride
	}
	return nil
}

func (t *table) reportDamage() {
	if t.gaps > 0 {
		t.db.report("its table %s is damaged in %s, first after row %d; the other rows were read", t.name, text.Count(t.gaps, "place"), t.firstGap)
	}
}

// errMore ends a batch of rows. Short reads keep memory small, and never hold up Hermes's checkpoints.
var errMore = errors.New("more rows follow")

const batchRows, batchBytes = 512, 1 << 20

// query returns the rows that came before any error. The first column is their ID.
func (db *DB) query(query string, width int, args ...any) (batch []Row, err error) {
	statement := db.statements[query]
	if statement == nil {
		if statement, err = db.sql.Prepare(query); err != nil {
			return nil, err
		}
		db.statements[query] = statement
	}
	var rows *sql.Rows
	if rows, err = statement.Query(args...); err != nil {
		return nil, err
	}
	defer rows.Close()
	var id Value
	targets, size := make([]any, 1+width), 0
	for targets[0] = &id; rows.Next(); {
		cells := make([]Value, width)
		for i := range cells {
			targets[1+i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return batch, err
		}
		for _, cell := range cells {
			if held, ok := cell.held.(string); ok {
				size += len(held)
			}
		}
		if batch = append(batch, Row{id.Int(), cells}); len(batch) == batchRows || size > batchBytes {
			return batch, errMore
		}
	}
	return batch, rows.Err()
}
