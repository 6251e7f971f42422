package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// TicketLife is how long a link can log in.
const TicketLife = 5 * time.Minute

// A ticket shows that its maker had the key, and does not hold it. One made for a purpose serves no other.
const (
	forLogin = "dashboard login"
	forProbe = "dashboard probe"
)

func newTicket(key, purpose string, now time.Time) string {
	claim := strconv.FormatInt(now.UnixMilli(), 36) + "-" + rand.Text()[:10]
	return claim + "." + seal(key, purpose, claim)
}

func seal(key, purpose, claim string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(purpose + "\n" + claim))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}

// readTicket returns when a ticket was made, and whether it is genuine and fresh.
func readTicket(ticket, key, purpose string, now time.Time) (made time.Time, ok bool) {
	claim, given, _ := strings.Cut(ticket, ".")
	when, _, _ := strings.Cut(claim, "-")
	millis, err := strconv.ParseInt(when, 36, 64)
	made = time.UnixMilli(millis)
	return made, err == nil && hmac.Equal([]byte(given), []byte(seal(key, purpose, claim))) && now.Sub(made).Abs() < TicketLife
}

// Link logs in once to the server at origin. Its ticket is in the fragment, which a browser does not send, so no proxy logs it.
func Link(origin, key string) string {
	return origin + Root + "#ticket=" + newTicket(key, forLogin, time.Now())
}

// IsServed reports whether a dashboard with this key answers at origin. Whatever listens there is not sent the key.
func IsServed(ctx context.Context, origin, key string) bool {
	ctx, stop := context.WithTimeout(ctx, 5*time.Second)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+Root+"api/probe", nil)
	if err != nil {
		return false
	}
	ticket := newTicket(key, forProbe, time.Now())
	request.Header.Set("Authorization", "Bearer "+ticket)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request) // with no proxy and no redirect
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.Header.Get(proofHeader) == seal(key, proofHeader, ticket)
}

const proofHeader = "X-Assay-Proof"

func (s *site) answerProbe(w http.ResponseWriter, r *http.Request) {
	if _, ok := readTicket(bearer(r), s.key, forProbe, time.Now()); !ok {
		refuse(w, http.StatusUnauthorized, "That was not made with this server's key.")
		return
	}
	w.Header().Set(proofHeader, seal(s.key, proofHeader, bearer(r)))
	w.WriteHeader(http.StatusNoContent)
}
