package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const (
	// MinKnownLength is the length in bytes of the shortest value that Know
	// accepts. Shorter ones turn up in ordinary text.
	MinKnownLength = gramSize

	gramSize       = 8  // bytes by which a form is looked up
	minFragment    = 12 // of a value's start or end
	minInnerPart   = 16 // of its middle
	minGenerated   = 20 // of the part of a key that makes the words around it a mere prefix
	minPrivatePart = 4  // bytes of a fragment beyond a public prefix such as "sk-ant-api03-"
)

// Know adds a value to mask wherever it appears: as it is, in part, or encoded
// as base64, hex, a URL or JSON. Space around it does not count, and a value
// shorter than MinKnownLength is ignored. Knowing a value again renames it.
func (r *Redactor) Know(name, value string) {
	if value = strings.TrimSpace(value); len(value) >= MinKnownLength {
		r.known.add(validName(name), value)
	}
}

// A form is one way to write a known value.
type form struct {
	text  string
	value string
	// text[privateStart:privateEnd] sets this value apart from others of its kind.
	privateStart, privateEnd int
	base64                   bool
}

// A place is where a gram occurs in a form.
type place struct {
	form   *form
	offset int
}

// knownValues indexes every form by its grams, so that a search takes one pass
// however many values there are.
type knownValues struct {
	mu     sync.RWMutex
	labels map[string]label // by value
	places map[uint64][]place
	filter *gramFilter
	spaced []string // forms that a Stream could release a word at a time

	singleGram bool // some form is no longer than a gram

	remembered, rememberedBytes int
}

// A label names a value.
type label struct {
	name  string
	given bool // to Know, and not merely remembered
}

func (k *knownValues) add(name, value string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.put(value, label{name, true})
}

func (k *knownValues) put(value string, l label) {
	if k.labels == nil {
		k.labels, k.places, k.filter = map[string]label{}, map[uint64][]place{}, new(gramFilter)
	}
	_, seen := k.labels[value]
	k.labels[value] = l
	if seen {
		return
	}
	for _, f := range formsOf(value) {
		if lastBreak(f.text) > 0 {
			k.spaced = append(k.spaced, f.text)
		}
		last := len(f.text) - gramSize
		k.singleGram = k.singleGram || last == 0
		for offset := 0; offset < len(f.text); offset += gramSize {
			k.index(f, max(0, min(offset, last-1)))
			k.index(f, min(offset+1, last))
		}
	}
}

func (k *knownValues) index(f *form, offset int) {
	g := gram(f.text[offset:])
	// One place per form keeps a repetitive value from slowing the search.
	if places := k.places[g]; len(places) == 0 || places[len(places)-1].form != f {
		k.places[g] = append(places, place{f, offset})
		slot, bits := k.filter.locate(g)
		*slot |= bits
	}
}

func gram(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// A gramFilter is a Bloom filter that spares most positions the map look-up.
type gramFilter [1 << 12]uint64

func (f *gramFilter) locate(g uint64) (slot *uint64, bits uint64) {
	h := g * 0x9E3779B97F4A7C15
	return &f[h>>52], 1<<(h>>46&63) | 1<<(h>>40&63)
}

func formsOf(value string) []*form {
	var forms []*form
	start, end := privatePart(value)
	add := func(text string, isBase64 bool) {
		if len(text) >= gramSize && !slices.ContainsFunc(forms, func(f *form) bool { return f.text == text }) {
			forms = append(forms, &form{text, value, start * len(text) / len(value), end * len(text) / len(value), isBase64})
		}
	}
	quoted, _ := json.Marshal(value) // a string always marshals
	escaped, query, hexed := string(quoted[1:len(quoted)-1]), url.QueryEscape(value), hex.EncodeToString([]byte(value))
	for _, text := range []string{
		value, hexed, strings.ToUpper(hexed),
		query, strings.ReplaceAll(query, "+", "%20"), url.PathEscape(value),
		strings.NewReplacer("+", "%20", "%2F", "/").Replace(query), // as Python quotes
		escaped, strings.ReplaceAll(escaped, "/", `\/`), escapeJSON(value), asciiOnly(escapeJSON(value)),
	} {
		add(text, false)
	}
	// Within a longer message the value starts at one of three alignments. Only
	// the characters that do not depend on its neighbours are kept.
	for shift := range 3 {
		data := append(make([]byte, shift, shift+len(value)), value...)
		for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			add(encoding.EncodeToString(data)[(shift*8+5)/6:len(data)*8/6], true)
		}
	}
	return forms
}

// privatePart leaves out the plain words at either end of a value, such as a
// vendor's prefix or a URL's host, which documents mention freely. A password is
// private throughout.
func privatePart(value string) (start, end int) {
	for i := 0; i < len(value); i++ {
		pieceEnd := skip(value, i, alnum)
		if !plainWord(value[i:pieceEnd]) {
			if end == 0 {
				start = i
			}
			end = pieceEnd
		}
		i = pieceEnd
	}
	if end-start >= minGenerated {
		return start, end
	}
	if scheme := strings.Index(value, "://"); scheme > 0 {
		if host := strings.LastIndexByte(value, '@'); host > scheme {
			return strings.LastIndexByte(value[:host], ':') + 1, host
		}
		return strings.LastIndexAny(value, "/=") + 1, len(value)
	}
	return 0, len(value)
}

func plainWord(s string) bool {
	letters := strings.TrimRight(s, "0123456789")
	return len(letters) <= 12 && len(s)-len(letters) <= 5 && (only(letters, lower) || only(letters, upper))
}
