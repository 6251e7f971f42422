// Package web provides web_extract and web_search, and the way in which the other tools fetch an address.
package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The limits of one download. The size is taken after decompression.
const (
	MaxBytes     = 20 << 20
	maxRedirects = 10
	maxURLBytes  = 8 << 10
)

const userAgent = "Mozilla/5.0 (compatible; Assay)"

// Fetcher downloads what the model names.
type Fetcher struct {
	Transport http.RoundTripper // applies the address rule
	Timeout   time.Duration     // of a download, redirects included

	// SecretIn names a secret that a text holds, or returns "".
	SecretIn func(string) string

	// Mask hides secrets in a page before it is cut into parts, which could split one.
	Mask func(string) string
}

// Download is what an address answered with.
type Download struct {
	URL         *url.URL // after redirects
	ContentType string
	Body        []byte
}

// KeepSecrets refuses a text that is about to leave the machine with a secret in it.
func (f Fetcher) KeepSecrets(what, outgoing string) error {
	if name := f.SecretIn(outgoing); name != "" {
		return &Fault{Result: tool.Refusef("Not sent: %s holds a secret (%s). To use a key with its own service, name its variable in a terminal command.", what, name)}
	}
	return nil
}

// Address reads an address that the model gave.
func (f Fetcher) Address(given string) (*url.URL, error) {
	if given = strings.TrimSpace(given); len(given) > maxURLBytes {
		return nil, Faultf(tool.ClassLasting, "The address is longer than %d bytes.", maxURLBytes)
	} else if err := f.KeepSecrets("the address", given); err != nil {
		return nil, err
	}
	if !strings.Contains(given, "://") && !strings.HasPrefix(given, "/") {
		given = "https://" + given
	}
	address, err := url.Parse(given)
	if err != nil || address.Hostname() == "" || !IsWeb(address) {
		return nil, Faultf(tool.ClassLasting, "%q is not a web address. Give one that starts with http:// or https://; read_file reads files.", text.Line(given, 100))
	}
	return address, nil
}

// IsWeb reports whether an address has a scheme that the tools follow.
func IsWeb(address *url.URL) bool { return address.Scheme == "http" || address.Scheme == "https" }

// Source is an address as records keep it: without a password, a query or a fragment.
func Source(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

// Get downloads an address. Failure explains its errors.
func (f Fetcher) Get(ctx context.Context, address *url.URL) (Download, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return Download{}, err
	}
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	jar, _ := cookiejar.New(nil) // it never fails; some sites redirect until they get their cookie back
	return f.send(&http.Client{Transport: f.Transport, Jar: jar, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if len(earlier) > maxRedirects {
			return Faultf(tool.ClassLasting, "It redirected more than %d times, probably in a loop. Try another address.", maxRedirects)
		} else if !IsWeb(next.URL) {
			return Faultf(tool.ClassLasting, "It redirects to something that is not a web address.")
		}
		return nil
	}}, request)
}

func (f Fetcher) send(client *http.Client, request *http.Request) (Download, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), f.Timeout, f.TooSlow())
	defer cancel()
	request.Header.Set("User-Agent", userAgent)
	download, err := read(client, request.WithContext(ctx))
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return download, err
}

// TooSlow is the error of work that outlasts the time-out.
func (f Fetcher) TooSlow() error {
	fault := Faultf(tool.ClassTransient, "It timed out after %s (web.timeout). Try later, or another address.", f.Timeout)
	fault.TimedOut = true
	return fault
}

// TooLarge is the error of an answer that is over a limit.
func TooLarge(limit int) error {
	return Faultf(tool.ClassLasting, "It is larger than %d MiB, the limit. If you need it, download it with the terminal.", limit>>20)
}

func read(client *http.Client, request *http.Request) (Download, error) {
	response, err := client.Do(request)
	if err != nil {
		return Download{}, err
	}
	defer response.Body.Close()
	switch packing := strings.ToLower(response.Header.Get("Content-Encoding")); {
	case response.StatusCode/100 != 2:
		return Download{}, StatusError(response.StatusCode)
	case response.ContentLength > MaxBytes:
		return Download{}, TooLarge(MaxBytes)
	case packing == "br" || packing == "zstd" || packing == "deflate":
		return Download{}, Faultf(tool.ClassLasting, "It came compressed with %s, which was not asked for. Try browser_navigate.", packing)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxBytes+1))
	if len(body) > MaxBytes {
		return Download{}, TooLarge(MaxBytes)
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		err = Faultf(tool.ClassTransient, "The connection was closed before the whole answer had come.")
	}
	return Download{response.Request.URL, response.Header.Get("Content-Type"), body}, err
}
