package rest

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

// ReadBody returns a webhook's raw body. If it cannot, it has answered: with 413,
// before reading, to a body that is declared longer than [chat.MaxEventBytes].
func ReadBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	if r.ContentLength <= chat.MaxEventBytes {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, chat.MaxEventBytes))
		if err == nil {
			return body, true
		}
		if _, tooLong := errors.AsType[*http.MaxBytesError](err); !tooLong {
			http.Error(w, "the body was cut short", http.StatusBadRequest)
			return nil, false
		}
	}
	w.Header().Set("Connection", "close") // or the server would read on before it answers
	http.Error(w, fmt.Sprintf("the body is over the limit of %d bytes", chat.MaxEventBytes), http.StatusRequestEntityTooLarge)
	return nil, false
}

// MAC is the HMAC-SHA256 of the parts, joined.
func MAC(key []byte, parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, key)
	for _, part := range parts {
		mac.Write(part)
	}
	return mac.Sum(nil)
}

// SignedHex reports, in constant time, whether signature is the [MAC] in hexadecimal. An empty key signs nothing.
func SignedHex(signature string, key []byte, parts ...[]byte) bool {
	given, err := hex.DecodeString(signature)
	return err == nil && len(key) > 0 && hmac.Equal(given, MAC(key, parts...))
}

// SameSecret compares a token with the one expected, in constant time. An empty one matches nothing.
func SameSecret(given, want string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	return want != "" && hmac.Equal(a[:], b[:])
}

// Refuse answers a webhook whose event [chat.Inbox.Receive] did not take: 409 for a repeat,
// 429 for a flood, and otherwise 503, so that the sender tries again.
func Refuse(w http.ResponseWriter, err error) {
	switch fault, wait := chat.FaultOf(err); {
	case errors.Is(err, chat.ErrRepeat):
		http.Error(w, chat.ErrRepeat.Error(), http.StatusConflict)
	case fault == chat.Limited:
		w.Header().Set("Retry-After", strconv.Itoa(max(int((wait+time.Second-1)/time.Second), 1)))
		http.Error(w, "too many events; try again later", http.StatusTooManyRequests)
	default:
		http.Error(w, "the event was not stored; try again", http.StatusServiceUnavailable)
	}
}

// Door lends the inbox that Listen was given to a webhook's handler. The zero value is shut.
type Door struct{ inbox atomic.Pointer[chat.Inbox] }

// Open lends an inbox until shut is called.
func (d *Door) Open(inbox chat.Inbox) (shut func()) {
	d.inbox.Store(&inbox)
	return func() { d.inbox.CompareAndSwap(&inbox, nil) }
}

// Hold keeps the door open until ctx ends, and returns its error.
func (d *Door) Hold(ctx context.Context, inbox chat.Inbox) error {
	defer d.Open(inbox)()
	<-ctx.Done()
	return ctx.Err()
}

// Inbox returns the inbox. If the door is shut, it has answered with 503.
func (d *Door) Inbox(w http.ResponseWriter) (inbox chat.Inbox, ok bool) {
	held := d.inbox.Load()
	if held == nil {
		http.Error(w, "not listening yet; try again", http.StatusServiceUnavailable)
		return nil, false
	}
	return *held, true
}
