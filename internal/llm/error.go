package llm

import (
	"errors"
	"time"
)

// ErrorKind says what a caller can do about a failed request.
type ErrorKind string

// The kinds of failure.
const (
	ErrTransient   ErrorKind = "transient"     // worth another try: 408, 429, 5xx, a cut stream
	ErrUnreachable ErrorKind = "unreachable"   // no connection was made
	ErrAuth        ErrorKind = "auth"          // the key is missing, wrong or not allowed
	ErrQuota       ErrorKind = "quota"         // out of money
	ErrOverflow    ErrorKind = "overflow"      // the prompt does not fit: compact, then retry
	ErrStaleNative ErrorKind = "stale_native"  // signed reasoning was rejected: drop it, then retry
	ErrBadToolCall ErrorKind = "bad_tool_call" // the provider rejected the model's own call: tell the model
	ErrRequest     ErrorKind = "request"       // anything else that a retry will not mend
)

// Error is a failed request. Its text is fit to show a user and never holds a key.
type Error struct {
	Kind       ErrorKind
	Status     int           // the HTTP status, if there was one
	Message    string        // the cause, in the provider's words where it gave any
	Advice     string        // the user's next step
	RetryAfter time.Duration // what the provider asked for
	Window     int           // with ErrOverflow: the real window, if the provider named it
}

func (e *Error) Error() string {
	if e.Advice == "" {
		return e.Message
	}
	return e.Message + "\n" + e.Advice
}

// KindOf returns the kind of err, or "" if it is not an *Error.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}
