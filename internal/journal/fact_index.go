package journal

import (
	"database/sql"
	"strconv"
	"strings"
)

// The three tables are derived. They are plain ones, so a deleted row is gone,
// and each owner's words are counted apart.
const (
	dropFactIndex   = `DROP TABLE IF EXISTS fact_index; DROP TABLE IF EXISTS fact_words; DROP TABLE IF EXISTS fact_vectors;`
	createFactIndex = `
		CREATE TABLE fact_index (fact INTEGER PRIMARY KEY, owner TEXT NOT NULL, thread INTEGER NOT NULL,
			latest INTEGER NOT NULL, recalled INTEGER NOT NULL, wording TEXT NOT NULL, key TEXT NOT NULL) STRICT;
		CREATE INDEX facts_by_thread ON fact_index (thread);
		CREATE INDEX facts_by_wording ON fact_index (owner, wording);
		CREATE INDEX facts_by_key ON fact_index (owner, key) WHERE key != '';
		CREATE INDEX facts_recalled ON fact_index (owner) WHERE recalled;
		CREATE TABLE fact_words (owner TEXT, word TEXT, fact INTEGER, PRIMARY KEY (owner, word, fact)) STRICT, WITHOUT ROWID;
		CREATE TABLE fact_vectors (fact INTEGER PRIMARY KEY, owner TEXT NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL) STRICT;`
	factIndexIsWhole = `SELECT count(*) = 3 FROM sqlite_schema WHERE name IN ('fact_index', 'fact_words', 'fact_vectors')`
)

// HasFacts is cheap, and creates no index.
func (s *Store) HasFacts() (has bool, err error) {
	err = s.db.QueryRow(`SELECT EXISTS (SELECT 1 FROM entries WHERE topic = ?)`, string(TopicFacts)).Scan(&has)
	return has, s.explain(err)
}

// readyFacts builds the index if it is missing. Each fact is indexed as it is added.
func (s *Store) readyFacts() error {
	var whole bool
	if err := s.db.QueryRow(factIndexIsWhole).Scan(&whole); err != nil || whole {
		return s.explain(err)
	}
	return s.write(buildFactIndex)
}

func buildFactIndex(tx *sql.Tx) error {
	var whole bool
	if err := tx.QueryRow(factIndexIsWhole).Scan(&whole); err != nil || whole {
		return err
	}
	if _, err := tx.Exec(dropFactIndex + createFactIndex); err != nil {
		return err
	}
	facts, err := queryFacts(tx, `SELECT `+entryColumns+` FROM entries WHERE topic = ? ORDER BY seq`, string(TopicFacts))
	if err != nil {
		return err
	}
	return indexFacts(tx, facts...)
}

func indexFacts(tx *sql.Tx, facts ...StoredFact) error {
	for _, fact := range facts {
		if err := indexFact(tx, fact); err != nil {
			return err
		}
	}
	return nil
}

func indexFact(tx *sql.Tx, fact StoredFact) error {
	if fact.Thread != fact.ID {
		if err := retireThread(tx, fact.Thread); err != nil {
			return err
		}
	}
	owner := fact.Owner.factKey()
	_, err := tx.Exec(`INSERT INTO fact_index VALUES (?, ?, ?, true, ?, ?, ?)`, fact.ID, owner, fact.Thread, fact.Recalled(), Wording(fact.Text), fact.Key)
	if err != nil || !fact.Recalled() {
		return err
	}
	_, err = tx.Exec(`INSERT OR IGNORE INTO fact_words SELECT ?, value, ? FROM json_each(?)`, owner, fact.ID, jsonList(FactWords(fact.Text)))
	return err
}

// retireThread takes a thread's current version out of what a search can find.
func retireThread(tx *sql.Tx, thread int64) error {
	current, err := queryFacts(tx, selectFacts+`thread = ? AND recalled`, thread)
	if err != nil {
		return err
	}
	for _, fact := range current {
		_, err := tx.Exec(`DELETE FROM fact_words WHERE owner = ?1 AND word IN (SELECT value FROM json_each(?2)) AND fact = ?3;
			DELETE FROM fact_vectors WHERE fact = ?3`, fact.Owner.factKey(), jsonList(FactWords(fact.Text)), fact.ID)
		if err != nil {
			return err
		}
	}
	_, err = tx.Exec(`UPDATE fact_index SET latest = false, recalled = false WHERE thread = ?`, thread)
	return err
}

func jsonList[T string | int64](items []T) string {
	data, _ := encode(append([]T{}, items...)) // strings and numbers always encode
	return string(data)
}

// FactPostings returns how many of an owner's facts a search can find, and for each stem those that hold it.
func (s *Store) FactPostings(owner Owner, stems []string) (total int, holders map[string][]int64, err error) {
	if err := s.readyFacts(); err != nil {
		return 0, nil, err
	}
	if err := s.db.QueryRow(`SELECT count(*) FROM fact_index WHERE owner = ? AND recalled`, owner.factKey()).Scan(&total); err != nil {
		return 0, nil, s.explain(err)
	}
	holders = map[string][]int64{}
	_, err = collect(s, func(rows *sql.Rows) (_ struct{}, err error) {
		var stem, list string
		if err := rows.Scan(&stem, &list); err != nil {
			return struct{}{}, err
		}
		for number := range strings.SplitSeq(list, ",") {
			id, _ := strconv.ParseInt(number, 10, 64)
			holders[stem] = append(holders[stem], id)
		}
		return struct{}{}, nil
	}, `SELECT word, group_concat(fact) FROM fact_words WHERE owner = ? AND word IN (SELECT value FROM json_each(?)) GROUP BY word`, owner.factKey(), jsonList(stems))
	return total, holders, err
}

// FactsWithoutVectors returns the newest of an owner's facts that a model has not embedded.
func (s *Store) FactsWithoutVectors(owner Owner, model string, limit int) ([]StoredFact, error) {
	return s.facts(`owner = ? AND recalled AND NOT EXISTS (SELECT 1 FROM fact_vectors v WHERE v.fact = fact_index.fact AND model = ?)
		ORDER BY fact DESC LIMIT ?`, owner.factKey(), model, limit)
}

// SetFactVectors stores packed vectors, except for the facts that were erased or superseded meanwhile.
func (s *Store) SetFactVectors(model string, packed map[int64][]byte) error {
	return s.write(func(tx *sql.Tx) error {
		for id, vector := range packed {
			_, err := tx.Exec(`INSERT OR REPLACE INTO fact_vectors SELECT fact, owner, ?, ? FROM fact_index WHERE fact = ? AND recalled`, model, vector, id)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// FactVectors visits an owner's packed vectors. visit must not keep one, or use the store.
func (s *Store) FactVectors(owner Owner, model string, visit func(id int64, packed []byte)) error {
	var id int64
	var packed sql.RawBytes
	_, err := collect(s, func(rows *sql.Rows) (_ struct{}, err error) {
		if err = rows.Scan(&id, &packed); err == nil {
			visit(id, packed)
		}
		return struct{}{}, err
	}, `SELECT fact, vector FROM fact_vectors WHERE owner = ? AND model = ?`, owner.factKey(), model)
	return err
}
