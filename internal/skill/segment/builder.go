package segment

import (
	"strings"

	"github.com/assay-agent/assay/internal/search"
)

const stemsPerBucket = 4

// Text is the words of a document.
type Text struct{ Name, Description, Body string }

// Builder makes a segment. Its zero value is ready.
type Builder struct {
	records []byte
	details [][]byte

	byWord, byStem map[string]*list
	touched        []*list // by the document that is being added
}

// list is the postings of one stem.
type list struct {
	encoded []byte
	lastDoc int
	counts  [3]int // in the document that is being added, as in Text
}

// Add appends a document.
func (b *Builder) Add(r Record, detail []byte, text Text) {
	if b.byWord == nil {
		b.byWord, b.byStem = map[string]*list{}, map[string]*list{}
	}
	var words [3]int
	for part, s := range []string{text.Name, text.Description, text.Body} {
		for _, word := range search.Words(s) {
			l := b.listOf(word)
			if l.counts == [3]int{} {
				b.touched = append(b.touched, l)
			}
			l.counts[part]++
			words[part]++
		}
	}
	doc := len(b.details)
	for _, l := range b.touched {
		if name, description, body := l.counts[0], l.counts[1], l.counts[2]; name+description > 0 {
			l.encoded = appendNumbers(l.encoded, doc-l.lastDoc, body<<1|1, name, description)
		} else {
			l.encoded = appendNumbers(l.encoded, doc-l.lastDoc, body<<1)
		}
		l.lastDoc, l.counts = doc, [3]int{}
	}
	usable := 0
	if r.Usable {
		usable = 1
	}
	b.records = appendText(appendText(appendText(b.records, r.File), r.Name), r.Problem)
	b.records = appendNumbers(b.records, int(r.Stamp), usable, len(text.Body), words[0]+words[1], words[2])
	b.details, b.touched = append(b.details, detail), b.touched[:0]
}

func (b *Builder) listOf(word string) *list {
	l := b.byWord[word]
	if l == nil {
		word = strings.Clone(word) // or the map would keep the whole text alive
		stem := search.Stem(word)
		if l = b.byStem[stem]; l == nil {
			l = &list{}
			b.byStem[stem] = l
		}
		b.byWord[word] = l
	}
	return l
}

// Bytes returns the file.
func (b *Builder) Bytes() []byte {
	buckets := make([][]byte, 1+len(b.byStem)/stemsPerBucket)
	for stem, l := range b.byStem {
		i := bucketOf(stem, len(buckets))
		buckets[i] = appendText(appendText(buckets[i], stem), l.encoded)
	}
	blocks := [][]byte{append(appendNumbers(nil, len(b.details)), b.records...)}
	return pack(append(append(blocks, b.details...), buckets...))
}
