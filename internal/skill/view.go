package skill

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/skill/segment"
)

// view is the index of every folder at one moment.
type view struct {
	entries []entry
	parts   []part
	host    *Host
	claims  map[string]int // how many skills have a word as their name or ID; made on first use
}

// entry is a SKILL.md in the index.
type entry struct {
	*segment.Record
	shelf   *shelf
	segment *segment.Segment
	doc     int
}

// part is a segment, with the place in entries of each of its documents, or -1.
type part struct {
	*segment.Segment
	rows []int
}

func (e entry) place() Skill {
	s := e.shelf.at(e.File)
	s.Name = e.Name
	return s
}

func (e entry) id() string {
	if e.shelf.label == "" {
		return path.Dir(e.File)
	}
	return e.shelf.label + "/" + path.Dir(e.File)
}

func (v *view) attach(s *shelf, seg *segment.Segment, held []bool) {
	p := part{seg, make([]int, len(held))}
	v.entries = slices.Grow(v.entries, len(held))
	for doc := range held {
		if p.rows[doc] = -1; held[doc] {
			p.rows[doc] = len(v.entries)
			v.entries = append(v.entries, entry{&seg.Records[doc], s, seg, doc})
		}
	}
	v.parts = append(v.parts, p)
}

// postings returns where a stem occurs. Each Doc is a place in entries.
func (v *view) postings(stem string, into []segment.Posting) ([]segment.Posting, error) {
	for _, p := range v.parts {
		err := p.Find(stem, func(found segment.Posting) {
			if found.Doc = p.rows[found.Doc]; found.Doc >= 0 {
				into = append(into, found)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return into, nil
}

// skill returns an entry's skill, without its body.
func (v *view) skill(e entry) (Skill, error) {
	data, err := e.segment.Detail(e.doc)
	var d detail
	if err != nil || json.Unmarshal(data, &d) != nil {
		return Skill{}, segment.ErrDamaged
	}
	s := e.place()
	s.Ref, s.Description, s.Platforms, s.Needs, s.host = v.ref(e), d.Description, d.Platforms, d.Needs, v.host
	return s, nil
}

func (v *view) ref(e entry) string {
	if v.claims == nil {
		v.claims = make(map[string]int, len(v.entries))
		for _, other := range v.entries {
			v.claims[other.Name]++
			// Any other ID has a slash, and such a name is never a Ref.
			if folder, rest, _ := strings.Cut(other.File, "/"); other.shelf.label == "" && folder != other.Name && !strings.Contains(rest, "/") {
				v.claims[folder]++
			}
		}
	}
	if v.claims[e.Name] > 1 || strings.Contains(e.Name, "/") {
		return e.id()
	}
	return e.Name
}
