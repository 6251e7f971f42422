package gateway

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

const (
	maxConnections = 256
	maxRequests    = 32 // that are being read or checked at once
	requestTimeout = 15 * time.Second
)

// serveWebhooks listens for the platforms that call in, if there are any. If it cannot, only they are off.
func (g *gateway) serveWebhooks(ctx context.Context, running *sync.WaitGroup) {
	handlers := map[string]http.Handler{}
	for name, l := range g.links {
		if handler, ok := l.Adapter.(http.Handler); ok {
			handlers[name] = handler
		}
	}
	if len(handlers) == 0 {
		return
	}
	listener, err := net.Listen("tcp", g.app.Config.Gateway.Listen)
	if err != nil {
		for name := range handlers {
			g.links[name].Problem = errors.New("its webhook cannot be served at gateway.listen: " + err.Error())
		}
		return
	}
	g.log("Webhooks are received at http://" + listener.Addr().String() + ".")
	server := &http.Server{
		Handler: route(handlers), ErrorLog: log.New(io.Discard, "", 0), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: requestTimeout / 3, ReadTimeout: requestTimeout, WriteTimeout: 2 * requestTimeout, IdleTimeout: requestTimeout,
	}
	running.Go(func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) })
	running.Go(func() {
		<-ctx.Done()
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = server.Shutdown(brief), server.Close()
	})
}

func route(handlers map[string]http.Handler) http.Handler {
	room := make(chan struct{}, maxRequests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		if name == "webhooks" { // as Hermes spells it
			name = "webhook"
		}
		switch handler := handlers[name]; {
		case name == "health":
			_, _ = io.WriteString(w, "ok\n")
		case handler == nil:
			http.NotFound(w, r)
		case r.ContentLength > chat.MaxEventBytes:
			http.Error(w, "a body has at most 1 MiB", http.StatusRequestEntityTooLarge)
		default:
			select {
			case room <- struct{}{}:
				defer func() { <-room }()
				handler.ServeHTTP(w, r)
			default:
				w.Header().Set("Retry-After", "1")
				http.Error(w, "too many requests at once", http.StatusServiceUnavailable)
			}
		}
	})
}
