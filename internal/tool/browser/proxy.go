package browser

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/tool/web/reach"
)

const maxTroubles = 200

// proxy is the browser's only way to the network, so the address rule holds for all that a page asks for.
type proxy struct {
	gate    *reach.Gate
	address string

	mu       sync.Mutex
	troubles map[string]error // by HOST:PORT
}

// startProxy serves until ctx ends.
func startProxy(ctx context.Context, gate *reach.Gate) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{gate: gate, address: listener.Addr().String(), troubles: map[string]error{}}
	server := &http.Server{Handler: p, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = server.Serve(listener) }() // it returns when it is closed
	context.AfterFunc(ctx, func() { server.Close() })
	return p, nil
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		p.tunnel(w, r)
		return
	}
	outgoing := r.Clone(r.Context())
	outgoing.RequestURI = ""
	outgoing.Header.Del("Proxy-Connection")
	response, err := p.gate.RoundTrip(outgoing)
	if err != nil {
		p.fail(r, net.JoinHostPort(r.URL.Hostname(), reach.PortOf(r.URL)), err)
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(flushing{w}, response.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// flushing passes a stream of events on as it comes.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.w.Write(data)
	if err == nil {
		err = http.NewResponseController(f.w).Flush()
	}
	return n, err
}

// tunnel carries HTTPS and WebSockets.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	far, err := p.gate.Open(r.Context(), "https", r.Host)
	if err != nil {
		p.fail(r, r.Host, err)
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	// Either side's end, or failure, ends both.
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// fail drops the connection, since the browser would show an answer as the site's own. It does not return.
func (p *proxy) fail(r *http.Request, target string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Context().Err() == nil && len(p.troubles) < maxTroubles {
		p.troubles[strings.ToLower(target)] = err
	}
	panic(http.ErrAbortHandler)
}

// takeTroubles returns why connections failed since it was last asked.
func (p *proxy) takeTroubles() map[string]error {
	p.mu.Lock()
	defer p.mu.Unlock()
	troubles := p.troubles
	p.troubles = map[string]error{}
	return troubles
}
