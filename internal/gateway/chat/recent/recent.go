// Package recent keeps an adapter's place in the chats where the bot was last addressed,
// for platforms that hold no queue and must be asked what was missed.
package recent

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// Max bounds the cursor, and keeps catching up within a minute's allowance of requests.
const Max = 40

// MaxAge is how old a missed message may be and still be acted on.
const MaxAge = 24 * time.Hour

// Mark is the last message that was stored from a place.
type Mark struct {
	Place  chat.Address `json:"place"`
	Last   string       `json:"last"`
	Behind bool         `json:"behind,omitempty"`
}

// Marks belong in an adapter's cursor. The latest to be addressed is first.
type Marks []Mark

// After returns the id to read on from: the mark's, or the given one if that is later.
func (m Mark) After(earliest string) string {
	return slices.MaxFunc([]string{m.Last, earliest}, Compare)
}

// Compare orders ids that are growing numbers of the same form.
func Compare(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (m Marks) index(place chat.Address) int {
	return slices.IndexFunc(m, func(mark Mark) bool { return mark.Place.Chat == place.Chat && mark.Place.Thread == place.Thread })
}

// Note records a stored message, and reports whether its place has a mark. Only a message
// that addressed the bot gives it one, or keeps that from being forgotten.
func (m *Marks) Note(place chat.Address, id string, addressed bool) (marked bool) {
	mark, i := Mark{Place: place, Last: id}, m.index(place)
	if i >= 0 {
		if Compare(id, (*m)[i].Last) > 0 {
			(*m)[i].Last = id
		}
		mark = (*m)[i]
	}
	if !addressed {
		return i >= 0
	}
	if i >= 0 {
		*m = slices.Delete(*m, i, i+1)
	}
	*m = slices.Insert((*m)[:min(len(*m), Max-1)], 0, mark)
	return true
}

// FallBehind marks every place as unread, unless an earlier catching up is still to be finished.
func (m Marks) FallBehind() {
	if !slices.ContainsFunc(m, behind) {
		for i := range m {
			m[i].Behind = true
		}
	}
}

func behind(mark Mark) bool { return mark.Behind }

// CatchUp calls read for each place that is behind. It passes over one that can never be read.
func (m *Marks) CatchUp(read func(Mark) error) error {
	for i := slices.IndexFunc(*m, behind); i >= 0; i = slices.IndexFunc(*m, behind) {
		mark := (*m)[i]
		err := read(mark)
		if fault, _ := chat.FaultOf(err); err != nil && fault != chat.Refused && fault != chat.Closed && !errors.Is(err, rest.ErrTooLarge) {
			return err
		}
		if i = m.index(mark.Place); i >= 0 {
			(*m)[i].Behind = false
		}
	}
	return nil
}
