package cron

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

const (
	// MaxMonitorBytes is the most that a monitor may show. A part would hide changes in the rest.
	MaxMonitorBytes = 2 << 20

	fetchTimeout = 30 * time.Second
	maxRedirects = 5
)

// ErrTooMuch means that a monitor showed more than MaxMonitorBytes.
var ErrTooMuch = errors.New("it shows more than 2 MiB; use a script that prints only what matters")

// Fingerprint stands for the exact bytes that a monitor showed.
func Fingerprint(monitor, shown string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(monitor+"\x00"+shown)))
}

// Fetch returns the page at a monitor's address. Its errors do not repeat the address, which may hold a key.
func Fetch(ctx context.Context, address string) (string, error) {
	dialer := net.Dialer{Control: func(_, resolved string, _ syscall.RawConn) error { return mayDial(resolved) }}
	client := http.Client{
		Timeout: fetchTimeout, CheckRedirect: mayFollow,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("its address is not valid")
	}
	request.Header.Set("User-Agent", "assay-monitor")
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return "", failure.Err
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s answered %d %s", request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	page, err := io.ReadAll(io.LimitReader(response.Body, MaxMonitorBytes+1))
	if len(page) > MaxMonitorBytes {
		return "", ErrTooMuch
	}
	return text.Decode(page), err
}

// mayFollow keeps to the host that the user named, so that a page cannot lead to a service on their network.
func mayFollow(next *http.Request, before []*http.Request) error {
	site := func(r *http.Request) string { return strings.TrimPrefix(strings.ToLower(r.URL.Hostname()), "www.") }
	switch {
	case len(before) > maxRedirects:
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	case site(next) != site(before[0]) || next.URL.Port() != before[0].URL.Port():
		return fmt.Errorf("it redirects to %s; to watch that, give its address", next.URL.Host)
	}
	return nil
}

func mayDial(resolved string) error {
	at, err := netip.ParseAddrPort(resolved)
	if address := at.Addr().Unmap(); address.IsLinkLocalUnicast() || address.String() == "fd00:ec2::254" || address.String() == "100.100.100.200" {
		return errors.New("clouds serve credentials at that address, so it is never fetched")
	}
	return err
}
