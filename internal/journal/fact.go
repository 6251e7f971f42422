package journal

import (
	"cmp"
	"database/sql"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/search"
)

// TopicFacts holds every Fact.
const TopicFacts Topic = "facts"

// Fact is one version of something that is remembered. The versions of one
// matter share a thread, and the last of them is the current one.
type Fact struct {
	Text   string     `json:"text"`
	Stated bool       `json:"stated"` // by the user; otherwise it is inferred
	Owner  Owner      `json:"owner,omitzero"`
	Source FactSource `json:"source"`
	Date   time.Time  `json:"date"`

	Thread int64  `json:"thread,omitempty"` // the number of the first version
	Key    string `json:"key,omitempty"`    // a later fact with the same key supersedes it
	Note   string `json:"note,omitempty"`   // the notes file that holds it, so that it is not recalled
	Ended  bool   `json:"ended,omitempty"`  // it no longer holds, and nothing took its place
}

// FactSource says where a fact comes from.
type FactSource struct {
	Kind     string     `json:"kind"`
	Path     string     `json:"path,omitempty"`
	Evidence []Citation `json:"evidence,omitempty"`

	Untrusted []string `json:"untrusted,omitempty"` // the strangers whose text its writer had read
}

// Citation names an entry that bears a fact out. It holds none of the entry's words.
type Citation struct {
	Conversation string `json:"conversation"`
	Entry        int64  `json:"entry"`
}

// Kind implements Body.
func (*Fact) Kind() string { return "fact" }

func (*Fact) topic() Topic { return TopicFacts }

// StoredFact is a Fact with the number of its entry. Its Thread is always set.
type StoredFact struct {
	ID int64 `json:"id"`
	Fact
}

// Recalled reports whether the fact, while it is current, can be found by a search.
func (f Fact) Recalled() bool { return !f.Ended && f.Note == "" }

// Wording is the same for texts that differ only in case, spacing and a final stop.
func Wording(text string) string {
	if strings.Contains(text, "  ") || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r >= utf8.RuneSelf }) {
		text = strings.Join(strings.Fields(text), " ")
	}
	return strings.ToLower(strings.TrimRight(strings.TrimSpace(text), ".!。！ "))
}

// FactWords returns the distinct stems by which a text is found.
func FactWords(text string) []string {
	var stems []string
	seen := map[string]bool{}
	for _, word := range search.Words(text) {
		if stem := search.Stem(word); !seen[stem] && !search.IsStopWord(word) {
			seen[stem], stems = true, append(stems, stem)
		}
	}
	return stems
}

func (o Owner) factKey() string {
	if o.Group {
		return "group " + o.Person
	}
	return "person " + o.Person
}

func scanFact(rows *sql.Rows) (StoredFact, error) {
	entry, err := scanEntry(rows)
	return storedFact(entry), err
}

func storedFact(entry Entry) StoredFact {
	stored := StoredFact{ID: entry.Seq}
	if fact, ok := entry.Body.(*Fact); ok {
		stored.Fact = *fact
	}
	stored.Thread = cmp.Or(stored.Thread, stored.ID)
	return stored
}
