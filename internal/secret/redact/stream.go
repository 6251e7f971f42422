package redact

import (
	"strings"
	"unicode/utf8"
)

const (
	streamContext = 320      // bytes kept after their release, for the name before a value
	maxHeld       = 16 << 10 // bytes of whole words held back for what may follow them
)

// A Stream masks text that arrives in pieces. It holds back the current word,
// and more only within what may be a secret of several words or lines. It is
// for one goroutine.
type Stream struct {
	redactor *Redactor
	buf      []byte // context, then the text held back
	released int    // the length of the context
}

// Stream starts a stream.
func (r *Redactor) Stream() *Stream { return &Stream{redactor: r} }

// Write takes the next chunk and returns the text that is now safe to show.
func (st *Stream) Write(chunk string) string {
	// The chunk may complete a character that the last one began.
	from := max(st.released, len(st.buf)-utf8.UTFMax+1)
	st.buf = append(st.buf, chunk...)
	n := lastBreak(string(st.buf[from:]))
	if n == 0 {
		return ""
	}
	s := string(st.buf[:from+n])
	found := st.redactor.Find(s)
	cut := len(s)
	if len(s)-st.released <= maxHeld {
		cut = min(st.redactor.known.unfinished(s), unfinishedBlock(s), unfinishedQuote(s))
	}
	for _, f := range found {
		if f.Start < cut && cut < f.End {
			cut = f.Start
		}
	}
	if cut <= st.released {
		return ""
	}
	out := masked(s, found, st.released, cut)
	st.released = min(cut, streamContext)
	st.buf = append(st.buf[:0], st.buf[cut-st.released:]...)
	return out
}

// Flush returns what was held back, and readies the stream for new text.
func (st *Stream) Flush() string {
	s, from := string(st.buf), st.released
	st.buf, st.released = nil, 0
	return masked(s, st.redactor.Find(s), from, len(s))
}

// lastBreak returns the start of the last word of s. In the scripts written
// without spaces, each character is a word.
func lastBreak(s string) int {
	i := strings.LastIndexFunc(s, func(r rune) bool {
		return r < utf8.RuneSelf && space.has(byte(r)) || r >= 0x0E00 && r < 0x1100 || r >= 0x2E80 && r != utf8.RuneError
	})
	if i < 0 {
		return 0
	}
	_, size := utf8.DecodeRuneInString(s[i:])
	return i + size
}

// unfinishedBlock returns the start of the private key or the wrapped encoding
// that s may be in the middle of, or len(s).
func unfinishedBlock(s string) int {
	start := len(s)
	// An END line claims the lines before it, so they wait while it is written.
	if i := strings.LastIndex(s, "-----"); i >= 0 && len(s)-i < 48 && only(s[i+5:], upper|digit|blank) &&
		(strings.HasPrefix(s[i+5:], "BEGIN ") || strings.HasPrefix(s[i+5:], "END ")) {
		start = i
	}
	for i, lineEnds := start, 2; i > 0 && start-i <= maxPEMGap; i-- {
		runStart := skipBack(s, i, base64ed|dash|underscore, i)
		run := s[runStart:i]
		encoded := (len(run) >= minWrapWidth || at(s, runStart-1) != ' ' && len(run) >= gramSize && choppy(run))
		if encoded && newline.has(at(s, i)) && !strings.HasSuffix(run, "-----") {
			if !bridges(s[i:start], lineEnds) || strings.Count(strings.TrimSpace(s[i:start]), " ") > 0 {
				break
			}
			start = runStart
		}
		i = runStart
	}
	var last marker
	for m, ok := nextMarker(s, 0); ok; m, ok = nextMarker(s, m.end) {
		last = m
	}
	if last.begins && bridges(s[bodyEnd(s, last.end):], maxHeaderLines) {
		return min(start, last.start)
	}
	return start
}

// unfinishedQuote returns the start of a quoted password that s ends inside, or len(s).
func unfinishedQuote(s string) int {
	for op := lineStart(s, len(s), streamContext); op < len(s); op++ {
		if s[op] != '=' && s[op] != ':' {
			continue
		}
		from, to := nameBefore(s, op)
		if name := s[from:to]; mayBeSensitive(name) && sensitivityOf(name) == password {
			if v := readValue(s, skip(s, op+1, blank), false); v.open {
				return v.start
			}
		}
	}
	return len(s)
}
