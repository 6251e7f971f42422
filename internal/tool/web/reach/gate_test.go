package reach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// network is a fake resolver and dialer. Whatever is dialled leads to the test's own server.
type network struct {
	*Gate
	mu      sync.Mutex
	dialled []string
	asked   []string // of the server, as a proxy too
}

func newNetwork(t *testing.T, allowed ...string) *network {
	n, lookups := &network{}, 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.asked = append(n.asked, strings.TrimSpace(r.Method+" "+r.RequestURI+" "+r.Header.Get("Proxy-Authorization")))
		if r.Method == http.MethodConnect {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			go func() {
				defer conn.Close()
				_, _ = conn.Read(make([]byte, 4096))
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			}()
		} else if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	}))
	t.Cleanup(server.Close)
	n.Gate = &Gate{
		Allowed: allowed,
		Proxy:   func(*http.Request) (*url.URL, error) { return nil, nil },
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.dialled = append(n.dialled, address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
		Resolve: func(_ context.Context, _, host string) (addresses []netip.Addr, err error) {
			answer := map[string]string{"public.test": "203.0.113.7", "inner.test": "10.0.0.5", "mixed.test": "203.0.113.7 ::1", "mapped.test": "::ffff:10.0.0.5"}[host]
			if host == "rebinding.test" {
				answer = []string{"203.0.113.7", "127.0.0.1"}[min(lookups, 1)]
				lookups++
			}
			for field := range strings.FieldsSeq(answer) {
				addresses = append(addresses, netip.MustParseAddr(field))
			}
			return addresses, nil
		},
	}
	return n
}

func (n *network) useProxy(trusted bool) {
	n.Proxy, n.TrustProxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "10.9.9.9:3128", User: url.UserPassword("u", "p")}), trusted
}

func (n *network) get(address string) error {
	response, err := (&http.Client{Transport: n.Gate}).Get(address)
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
	return err
}

func isRefusal(err error) bool { _, ok := errors.AsType[*Refusal](err); return ok }

func TestPrivateAddressesAreNeverDialled(t *testing.T) {
	hosts := strings.Fields(`127.0.0.1 127.9.9.9:8080 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1
		255.255.255.255 [::1] [::] [fe80::1] [fe80::1%25eth0] [fc00::1] [fec0::1] [ff02::1] [::ffff:127.0.0.1] [::ffff:a00:1] [::127.0.0.1] [64:ff9b::a00:1]
		[64:ff9b:1::1] [2002:7f00:1::] [2001::1] 127.1 2130706433 0x7f000001 0X7F.1 0177.0.0.1 127.0.0.1. 127.000.000.001 ①②⑦。0。0。1 public.test@10.0.0.1
		inner.test mixed.test mapped.test`)
	for _, proxy := range []string{"none", "pinned", "trusted"} {
		n := newNetwork(t)
		if proxy != "none" {
			n.useProxy(proxy == "trusted")
		}
		for _, host := range hosts {
			for _, scheme := range []string{"http://", "https://"} {
				if err := n.get(scheme + host); !isRefusal(err) || len(n.dialled) > 0 {
					t.Fatalf("%s%s, proxy %s: %v, after dialling %v", scheme, host, proxy, err, n.dialled)
				}
			}
		}
	}
}

func TestTheCheckedAddressIsTheOneDialled(t *testing.T) {
	n := newNetwork(t)
	for _, address := range []string{"http://rebinding.test/?to=/again", "http://public.test/?to=http://inner.test/", "http://[2001:db8::1]/?to=http://[::1]/"} {
		if err := n.get(address); !isRefusal(err) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if want := []string{"203.0.113.7:80", "203.0.113.7:80", "[2001:db8::1]:80"}; !slices.Equal(n.dialled, want) {
		t.Errorf("dialled %v", n.dialled)
	}
}

func TestTheUserAllowsAddresses(t *testing.T) {
	for _, c := range []struct{ allowed, admitted, refused string }{
		{"inner.test", "inner.test:81", "10.0.0.5"},
		{"Inner.test:3000", "inner.test:3000", "inner.test:3001"},
		{"10.0.0.0/24", "mapped.test", "10.0.1.1"},
		{"10.0.0.5:80", "inner.test", "inner.test:81"},
		{"[::1]:80", "[::1]", "127.0.0.1"},
		{"*", "192.168.0.1", "169.254.1.1"},
		{"*", "[fc00::1]", "[64:ff9b::a9fe:101]"},
	} {
		n := newNetwork(t, c.allowed)
		if admitted, refused := n.get("http://"+c.admitted), n.get("http://"+c.refused); admitted != nil || !isRefusal(refused) {
			t.Errorf("%+v: %v and %v", c, admitted, refused)
		}
	}
}

func TestAProxyIsGivenTheCheckedAddressUnlessItIsTrusted(t *testing.T) {
	n := newNetwork(t)
	n.useProxy(false)
	if err := n.get("http://rebinding.test/"); err != nil {
		t.Fatal(err)
	}
	if _, unresolved := errors.AsType[*net.DNSError](n.get("http://outside.test/")); !unresolved {
		t.Error("a name that could not be checked was not kept back")
	}
	n.useProxy(true)
	if err := n.get("http://outside.test/"); err != nil {
		t.Fatal(err)
	}
	conn, err := n.Open(t.Context(), "https", "outside.test:443")
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()
	for _, address := range []string{"http://intranet/", "http://app.localhost/", "http://db.internal./", "http://outside.test/?to=http://inner.test/"} {
		if err := n.get(address); !isRefusal(err) {
			t.Errorf("%s: %v", address, err)
		}
	}
	want := []string{"CONNECT 203.0.113.7:80 Basic dTpw", "GET http://outside.test/ Basic dTpw", "CONNECT outside.test:443 Basic dTpw", "GET http://outside.test/?to=http://inner.test/ Basic dTpw"}
	if !slices.Equal(n.asked, want) || !slices.Equal(slices.Compact(n.dialled), []string{"10.9.9.9:3128"}) {
		t.Errorf("the proxy was asked %q, at %v", n.asked, n.dialled)
	}
}
