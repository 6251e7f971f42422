package wire

import (
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/llm"
)

// counting is a format that counts its work.
type counting struct {
	Format
	heads, turns int
}

func (*counting) Name() string { return "counting" }

func (c *counting) Head(llm.Request, Options) []byte {
	c.heads++
	return []byte(`{"m":[`)
}

func (c *counting) Turn(turn Turn, _ Options) []byte {
	c.turns++
	return Elements(turn.User.Text)
}

func TestEachMessageIsEncodedOnce(t *testing.T) {
	format := &counting{}
	e := encoder{format: format}
	var a, b llm.Request
	var early body
	for i := range 100 {
		a.Messages = append(a.Messages, &llm.Message{Role: llm.RoleUser, Text: "a"})
		b.Messages = append(b.Messages, &llm.Message{Role: llm.RoleUser, Text: "b"})
		if encoded := e.encode(a, Options{}); i == 1 {
			early = encoded
		}
		e.encode(b, Options{})
	}
	if format.heads != 2 || format.turns != 200 {
		t.Errorf("encoded %d heads and %d turns", format.heads, format.turns)
	}
	e.encode(llm.Request{Messages: []*llm.Message{a.Messages[0], b.Messages[0]}}, Options{})
	r, size := early.open()
	if data, _ := io.ReadAll(r); string(data) != `{"m":["a","a"]}` || int(size) != len(data) {
		t.Errorf("a body in flight became %s, of size %d", data, size)
	}
}

// BenchmarkAssemble measures what a request costs apart from sending it.
func BenchmarkAssemble(b *testing.B) {
	for _, messages := range []int{10, 1000} {
		b.Run(strconv.Itoa(messages), func(b *testing.B) {
			e := encoder{format: &counting{}}
			var req llm.Request
			for range messages {
				req.Messages = append(req.Messages, &llm.Message{Role: llm.RoleUser, Text: strings.Repeat("x", 500)})
			}
			b.ReportAllocs()
			for b.Loop() {
				e.encode(req, Options{}).open()
			}
		})
	}
}

func TestFinishedConversationsAreForgotten(t *testing.T) {
	e := encoder{format: &counting{}}
	for range 10 {
		slab := []llm.Message{{Role: llm.RoleUser}, {Role: llm.RoleUser}}
		e.encode(llm.Request{Messages: []*llm.Message{&slab[0], &slab[1]}}, Options{})
	}
	for deadline := time.Now().Add(time.Minute); ; runtime.GC() {
		e.mu.Lock()
		kept := len(e.transcripts)
		e.mu.Unlock()
		if kept == 0 {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d conversations are still kept", kept)
		}
	}
}
