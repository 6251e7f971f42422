package signal

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	codeNetwork   = -3
	codeRateLimit = -5
	codeInternal  = -32603
)

// explain reads the bare 400 with which the stream of events refuses an account.
func explain(failure rest.Failure) error {
	if failure.Status == http.StatusBadRequest {
		return chat.Errorf(chat.Denied, "the daemon does not serve this account")
	}
	return nil
}

type result struct {
	Timestamp int64
	Results   []delivery // one for each member
	Data      []byte     // of an attachment
}

type delivery struct {
	Type       string
	RetryAfter int `json:"retryAfterSeconds"`
}

// failure is nil if anyone got the message: to send it again would repeat it to them.
func (r result) failure() error {
	if len(r.Results) == 0 || slices.ContainsFunc(r.Results, func(d delivery) bool { return d.Type == "SUCCESS" }) {
		return nil
	}
	switch first := r.Results[0]; first.Type {
	case "RATE_LIMIT_FAILURE", "PROOF_REQUIRED_FAILURE":
		return chat.TooFast(cmp.Or(time.Duration(first.RetryAfter)*time.Second, time.Minute))
	case "NETWORK_FAILURE":
		return chat.Errorf(chat.Passing, "signal-cli cannot reach Signal")
	case "IDENTITY_FAILURE":
		return chat.Errorf(chat.Refused, "the recipient's safety number has changed; accept it with signal-cli trust")
	default:
		return chat.Errorf(chat.Refused, "signal-cli reports %s", first.Type)
	}
}

type rpcError struct {
	Code    int
	Message string
	Data    struct{ Response result }
}

func (e rpcError) judge() error {
	if err := e.Data.Response.failure(); err != nil {
		return err
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Message, phrase) })
	}
	switch {
	case e.Code == codeRateLimit, says("RateLimitException", "RetryLaterException"):
		return chat.TooFast(time.Minute)
	case says("DeprecatedVersionException"):
		return chat.Errorf(chat.Denied, "Signal no longer accepts this build of signal-cli, so update it: %s", e.Message)
	case says("account does not exist", "AuthorizationFailedException"):
		return chat.Errorf(chat.Denied, "%s", e.Message)
	case e.Code == codeNetwork, e.Code == codeInternal:
		return chat.Errorf(chat.Passing, "%s", e.Message)
	}
	return chat.Errorf(chat.Refused, "%s", e.Message)
}
