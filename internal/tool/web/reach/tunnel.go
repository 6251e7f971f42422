package reach

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"
)

// ProxyError is a proxy's answer that it will not connect.
type ProxyError struct {
	Status int
}

func (e *ProxyError) Error() string {
	return fmt.Sprintf("the proxy answered HTTP %d %s", e.Status, http.StatusText(e.Status))
}

// tunnel connects to target through the user's proxy, which may itself be on a private address.
func (g *Gate) tunnel(ctx context.Context, via *url.URL, target string) (net.Conn, error) {
	conn, err := g.Dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), PortOf(via)))
	if err != nil {
		return nil, fmt.Errorf("the proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var tunnel net.Conn
	switch {
	case strings.HasPrefix(via.Scheme, "socks"):
		var socks proxy.Dialer
		if socks, err = proxy.FromURL(via, dialled{conn}); err == nil {
			tunnel, err = socks.Dial("tcp", target)
		}
	case via.Scheme == "https":
		tunnel, err = connect(tls.Client(conn, &tls.Config{ServerName: via.Hostname()}), via.User, target)
	default:
		tunnel, err = connect(conn, via.User, target)
	}
	if err != nil {
		conn.Close()
	}
	return tunnel, err
}

type dialled struct{ conn net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.conn, nil }

func connect(conn net.Conn, user *url.Userinfo, target string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	// The client speaks first in HTTP and TLS, so the reader cannot have taken more than the answer.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, 64<<10)), request) //nolint:bodyclose // its body is the tunnel
	if err != nil {
		return nil, fmt.Errorf("the proxy: %w", err)
	} else if response.StatusCode != http.StatusOK {
		return nil, &ProxyError{response.StatusCode}
	}
	return conn, nil
}
