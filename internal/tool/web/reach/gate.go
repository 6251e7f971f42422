package reach

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// headStart is how long an address has before the next is tried, as on a machine with broken IPv6.
const headStart = 3 * time.Second

// Gate makes the connections that the rule admits.
type Gate struct {
	Allowed Allowed

	// TrustProxy hands the proxy names in place of checked addresses, and so leaves the last word to it.
	TrustProxy bool

	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)
}

// New returns a gate to the machine's own network, with the proxy that its environment names.
func New(allowed Allowed, trustProxy bool) *Gate {
	dialer := &net.Dialer{Timeout: 30 * time.Second}
	return &Gate{allowed, trustProxy, net.DefaultResolver.LookupNetIP, dialer.DialContext, http.ProxyFromEnvironment}
}

// Open connects to HOST:PORT. The scheme chooses the proxy.
func (g *Gate) Open(ctx context.Context, scheme, target string) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(target)
	if err != nil {
		return nil, err
	}
	proxy, err := g.Proxy(&http.Request{URL: &url.URL{Scheme: scheme, Host: target}})
	if err != nil {
		return nil, err
	}
	byName := proxy != nil && g.TrustProxy
	addresses, err := g.admit(ctx, host, port, byName)
	if err != nil {
		return nil, err
	} else if byName {
		return g.tunnel(ctx, proxy, target)
	}
	for i, address := range addresses {
		attempt, cancel := ctx, func() {}
		if i < len(addresses)-1 {
			attempt, cancel = context.WithTimeout(ctx, headStart)
		}
		if pinned := net.JoinHostPort(address.Unmap().String(), port); proxy != nil {
			conn, err = g.tunnel(attempt, proxy, pinned)
		} else {
			conn, err = g.Dial(attempt, "tcp", pinned)
		}
		if cancel(); err == nil {
			break
		}
	}
	return conn, err
}

// admit returns a host's addresses if all of them pass. Behind a trusted proxy, a name need not resolve here.
func (g *Gate) admit(ctx context.Context, host, port string, byName bool) ([]netip.Addr, error) {
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	named := g.Allowed.names(name, port)
	literal, err := netip.ParseAddr(name)
	addresses := []netip.Addr{literal}
	if err != nil {
		if isOddNumber(name) {
			return nil, &Refusal{host, "neither a name nor an address in the usual spelling"}
		}
		if addresses, err = g.Resolve(ctx, "ip", host); err == nil && len(addresses) == 0 {
			err = &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
		}
	}
	switch {
	case err != nil && !byName:
		return nil, err
	case err != nil && !named && isLocalName(name):
		return nil, &Refusal{host, "a name on the local network"}
	}
	for _, address := range addresses {
		if !named && !g.Allowed.admits(address, port) {
			return nil, &Refusal{net.JoinHostPort(host, port), "a private, loopback or link-local address"}
		}
	}
	return addresses, nil
}

// RoundTrip implements http.RoundTripper. No connection is kept, so each request is checked afresh.
func (g *Gate) RoundTrip(request *http.Request) (*http.Response, error) {
	target := request.URL
	transport := &http.Transport{
		DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 256 << 10,
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			return g.Open(request.Context(), target.Scheme, address)
		},
	}
	// Many proxies tunnel only to port 443. A name that is not ASCII is spelt out only when it is dialled.
	isASCII := !strings.ContainsFunc(target.Host, func(r rune) bool { return r > unicode.MaxASCII })
	if proxy, _ := g.Proxy(request); proxy != nil && g.TrustProxy && target.Scheme == "http" && isASCII {
		if _, err := g.admit(request.Context(), target.Hostname(), PortOf(target), true); err != nil {
			return nil, err
		}
		transport.Proxy, transport.DialContext = http.ProxyURL(proxy), g.Dial
	}
	return transport.RoundTrip(request)
}

// PortOf is the port that an address names or implies.
func PortOf(address *url.URL) string {
	switch {
	case address.Port() != "":
		return address.Port()
	case address.Scheme == "https":
		return "443"
	case strings.HasPrefix(address.Scheme, "socks"):
		return "1080"
	}
	return "80"
}
