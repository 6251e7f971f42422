// Package rest is what the adapters that speak HTTP share: a client that makes
// one attempt and keeps credentials at home, and the first steps of a webhook.
package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

const (
	connectTimeout = 10 * time.Second
	callTimeout    = 30 * time.Second
	fileTimeout    = 3 * time.Minute
	maxRedirects   = 5
)

var transport = sync.OnceValue(func() http.RoundTripper {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
		MaxIdleConnsPerHost: 4,
		IdleConnTimeout:     90 * time.Second,
	}
})

// HTTP returns a client for a library or a WebSocket. It follows no redirect, and leaves deadlines to the context.
func HTTP() *http.Client {
	return &http.Client{Transport: transport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// BaseURL checks that the value of a variable is a server's address, and returns it without a final slash.
func BaseURL(variable, value string) (string, error) {
	parsed, err := url.Parse(value)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", fmt.Errorf("%s must be an address that starts with https:// or http://", variable)
	}
	return strings.TrimRight(value, "/"), nil
}

// Client calls one platform's API. It is safe for concurrent use.
type Client struct {
	Base    string      // see [BaseURL]
	Header  http.Header // sent only to Base's scheme, host and port
	Secrets []string    // never shown in an error
	Advice  string      // ends every [chat.Denied] error, and names the variable to mend

	// Explain, if set, reads a failure in the platform's own terms. It returns nil to leave that to [Failure.Err].
	Explain func(Failure) error
}

// Bearer is a [Client.Header] that holds a token.
func Bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// Get decodes the JSON at a path into answer.
func (c *Client) Get(ctx context.Context, path string, answer any) error {
	return c.Do(ctx, Request{Path: path}, answer)
}

// Post sends body as JSON, and decodes the answer unless that is nil.
func (c *Client) Post(ctx context.Context, path string, body, answer any) error {
	return c.Do(ctx, Request{Method: http.MethodPost, Path: path, JSON: body}, answer)
}

// Do makes one attempt at a call, and decodes its JSON into answer unless that is nil. It follows no redirect.
func (c *Client) Do(ctx context.Context, request Request, answer any) error {
	timeout := callTimeout
	if request.Upload != nil || len(request.Body) > chat.MaxEventBytes {
		timeout = fileTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(request.Timeout, timeout))
	defer cancel()
	body, err := c.send(ctx, HTTP(), request)
	if err != nil {
		return err
	}
	defer body.Close()
	limit := cmp.Or(request.Limit, chat.MaxEventBytes)
	data, err := io.ReadAll(io.LimitReader(body, limit+1))
	switch {
	case answer == nil:
		return nil // the status has said that it worked
	case err != nil:
		return c.Scrub(err)
	case int64(len(data)) > limit:
		return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	case json.Unmarshal(data, answer) != nil:
		return errors.New("the server's answer is not the JSON that was expected; check the API's address")
	}
	return nil
}

// Open starts a download or a stream, which the caller bounds and closes.
// It follows a few redirects, and sends no header to another server.
func (c *Client) Open(ctx context.Context, request Request) (io.ReadCloser, error) {
	client := &http.Client{Transport: transport(), CheckRedirect: follow, Timeout: max(cmp.Or(request.Timeout, fileTimeout), 0)}
	return c.send(ctx, client, request)
}

func follow(next *http.Request, earlier []*http.Request) error {
	first := earlier[0]
	if len(earlier) > maxRedirects || first.Method != http.MethodGet || first.URL.Scheme == "https" && next.URL.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	if !sameServer(first.URL, next.URL) {
		clear(next.Header) // the Referer too: some platforms put the token in the path
	}
	return nil
}

func sameServer(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// Owns reports whether an address is on the same server as Base.
func (c *Client) Owns(address string) bool {
	base, baseErr := url.Parse(c.Base)
	other, err := url.Parse(address)
	return baseErr == nil && err == nil && sameServer(base, other)
}

func (c *Client) send(ctx context.Context, client *http.Client, request Request) (io.ReadCloser, error) {
	req, err := c.build(ctx, request)
	if err != nil {
		return nil, c.Scrub(&chat.Error{Fault: chat.Refused, Err: err})
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, c.Scrub(err)
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	return nil, c.Refusal(resp)
}
