package probe

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	dialTimeout = 3 * time.Second
	dialsAtOnce = 16
)

// Dialer opens a connection to host:port and closes it again.
type Dialer func(ctx context.Context, endpoint string) error

// Connect is the real Dialer. It sends nothing.
func Connect(ctx context.Context, endpoint string) error {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error {
		if isOffLimits(resolved) {
			return errors.New("that address is never tried")
		}
		return nil
	}}
	conn, err := dialer.DialContext(ctx, "tcp", endpoint)
	if err == nil {
		_ = conn.Close()
	}
	return err
}

// isOffLimits covers the link-local addresses, and the other two at which clouds serve credentials.
func isOffLimits(endpoint string) bool {
	at, err := netip.ParseAddrPort(endpoint)
	address := at.Addr().Unmap()
	return err == nil && (address.IsLinkLocalUnicast() || address.IsMulticast() || shellscan.Among(address.String(), "fd00:ec2::254 100.100.100.200"))
}

// Reach tries endpoints. One is Absent only if it is public, its name is unknown
// or it refuses, and another public host answers: anything less may be an outage,
// a VPN that is down or a server that has not been started. If none of them
// answers, the witnesses are tried for that purpose alone.
func Reach(ctx context.Context, dial Dialer, endpoints, witnesses []string) map[string]State {
	states := dialAll(ctx, dial, endpoints)
	has := func(states map[string]State, want State) bool {
		for endpoint, state := range states {
			if state == want && isPublic(endpoint) {
				return true
			}
		}
		return false
	}
	if !has(states, Absent) || has(states, Present) || has(dialAll(ctx, dial, witnesses), Present) {
		return states
	}
	for endpoint, state := range states {
		if state == Absent {
			states[endpoint] = Unknown
		}
	}
	return states
}

func dialAll(ctx context.Context, dial Dialer, endpoints []string) map[string]State {
	var (
		states  = map[string]State{}
		mu      sync.Mutex
		dialing sync.WaitGroup
		slots   = make(chan struct{}, dialsAtOnce)
	)
	for _, endpoint := range slices.Compact(slices.Sorted(slices.Values(endpoints))) {
		if isOffLimits(endpoint) || ctx.Err() != nil {
			continue
		}
		slots <- struct{}{}
		dialing.Go(func() {
			defer func() { <-slots }()
			ctx, cancel := context.WithTimeout(ctx, dialTimeout)
			defer cancel()
			state := stateAfter(endpoint, dial(ctx, endpoint))
			mu.Lock()
			defer mu.Unlock()
			states[endpoint] = state
		})
	}
	dialing.Wait()
	return states
}

func stateAfter(endpoint string, err error) State {
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case err == nil:
		return Present
	case isPublic(endpoint) && (dns != nil && dns.IsNotFound || errors.Is(err, syscall.ECONNREFUSED)):
		return Absent
	}
	return Unknown
}

func isPublic(endpoint string) bool {
	host, _, _ := net.SplitHostPort(endpoint)
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsGlobalUnicast() && !address.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(address)
	}
	labels := strings.Split(host, ".")
	return len(labels) > 1 && !strings.HasSuffix(host, ".ts.net") && !shellscan.Among(labels[len(labels)-1], "home svc arpa") &&
		!slices.ContainsFunc(labels, func(label string) bool { return shellscan.Among(label, "local localhost internal intranet corp lan") })
}
