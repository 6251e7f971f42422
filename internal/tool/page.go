package tool

import (
	"context"
	"fmt"

	"github.com/assay-agent/assay/internal/text"
)

// Page returns as much of s, from a byte offset, as the call may carry. It is
// for tools that take an argument named offset.
func Page(ctx context.Context, s string, offset int) Result {
	const footerBytes = 80
	if offset > 0 && offset >= len(s) {
		return Failf(ClassLasting, "The offset is past the end: there are %d bytes.", len(s))
	}
	rest := text.Tail(s, len(s)-offset)
	if len(rest) <= OutputLimit(ctx) {
		return OK(rest)
	}
	shown := text.Head(rest, OutputLimit(ctx)-footerBytes)
	left := len(rest) - len(shown)
	return Result{Status: StatusOK, Truncated: true, Text: fmt.Sprintf("%s\n[%d more bytes. Repeat the call with offset %d.]", shown, left, len(s)-left)}
}
