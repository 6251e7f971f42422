// Package dialogue indexes and ranks the messages of conversations. A message
// is judged with its neighbours, its sitting, its speaker and its date, since
// an answer seldom repeats the words of its question.
//
// The index is four SQLite tables, cut into blocks of consecutive message
// numbers. Lists of postings are read whole and scored here, which is what lets
// a message borrow from its neighbours at no cost. Any block can be dropped
// and built again.
package dialogue

import (
	"database/sql"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/search"
)

const (
	blockSize    = 4096
	postingBytes = 3  // a place in the block, and a count
	recordBytes  = 15 // time, distance to the previous message, length, traits
)

// The marks that set other postings apart from those of words.
const (
	labelMark   = "#"
	speakerMark = "@"
)

const schema = `
	CREATE TABLE history_blocks (block INTEGER PRIMARY KEY, reach INTEGER NOT NULL, records BLOB NOT NULL);
	CREATE TABLE history_words (block INTEGER NOT NULL, word TEXT NOT NULL, postings BLOB NOT NULL, UNIQUE (block, word));
	CREATE TABLE history_signs (block INTEGER PRIMARY KEY, model TEXT NOT NULL, reach INTEGER NOT NULL, signs BLOB NOT NULL);
	CREATE TABLE history_vectors (seq INTEGER PRIMARY KEY, vector BLOB NOT NULL)`

var (
	tables = []string{"history_blocks", "history_words", "history_signs", "history_vectors"}
	le     = binary.LittleEndian
)

// Message is what the index is told of one message.
type Message struct {
	Seq      int64
	Previous int64 // the message before it in its conversation, or 0
	Time     time.Time
	Speaker  string // a name, if it has one
	Text     string
	Aside    bool     // a tool's doing: it is outside the exchange, and counts for less
	Labels   []string // by which a search may choose it
}

type traits uint8

const (
	isAside traits = 1 << iota
	asks
)

// Span is the message numbers above After, up to and with Last. It lies within one block.
type Span struct{ After, Last int64 }

func (s Span) block() int64 { return s.Last / blockSize }

// Drop removes the whole index.
func Drop(tx *sql.Tx) error {
	_, err := tx.Exec("DROP TABLE IF EXISTS " + strings.Join(tables, "; DROP TABLE IF EXISTS "))
	return err
}

// Exists reports whether all of the index's tables do.
func Exists(tx *sql.Tx) (exists bool, err error) {
	err = tx.QueryRow(`SELECT count(*) = ? FROM sqlite_schema WHERE name IN ('`+strings.Join(tables, "', '")+`')`, len(tables)).Scan(&exists)
	return exists, err
}

// Create makes an empty index, unless there is a whole one.
func Create(tx *sql.Tx) error {
	if exists, err := Exists(tx); exists || err != nil {
		return err
	}
	if err := Drop(tx); err != nil {
		return err
	}
	_, err := tx.Exec(schema)
	return err
}

// Unindexed returns the spans of the numbers up to last that Add has not been given, oldest first.
func Unindexed(tx *sql.Tx, last int64) ([]Span, error) {
	return gaps(tx, last, `SELECT block, reach FROM history_blocks`)
}

func gaps(tx *sql.Tx, last int64, query string, args ...any) ([]Span, error) {
	reaches := map[int64]int64{}
	var block, reach int64
	if err := each(tx, query, args, []any{&block, &reach}, func() { reaches[block] = reach }); err != nil {
		return nil, err
	}
	var spans []Span
	for first := int64(0); first <= last; first += blockSize {
		if span := (Span{max(reaches[first/blockSize], first-1), min(last, first+blockSize-1)}); span.After < span.Last {
			spans = append(spans, span)
		}
	}
	return spans, nil
}

// Add indexes all the messages of a span, which are in order.
func Add(tx *sql.Tx, span Span, messages []Message) error {
	var records []byte
	err := tx.QueryRow(`SELECT records FROM history_blocks WHERE block = ?`, span.block()).Scan(&records)
	if errors.Is(err, sql.ErrNoRows) {
		_, err = tx.Exec(`DELETE FROM history_words WHERE block = ?`, span.block())
	}
	if err != nil {
		return err
	}
	records = grown(records, int(span.Last%blockSize+1)*recordBytes)
	postings, stems := map[string][]byte{}, map[string]string{}
	for _, m := range messages {
		place := uint16(m.Seq % blockSize)
		post := func(word string) {
			list := postings[word]
			if n := len(list); n == 0 || le.Uint16(list[n-postingBytes:]) != place {
				postings[word] = append(le.AppendUint16(list, place), 1)
			} else if list[n-1] < math.MaxUint8 {
				list[n-1]++
			}
		}
		words := search.Words(m.Text)
		for _, word := range words {
			if stems[word] == "" {
				stems[word] = search.Stem(word)
			}
			post(stems[word])
		}
		for _, word := range search.Words(m.Speaker) {
			post(speakerMark + word)
		}
		for _, label := range m.Labels {
			post(labelMark + label)
		}
		m.record(records[int(place)*recordBytes:], len(words))
	}
	if _, err := tx.Exec(`REPLACE INTO history_blocks VALUES (?, ?, ?)`, span.block(), span.Last, records); err != nil {
		return err
	}
	return addPostings(tx, span.block(), postings)
}

func (m Message) record(into []byte, words int) {
	le.PutUint64(into, uint64(m.Time.UnixMilli()))
	if m.Previous > 0 {
		le.PutUint32(into[8:], uint32(m.Seq-m.Previous))
	}
	le.PutUint16(into[12:], uint16(min(words, math.MaxUint16)))
	var t traits
	if m.Aside {
		t |= isAside
	}
	if strings.ContainsAny(m.Text, "?？") {
		t |= asks
	}
	into[14] = byte(t)
}

func addPostings(tx *sql.Tx, block int64, postings map[string][]byte) error {
	upsert, err := tx.Prepare(`INSERT INTO history_words VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)`)
	if err != nil {
		return err
	}
	defer upsert.Close()
	for _, word := range slices.Sorted(maps.Keys(postings)) {
		if _, err := upsert.Exec(block, word, postings[word]); err != nil {
			return err
		}
	}
	return nil
}

// Forget removes every trace of some messages. The blocks that held them are Unindexed again.
func Forget(tx *sql.Tx, seqs []int64) error {
	if err := Create(tx); err != nil {
		return err
	}
	blocks := map[int64][]int64{}
	for _, seq := range seqs {
		blocks[seq/blockSize] = append(blocks[seq/blockSize], seq)
	}
	for block, seqs := range blocks {
		if _, err := tx.Exec(`DELETE FROM history_blocks WHERE block = ?1; DELETE FROM history_words WHERE block = ?1`, block); err != nil {
			return err
		}
		if err := forgetVectors(tx, block, seqs); err != nil {
			return err
		}
	}
	return nil
}

func grown(data []byte, size int) []byte {
	return append(data, make([]byte, max(size-len(data), 0))...)
}

// each scans every row of a query into the same variables.
func each(tx *sql.Tx, query string, args, into []any, visit func()) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
