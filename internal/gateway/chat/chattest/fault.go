package chattest

import (
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// ExpectError checks an error's fault, and that it holds some words.
func ExpectError(t testing.TB, err error, fault chat.Fault, words string) {
	t.Helper()
	if got, _ := chat.FaultOf(err); err == nil || got != fault || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v of fault %d, want %q of fault %d", err, got, words, fault)
	}
}
