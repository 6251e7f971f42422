package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/web/reach"
)

// Fault is an error that is already worded for the model.
type Fault struct{ tool.Result }

func (f *Fault) Error() string { return f.Text }

// Faultf returns a Fault whose text should name the cause and the next step.
func Faultf(class tool.Class, format string, args ...any) *Fault {
	return &Fault{tool.Failf(class, format, args...)}
}

// StatusError is an HTTP status that is not a success.
type StatusError int

func (s StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s", int(s), http.StatusText(int(s)))
}

func (s StatusError) class() tool.Class {
	switch {
	case s >= 500, s == http.StatusRequestTimeout, s == http.StatusTooEarly, s == http.StatusTooManyRequests:
		return tool.ClassTransient
	case s == http.StatusUnauthorized, s == http.StatusPaymentRequired, s == http.StatusForbidden, s == http.StatusProxyAuthRequired:
		return tool.ClassEnvironment
	}
	return tool.ClassLasting
}

// Failure is the result of a call that err ended. subject is the address or service that it concerned, or "".
func Failure(ctx context.Context, subject string, err error) tool.Result {
	if ctx.Err() != nil {
		return tool.Result{Status: tool.StatusCancelled, Text: "Cancelled."}
	}
	result, mayQuote := explain(err)
	if subject == "" {
		return result
	}
	if result.Text = text.Line(subject, 200) + ": " + result.Text; mayQuote {
		return result.From(subject)
	}
	return result
}

// explain also reports whether its words may hold the other side's.
func explain(err error) (result tool.Result, mayQuote bool) {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // it repeats the whole address
	}
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Result, false
	}
	if status, ok := errors.AsType[StatusError](err); ok {
		return tool.Failf(status.class(), "The server answered %v.", status), false
	}
	if refusal, ok := errors.AsType[*reach.Refusal](err); ok {
		result = tool.Refusef("Refused, because %v. Do not work around this; the user can allow a private address with `assay config set web.allow_private HOST:PORT`.", refusal)
		result.Class = tool.ClassEnvironment
		return result, false
	}
	if declined, ok := errors.AsType[*reach.ProxyError](err); ok {
		class := tool.ClassEnvironment
		if declined.Status >= 500 {
			class = tool.ClassTransient
		}
		return tool.Failf(class, "No connection: %v. If it accepts only names, the user can set web.trust_proxy.", declined), false
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return tool.Failf(tool.ClassTransient, "Could not resolve the host. Check its spelling; if only a proxy can look names up here, the user can set web.trust_proxy."), false
	}
	said := text.Line(err.Error(), 200)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return tool.Failf(tool.ClassEnvironment, "Its certificate is not trusted: %s.", said), true
	}
	_, isNetwork := errors.AsType[*net.OpError](err)
	return tool.Failf(tool.ClassTransient, "The connection failed: %s.", said), !isNetwork
}
