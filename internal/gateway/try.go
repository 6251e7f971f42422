package gateway

import (
	"context"
	"errors"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/courier"
)

// Try connects to a platform until its server answers. It takes no message, so those that wait stay there.
func Try(ctx context.Context, adapter chat.Adapter) error {
	if adapter.Traits().Signed {
		return nil // it has no server
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 30*time.Second, errors.New("its server did not answer within 30 seconds"))
	defer cancel()
	listening, heard := context.WithCancel(ctx)
	defer heard()
	// A refusal may follow a greeting.
	err := adapter.Listen(listening, courier.Deaf{OnHeard: func() { time.AfterFunc(time.Second, heard) }, Refusal: errNotNow})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case listening.Err() != nil || errors.Is(err, errNotNow):
		return nil
	}
	return err
}

var errNotNow = errors.New("only the settings are being tried")
