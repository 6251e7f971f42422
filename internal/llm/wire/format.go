// Package wire is what the wire formats share: sending a request over HTTP,
// reading its events, assembling a reply and making sense of failures. A
// Format supplies only the JSON that differs between providers.
package wire

import (
	"net/http"

	"github.com/assay-agent/assay/internal/llm"
)

// Format is one provider protocol. Its methods are pure functions.
type Format interface {
	// Name is the format's name in the configuration.
	Name() string

	// Path is appended to the base URL. It may have a query.
	Path(model string) string

	// Headers adds the format's own headers. The key may be empty.
	Headers(h http.Header, key string)

	// Head encodes everything but req.Messages, and leaves their array open.
	// The array comes last, so a longer conversation only adds bytes.
	Head(req llm.Request, opts Options) []byte

	// Turn encodes a turn as elements of that array, each after a comma.
	Turn(turn Turn, opts Options) []byte

	// Decode reads events into draft, up to the end of the reply.
	Decode(events *Events, draft *Draft) error
}

// Options is all that shapes an encoding besides the request.
type Options struct {
	Provider  string // as configured
	Vendor    string // whose dialect the server speaks: a preset's id, or ""
	Model     string
	MaxOutput int    // 0 leaves the cap to the server
	Effort    string // "" leaves reasoning to the server
	Quirks    Quirk
}

// Label names the model as "provider/name".
func (o Options) Label() string { return o.Provider + "/" + o.Model }

// Quirk is a set of ways in which a server departs from its format. Most are
// learned from the requests that it rejects.
type Quirk uint16

// The quirks.
const (
	NoAutoCache     Quirk = 1 << iota // no top-level cache_control: mark the last turn
	NoCacheMarks                      // no cache_control anywhere
	NoCacheKey                        // no prompt_cache_key
	NoStreamOptions                   // no stream_options
	NoImages                          // the model reads only text
	NoInclude                         // no encrypted reasoning
	NoSummary                         // no reasoning summaries
	NoReasoningEcho                   // reasoning_content must not come back
	AlwaysEcho                        // reasoning_content must come back, even if empty
	CompletionCap                     // the cap is called max_completion_tokens
)

// Has reports whether the server has any of the quirks in q.
func (o Options) Has(q Quirk) bool { return o.Quirks&q != 0 }

// Bearer sets the Authorization header that most formats use.
func Bearer(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

// CacheControl is Claude's cache mark.
type CacheControl struct {
	Type string `json:"type"`
}

// CacheMark returns a mark if wanted, else nil.
func CacheMark(wanted bool) *CacheControl {
	if !wanted {
		return nil
	}
	return &CacheControl{Type: "ephemeral"}
}

// SkipSignature stands in for a thought signature on a call that Gemini did
// not make itself.
const SkipSignature = "skip_thought_signature_validator"

// ResultImages introduces the images of tool results, in formats that can
// carry them only in a user message.
const ResultImages = "The images from the tool results above:"
