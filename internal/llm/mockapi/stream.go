package mockapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"
)

// An object is JSON on its way out. Literals keep each event in the shape in which
// the vendor documents it, and nothing reads them back.
type object map[string]any

func (o object) encode() []byte {
	data, err := json.Marshal(o)
	if err != nil {
		// Only a script can cause this, with broken Args in a format that sends them as JSON.
		panic(fmt.Sprintf("mockapi: this reply cannot be encoded: %v", err))
	}
	return data
}

// A stream writes server-sent events. It ignores write errors: clients may leave.
type stream struct{ w io.Writer }

func newStream(w http.ResponseWriter) stream {
	w.Header().Set("Content-Type", "text/event-stream")
	return stream{w}
}

// data sends an unnamed event.
func (s stream) data(body object) {
	fmt.Fprintf(s.w, "data: %s\n\n", body.encode())
}

// event sends a named event, and repeats the name as the body's type.
func (s stream) event(name string, body object) {
	body["type"] = name
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(body)
}

// pieces cuts text in two, so that clients have deltas to join.
func pieces(text string) []string {
	if text == "" {
		return nil
	}
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	if middle == 0 {
		return []string{text}
	}
	return []string{text[:middle], text[middle:]}
}
