package proc

import (
	"bytes"
	"fmt"
	"sync"
	"unicode/utf8"
)

// How much of a command's output is kept, in bytes. What lies between is read
// and dropped, so no command ever blocks on us or fills a disk through us.
const (
	KeepFirst = 4 << 20
	KeepLast  = 1 << 20
)

// Output collects what a command prints. It is safe for concurrent use.
type Output struct {
	mu       sync.Mutex
	first    []byte
	last     []byte
	dropped  int // bytes between first and last
	read     int // bytes that Unread has returned
	finished bool
}

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(KeepFirst-len(o.first), len(p))
	o.first = append(o.first, p[:room]...)
	if o.last = append(o.last, p[room:]...); len(o.last) > 2*KeepLast {
		o.trim()
	}
	return len(p), nil
}

func (o *Output) trim() {
	if excess := len(o.last) - KeepLast; excess > 0 {
		o.dropped += excess
		o.last = o.last[:copy(o.last, o.last[excess:])]
	}
}

func (o *Output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.finished = true
}

// All returns the raw output so far.
func (o *Output) All() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.since(0)
}

// Unread returns the raw output that neither it nor All has returned before.
func (o *Output) Unread() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.since(o.read)
}

func (o *Output) since(offset int) []byte {
	o.trim()
	lastStart := len(o.first) + o.dropped
	out := bytes.Clone(o.first[min(offset, len(o.first)):])
	if missed := lastStart - max(offset, len(o.first)); missed > 0 {
		out = fmt.Appendf(out, "\n[... %d bytes were not kept ...]\n", missed)
	}
	out = append(out, o.last[max(offset-lastStart, 0):]...)
	held := 0
	if !o.finished {
		held = unfinished(out)
	}
	o.read = lastStart + len(o.last) - held
	return out[:len(out)-held]
}

// unfinished counts the bytes at the end that only begin a rune or a colour code.
func unfinished(out []byte) int {
	for n := 1; n <= min(len(out), 24); n++ {
		end := out[len(out)-n:]
		if end[0] >= 0xC0 && !utf8.FullRune(end) || end[0] == escape && len(bytes.TrimLeft(end[1:], "[?;0123456789")) == 0 {
			return n
		}
	}
	return 0
}
