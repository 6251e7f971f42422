package rest

import (
	"context"
	"errors"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

var errSilent = errors.New("the server has fallen silent")

// Watch ends a context when a link has been silent for too long, as one is whose other end has vanished.
type Watch struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	silence time.Duration
	inbox   chat.Inbox
}

// NewWatch starts a watch, which the caller stops, and returns the context for the link.
func NewWatch(ctx context.Context, inbox chat.Inbox, silence time.Duration) (context.Context, *Watch) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &Watch{ctx: ctx, cancel: cancel, timer: time.AfterFunc(silence, func() { cancel(errSilent) }), silence: silence, inbox: inbox}
}

// Heard notes a sign of life, in the inbox too.
func (w *Watch) Heard() {
	w.timer.Reset(w.silence)
	w.inbox.Heard()
}

// Stop ends the context. It returns the error that ended the link, or the reason for it if that was silence.
func (w *Watch) Stop(err error) error {
	w.timer.Stop()
	w.cancel(nil)
	if errors.Is(context.Cause(w.ctx), errSilent) {
		return errSilent
	}
	return err
}

// Dial opens a WebSocket whose messages are at most [chat.MaxEventBytes]. It calls pinged, unless that is nil, on each ping.
func (c *Client) Dial(ctx context.Context, address string, pinged func()) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: HTTP()}
	if c.Owns(address) {
		options.HTTPHeader = c.Header
	}
	if pinged != nil {
		options.OnPingReceived = func(context.Context, []byte) bool {
			pinged()
			return true
		}
	}
	socket, resp, err := websocket.Dial(ctx, address, options) //nolint:bodyclose // the library closes it
	switch {
	case err == nil:
		socket.SetReadLimit(chat.MaxEventBytes)
		return socket, nil
	case resp != nil:
		return nil, c.Refusal(resp)
	}
	return nil, c.Scrub(err)
}

// Misconfigured turns a refusal of a call that only tests the settings into [chat.Denied].
func (c *Client) Misconfigured(err error) error {
	if fault, _ := chat.FaultOf(err); fault == chat.Refused {
		return c.Scrub(&chat.Error{Fault: chat.Denied, Err: err})
	}
	return err
}
