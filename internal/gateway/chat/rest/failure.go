package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/text"
)

const (
	maxFailureBytes = 64 << 10
	maxErrorRunes   = 400
)

// ErrTooLarge means that an answer was longer than [Request.Limit].
var ErrTooLarge = errors.New("the server's answer is over the limit")

// Failure is an answer whose status is not 2xx.
type Failure struct {
	Status int
	Header http.Header
	Body   []byte
}

// Err judges a failure by its status alone. The reason is the platform's own words.
func (f Failure) Err(reason string) *chat.Error {
	err := chat.Errorf(chat.Refused, "%s", strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", f.Status, reason), ": "))
	switch {
	case f.Status == http.StatusTooManyRequests:
		err.Fault, err.Wait = chat.Limited, max(RetryAfter(f.Header), time.Second)
	case f.Status == http.StatusUnauthorized:
		err.Fault = chat.Denied
	case f.Status == http.StatusRequestTimeout, f.Status >= http.StatusInternalServerError:
		err.Fault, err.Wait = chat.Passing, RetryAfter(f.Header)
	case f.Status < http.StatusBadRequest:
		err.Err = fmt.Errorf("HTTP %d: the server redirects, and credentials go only to the address that is set", f.Status)
	}
	return err
}

// RetryAfter reads the header of that name, in seconds or as a date. It is zero if there is none.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if at, err := http.ParseTime(value); err == nil {
		return max(time.Until(at), 0)
	}
	wait, _ := time.ParseDuration(value + "s")
	return max(wait, 0)
}

// Refusal is the error for an answer that is no success, such as that to a WebSocket's handshake.
func (c *Client) Refusal(resp *http.Response) error {
	failure := Failure{Status: resp.StatusCode, Header: resp.Header}
	if resp.Body != nil {
		failure.Body, _ = io.ReadAll(io.LimitReader(resp.Body, maxFailureBytes)) // the status says enough without it
	}
	if c.Explain != nil {
		if err := c.Explain(failure); err != nil {
			return c.Scrub(err)
		}
	}
	return c.Scrub(failure.Err(string(failure.Body)))
}

// Scrub makes an error fit to show and to store: one short line with no URL of a request and no secret, and
// with the advice if it is [chat.Denied]. It keeps the fault, and the end of a context. The client's own errors have had it.
func (c *Client) Scrub(err error) error {
	if err == nil {
		return nil
	}
	words := err.Error()
	if call, ok := errors.AsType[*url.Error](err); ok {
		words = strings.Replace(words, call.Error(), call.Err.Error(), 1)
	}
	for _, secret := range c.Secrets {
		if secret != "" {
			words = strings.NewReplacer(secret, "[secret]", url.QueryEscape(secret), "[secret]", url.PathEscape(secret), "[secret]").Replace(words)
		}
	}
	clean := scrubbed{words: text.Printable(text.Line(words, maxErrorRunes))}
	for _, end := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, end) {
			clean.cause = end
		}
	}
	fault, wait := chat.FaultOf(err)
	if fault == chat.Denied && !strings.HasSuffix(clean.words, c.Advice) {
		clean.words = strings.TrimSuffix(clean.words, ".") + "; " + c.Advice
	}
	return &chat.Error{Fault: fault, Wait: wait, Err: clean}
}

// scrubbed does not wrap the error that it stands for, whose text is unsafe.
type scrubbed struct {
	words string
	cause error
}

func (s scrubbed) Error() string { return s.words }

func (s scrubbed) Unwrap() error { return s.cause }
