package segment

import (
	"io"
)

// Record is what is known of every document as soon as a segment is open.
type Record struct {
	File, Name, Problem string
	Stamp               int64 // of the file when it was read
	Usable              bool

	BodyBytes, HeadWords, BodyWords int // filled in by Add
}

// Posting is how often a stem occurs in each part of one document.
type Posting struct {
	Doc                     int // its place in Records
	Name, Description, Body int
}

// Segment is an open index.
type Segment struct {
	Records []Record
	file    blockFile
}

// Open reads the records of what a Builder made.
func Open(r io.ReaderAt, size int64) (*Segment, error) {
	file, err := openBlocks(r, size)
	if err != nil {
		return nil, err
	}
	block, err := file.block(0)
	if err != nil {
		return nil, err
	}
	c := cursor(block)
	count := c.number()
	if count < 0 || count+1 >= file.count {
		return nil, ErrDamaged
	}
	s := &Segment{make([]Record, count), file}
	for i := range s.Records {
		r := &s.Records[i]
		r.File, r.Name, r.Problem = c.text(), c.text(), c.text()
		r.Stamp, r.Usable = int64(c.number()), c.number() == 1
		r.BodyBytes, r.HeadWords, r.BodyWords = c.number(), c.number(), c.number()
	}
	return s, nil
}

// Detail returns the bytes that a document was added with.
func (s *Segment) Detail(doc int) ([]byte, error) { return s.file.block(1 + doc) }

// Find calls yield for each document that holds a stem, in order.
func (s *Segment) Find(stem string, yield func(Posting)) error {
	first := 1 + len(s.Records)
	block, err := s.file.block(first + bucketOf(stem, s.file.count-first))
	if err != nil {
		return err
	}
	for bucket := cursor(block); len(bucket) > 0; {
		held, list := bucket.text(), cursor(bucket.text())
		for doc := 0; held == stem && len(list) > 0; {
			doc += list.number()
			counts := list.number()
			p := Posting{Doc: doc, Body: counts >> 1}
			if counts&1 == 1 {
				p.Name, p.Description = list.number(), list.number()
			}
			if doc < 0 || doc >= len(s.Records) {
				return ErrDamaged
			}
			yield(p)
		}
	}
	return nil
}

// bucketOf hashes with FNV-1a, which is the same in every process.
func bucketOf(stem string, buckets int) int {
	hash := uint32(2166136261)
	for i := range len(stem) {
		hash = (hash ^ uint32(stem[i])) * 16777619
	}
	return int(hash % uint32(buckets))
}
