package segment

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
)

func sample() []byte {
	var b Builder
	b.Add(Record{File: "a", Name: "ship", Stamp: -7, Usable: true}, []byte("first"), Text{"ship", "Ships the site", "shipping, shipped"})
	b.Add(Record{File: "b", Problem: "empty"}, nil, Text{})
	b.Add(Record{File: "c", Usable: true}, []byte("third"), Text{Body: "a ship at sea"})
	return b.Bytes()
}

func read(data []byte) (string, error) {
	s, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	detail, err := s.Detail(2)
	got := fmt.Sprint(s.Records, string(detail))
	for _, stem := range []string{"ship", "sea", "absent"} {
		err = errors.Join(err, s.Find(stem, func(p Posting) { got += fmt.Sprint(p) }))
	}
	return got, err
}

const want = "[{a ship  -7 true 17 4 2} {b  empty 0 false 0 0 0} {c   0 true 13 0 4}]third{0 1 1 2}{2 0 0 1}{2 0 0 1}"

func TestRoundTrip(t *testing.T) {
	if got, err := read(sample()); got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDamageNeverGivesAWrongAnswer(t *testing.T) {
	whole := sample()
	for i := range whole {
		flipped, zeroed := slices.Clone(whole), slices.Clone(whole)
		flipped[i] ^= 1 << (i % 8)
		clear(zeroed[i:])
		for _, data := range [][]byte{flipped, zeroed, whole[:i]} {
			if got, err := read(data); got != want && !errors.Is(err, ErrDamaged) {
				t.Fatalf("with damage at byte %d: %s, %v", i, got, err)
			}
		}
	}
}
