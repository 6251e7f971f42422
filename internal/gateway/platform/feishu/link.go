package feishu

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/gateway/platform/feishu/frame"
)

const (
	defaultPing = 120 // seconds
	maxParts    = 64  // of events that are not yet whole
)

// Listen speaks the protocol itself. The vendor's client handles each event in a goroutine of its own, which loses their order.
func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	var me struct{ Bot userID }
	if err := a.call(ctx, rest.Request{Path: "/open-apis/bot/v3/info"}, &me); err != nil {
		return a.api.Misconfigured(err)
	}
	var offer struct {
		Data struct {
			URL          string
			ClientConfig struct{ PingInterval int }
		}
	}
	request := rest.Request{Path: "/callback/ws/endpoint", JSON: map[string]string{"AppID": a.id, "AppSecret": a.secret}}
	if err := a.do(ctx, a.api, request, &offer); err != nil {
		return a.api.Misconfigured(err)
	}
	address, err := url.Parse(offer.Data.URL)
	if err != nil || address.Scheme != "wss" && !strings.HasPrefix(a.api.Base, "http://") {
		return errors.New("the server names no secure address for the long connection")
	}
	socket, err := a.api.Dial(ctx, offer.Data.URL, nil)
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // the link has ended

	period := time.Duration(cmp.Or(max(offer.Data.ClientConfig.PingInterval, 0), defaultPing)) * time.Second
	service, _ := strconv.ParseUint(address.Query().Get("service_id"), 10, 32)
	ctx, watch := rest.NewWatch(ctx, inbox, 2*period+30*time.Second)
	watch.Heard()
	var pinger sync.WaitGroup
	defer pinger.Wait()
	pinger.Go(func() { ping(ctx, socket, service, period) })
	l := listener{adapter: a, inbox: inbox, self: me.Bot.OpenID}
	return a.api.Scrub(watch.Stop(l.read(ctx, socket, watch)))
}

func ping(ctx context.Context, socket *websocket.Conn, service uint64, period time.Duration) {
	data := frame.Frame{Service: service, Method: frame.Control, Headers: []frame.Header{{Key: "type", Value: "ping"}}}.Encode()
	ticks := time.NewTicker(period)
	defer ticks.Stop()
	for socket.Write(ctx, websocket.MessageBinary, data) == nil {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return
		}
	}
}

// listener is the state of one Listen.
type listener struct {
	*adapter
	inbox chat.Inbox
	self  string
	parts []frame.Frame
}

func (l *listener) read(ctx context.Context, socket *websocket.Conn, watch *rest.Watch) error {
	for {
		_, data, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		got, err := frame.Decode(data)
		if err != nil {
			return err
		}
		watch.Heard()
		if got.Method != frame.Data || got.Get("type") != "event" {
			continue
		}
		payload, whole := l.join(got)
		if !whole {
			continue
		}
		if event, ok := l.event(ctx, payload); ok {
			if err := l.inbox.Receive(ctx, event); err != nil {
				return err // with no answer, the server sends it again
			}
		}
		got.Payload = []byte(`{"code":200}`)
		if err := socket.Write(ctx, websocket.MessageBinary, got.Encode()); err != nil {
			return err
		}
	}
}

// join collects the parts of a long event, which may come in any order. It keeps at most
// [chat.MaxEventBytes] of them, and drops the oldest: their events come again.
func (l *listener) join(part frame.Frame) (payload []byte, whole bool) {
	count, _ := strconv.Atoi(part.Get("sum"))
	if count <= 1 {
		return part.Payload, true
	}
	sibling := func(f frame.Frame) bool { return f.Get("message_id") == part.Get("message_id") }
	l.parts = append(l.parts, part)
	for len(l.parts) > maxParts || size(l.parts) > chat.MaxEventBytes {
		l.parts = l.parts[1:]
	}
	var pieces [][]byte
	for i := range count {
		at := slices.IndexFunc(l.parts, func(f frame.Frame) bool { return sibling(f) && f.Get("seq") == strconv.Itoa(i) })
		if at < 0 {
			return nil, false
		}
		pieces = append(pieces, l.parts[at].Payload)
	}
	l.parts = slices.DeleteFunc(l.parts, sibling)
	return bytes.Join(pieces, nil), true
}

func size(parts []frame.Frame) (total int) {
	for _, part := range parts {
		total += len(part.Payload)
	}
	return total
}
