package hermes

import (
	"hash/maphash"
	"slices"
)

// sieve takes out the copies that compaction leaves. Hermes writes the first few messages again,
// then a summary, then the last few. A repeat anywhere else is the user's own, such as "continue".
type sieve struct {
	out interface {
		add(*message) (seq int64, err error)
		summarise(row *message, summary string, keepFrom int64)
	}

	seed      maphash.Seed
	originals []original
	stamps    map[uint64]float64 // of the latest original with each mark

	held     []heldRow // repeats, until it is known what they are
	heldSize int
	seam     bool     // held may start with copies
	summary  *message // that was found at the seam
}

type original struct {
	mark uint64
	seq  int64 // 0 for a result, with which no history may start
}

type heldRow struct {
	*message
	mark uint64
}

// mark is the same for a row and its copy, in which output and arguments may have been cut.
func (s *sieve) mark(m *message) uint64 {
	said := struct{ role, text, calls string }{m.role, m.text, m.callID}
	if m.callID != "" {
		said.text = ""
	}
	for _, call := range m.calls {
		said.calls += call.ID + call.Name
	}
	return maphash.Comparable(s.seed, said)
}

func (s *sieve) put(m *message) error {
	if _, ok := m.summary(); ok {
		return s.putSummary(m)
	}
	row := heldRow{m, s.mark(m)}
	if _, repeat := s.stamps[row.mark]; !repeat {
		if err := s.flush(); err != nil {
			return err
		}
		return s.pass(row)
	}
	if s.held, s.heldSize = append(s.held, row), s.heldSize+m.size; s.heldSize > partBytes {
		return s.flush()
	}
	return nil
}

// cut says that the rows which follow replaced those before.
func (s *sieve) cut() error {
	err := s.flush()
	s.seam = true
	return err
}

func (s *sieve) putSummary(m *message) error {
	if s.summary != nil {
		s.closeSeam()
	}
	const longestHead = 12
	for n := min(len(s.held), longestHead); n > 0; n-- {
		if n <= len(s.originals) && same(s.held[len(s.held)-n:], s.originals[:n]) {
			s.held = s.held[:len(s.held)-n]
			break
		}
	}
	s.seam = false
	err := s.flush()
	s.seam, s.summary = true, m
	return err
}

func same(rows []heldRow, originals []original) bool {
	return slices.EqualFunc(rows, originals, func(row heldRow, o original) bool { return row.mark == o.mark })
}

// closeSeam drops the copies at the start of held.
func (s *sieve) closeSeam() {
	head := 0
	for s.summary == nil && head < min(len(s.held), len(s.originals)) && s.held[head].mark == s.originals[head].mark {
		head++
	}
	s.held = s.held[head:]
	tail := min(len(s.held), len(s.originals)-head)
	for tail > 0 && !same(s.held[:tail], s.originals[len(s.originals)-tail:]) {
		tail--
	}
	if s.summary != nil {
		kept := s.originals[len(s.originals)-tail:]
		var keepFrom int64
		if i := slices.IndexFunc(kept, func(o original) bool { return o.seq != 0 }); i >= 0 {
			keepFrom = kept[i].seq
		}
		said, _ := s.summary.summary()
		s.out.summarise(s.summary, said, keepFrom)
		if tail == 0 && len(s.held) > 1 { // the tail was reworked, and these are what is left of it
			tail = len(s.held)
		}
	}
	s.held, s.seam, s.summary = s.held[tail:], false, nil
}

func (s *sieve) flush() error {
	if s.seam {
		s.closeSeam()
	}
	for _, row := range s.held {
		if row.stamp != 0 && s.stamps[row.mark] == row.stamp && row.role != roleTool { // a copy that kept its time
			continue
		}
		if err := s.pass(row); err != nil {
			return err
		}
	}
	s.held, s.heldSize = nil, 0
	return nil
}

func (s *sieve) pass(row heldRow) error {
	seq, err := s.out.add(row.message)
	s.originals, s.stamps[row.mark] = append(s.originals, original{row.mark, seq}), row.stamp
	return err
}
