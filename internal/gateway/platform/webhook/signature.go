package webhook

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	tolerance    = 5 * time.Minute
	answerPrefix = "assay_answer_"
)

var errForged = errors.New("the signature does not match; check the secret, and sign the body's exact bytes")

// secret holds the keys that one secret gives.
type secret struct {
	plain    []byte
	standard []byte // Standard Webhooks writes a key as whsec_ and base64
}

func newSecret(variable, value string) (secret, error) {
	s := secret{plain: []byte(value), standard: []byte(value)}
	if value == "" || value == "INSECURE_NO_AUTH" {
		return s, fmt.Errorf("every webhook must be signed; set %s to a long random secret", variable)
	}
	if encoded, ok := strings.CutPrefix(value, "whsec_"); ok {
		var err error
		if s.standard, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")); err != nil || len(s.standard) == 0 {
			return s, fmt.Errorf("%s starts with whsec_, so the rest must be base64", variable)
		}
	}
	return s, nil
}

// verify checks a request's signature, and returns an id that rests on signed bytes alone.
//
// Each scheme's signed bytes start in a way that no other's can. Otherwise ID.TIME.BODY,
// once overheard, could be sent for ever as a body that has no time.
func (s secret) verify(header http.Header, body []byte, now time.Time) (id string, err error) {
	for _, family := range []string{"Webhook-", "Svix-"} {
		if signatures := header.Get(family + "Signature"); signatures != "" {
			return s.verifyStandard(header.Get(family+"Id"), header.Get(family+"Timestamp"), signatures, body, now)
		}
	}
	var prefix []byte
	signature := header.Get("X-Webhook-Signature-V2")
	if signature != "" {
		sent := header.Get("X-Webhook-Timestamp")
		if err := checkTime(sent, now); err != nil {
			return "", err
		}
		prefix = []byte(sent + ".")
	}
	signature = cmp.Or(signature, strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="), header.Get("X-Webhook-Signature"))
	switch {
	case signature == "":
		return "", errors.New("the request has no signature; send Webhook-Signature or X-Hub-Signature-256")
	case !rest.SignedHex(signature, s.plain, prefix, body):
		return "", errForged
	case !structured(body):
		return "", errors.New("with this kind of signature, the body must be a JSON object or array")
	}
	return s.name(prefix, body), nil
}

func (s secret) verifyStandard(id, sent, signatures string, body []byte, now time.Time) (string, error) {
	switch {
	case id == "" || strings.Contains(id, ".") || structured([]byte(id)):
		return "", errors.New("the request needs a Webhook-Id with no full stop in it")
	case strings.HasPrefix(id, answerPrefix):
		return "", errors.New("this is one of the gateway's own answers")
	}
	if err := checkTime(sent, now); err != nil {
		return "", err
	}
	want := s.signature(id, sent, body)
	for signature := range strings.FieldsSeq(signatures) { // several, while a sender changes its key
		if hmac.Equal([]byte(signature), []byte(want)) {
			return s.name([]byte(id)), nil // a retry has the same id and a new time
		}
	}
	return "", errForged
}

// structured reports whether a body starts as JSON, or as GitHub's form, does.
func structured(body []byte) bool {
	body = bytes.TrimLeft(body, "\ufeff \t\r\n")
	return bytes.HasPrefix(body, []byte("{")) || bytes.HasPrefix(body, []byte("[")) || bytes.HasPrefix(body, []byte("payload="))
}

func checkTime(sent string, now time.Time) error {
	seconds, err := strconv.ParseInt(sent, 10, 64)
	if err != nil || seconds < now.Add(-tolerance).Unix() || seconds > now.Add(tolerance).Unix() {
		return fmt.Errorf("the timestamp must be in Unix seconds, and within %.0f minutes of this server's clock", tolerance.Minutes())
	}
	return nil
}

// name makes an event's id. It is keyed, so that a sender with one secret cannot use up the ids of another.
func (s secret) name(signed ...[]byte) string {
	return hex.EncodeToString(rest.MAC(rest.MAC(s.plain, []byte("event id")), signed...)[:16])
}

func (s secret) signature(id, sent string, body []byte) string {
	return "v1," + base64.StdEncoding.EncodeToString(rest.MAC(s.standard, []byte(id+"."+sent+"."), body))
}

func (s secret) sign(id string, body []byte, now time.Time) http.Header {
	sent := strconv.FormatInt(now.Unix(), 10)
	return http.Header{
		"Content-Type": {"application/json"}, "Webhook-Id": {id}, "Webhook-Timestamp": {sent},
		"Webhook-Signature": {s.signature(id, sent, body)},
	}
}
