package static

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/maphash"
	"math/bits"
	"unicode/utf8"
)

var errVocabulary = errors.New("its vocabulary is damaged")

// vocabulary is a hash table over the bytes of tokenizer.json itself. Decoding
// 30,000 tokens into a map would take as long as all the rest of a start.
type vocabulary struct {
	data    []byte
	slots   []slot
	seed    maphash.Seed
	size    int
	lengths [64]int // how many tokens have each number of characters
}

type slot struct {
	start, end uint32 // of the token in data; end is 0 in a free slot
	id         int32
}

// parseVocabulary reads the members of a JSON object, from after its brace. It
// overwrites data, and returns what follows the object.
func parseVocabulary(data []byte) (v *vocabulary, rest []byte, err error) {
	most := bytes.Count(data, []byte(":"))
	v = &vocabulary{data: data, slots: make([]slot, 1<<bits.Len(uint(most+most/2+1))), seed: maphash.MakeSeed()}
	for at := 0; ; {
		for at < len(data) && data[at] != '"' && data[at] != '}' {
			at++
		}
		if at == len(data) {
			return nil, nil, errVocabulary
		}
		if data[at] == '}' {
			return v, data[at+1:], nil
		}
		var token slot
		if token, at = v.member(at); token.end == 0 || v.size == most {
			return nil, nil, errVocabulary
		}
		*v.find(data[token.start:token.end]) = token
		v.size++
		v.lengths[min(utf8.RuneCount(data[token.start:token.end]), len(v.lengths)-1)]++
	}
}

// member reads `"token": id` at an offset. It returns a free slot if that is not there.
func (v *vocabulary) member(at int) (token slot, next int) {
	data, end, escaped := v.data, at+1, false
	for ; end < len(data) && data[end] != '"'; end++ {
		if data[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	next = end + 1
	for next < len(data) && (data[next] == ':' || data[next] <= ' ') {
		next++
	}
	digits := next
	for ; next < len(data) && '0' <= data[next] && data[next] <= '9'; next++ {
		token.id = token.id*10 + int32(data[next]-'0')
	}
	if next == digits {
		return slot{}, next
	}
	if escaped {
		var plain string
		if json.Unmarshal(data[at:end+1], &plain) != nil {
			return slot{}, next
		}
		end = at + 1 + copy(data[at+1:end], plain)
	}
	token.start, token.end = uint32(at+1), uint32(end)
	return token, next
}

func (v *vocabulary) find(token []byte) *slot {
	mask := uint64(len(v.slots) - 1)
	for i := maphash.Bytes(v.seed, token); ; i++ {
		if s := &v.slots[i&mask]; s.end == 0 || bytes.Equal(v.data[s.start:s.end], token) {
			return s
		}
	}
}

func (v *vocabulary) id(token []byte) (id int32, known bool) {
	s := v.find(token)
	return s.id, s.end != 0
}

func (v *vocabulary) medianLength() int {
	seen := 0
	for length, count := range v.lengths {
		if seen += count; 2*seen >= v.size {
			return length
		}
	}
	return 0
}
