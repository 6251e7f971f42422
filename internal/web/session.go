package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	sessionLife = 30 * 24 * time.Hour
	maxSessions = 64
)

type digest = [sha256.Size]byte

// sessions are the browsers that have logged in. Each sends its token in a header and not in a
// cookie, which every other port of the host would be sent too. They end with the process.
type sessions struct {
	key     string
	now     func() time.Time
	started time.Time

	mu    sync.Mutex
	began map[digest]time.Time // by token
	spent map[string]time.Time // the tickets that are still fresh
}

func newSessions(key string) *sessions {
	return &sessions{key: key, now: time.Now, started: time.Now().Truncate(time.Millisecond), began: map[digest]time.Time{}, spent: map[string]time.Time{}}
}

func digestOf(secret string) digest { return sha256.Sum256([]byte(secret)) }

func (s *sessions) isKey(given string) bool {
	a, b := digestOf(strings.TrimSpace(given)), digestOf(s.key)
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// spend takes a ticket once. One from before the start may have been spent on an earlier process.
func (s *sessions) spend(ticket string) bool {
	made, ok := readTicket(ticket, s.key, forLogin, s.now())
	if !ok || made.Before(s.started) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.spent, func(_ string, made time.Time) bool { return s.now().Sub(made) > TicketLife })
	_, used := s.spent[ticket]
	s.spent[ticket] = made
	return !used
}

// begin returns a new token, and ends the oldest session if there are too many.
func (s *sessions) begin() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.began) == maxSessions {
		var oldest digest
		for token, began := range s.began {
			if first, found := s.began[oldest]; !found || began.Before(first) {
				oldest = token
			}
		}
		delete(s.began, oldest)
	}
	token := rand.Text() + rand.Text()
	s.began[digestOf(token)] = s.now()
	return token
}

func (s *sessions) holds(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	began, found := s.began[digestOf(token)]
	return found && s.now().Sub(began) < sessionLife
}

func (s *sessions) end(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.began, digestOf(token))
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func (s *site) requireSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.sessions.holds(bearer(r)) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "You are logged out, or Assay has been restarted.")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *site) logIn(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Key    string `json:"key"`
		Ticket string `json:"ticket"`
	}
	switch {
	case !readBody(w, r, &body):
	case body.Ticket != "" && !s.sessions.spend(body.Ticket):
		refuse(w, http.StatusUnauthorized, "That link has been used, or is too old. `assay dashboard` makes another.")
	case body.Ticket == "" && !s.sessions.isKey(body.Key):
		refuse(w, http.StatusUnauthorized, "That is not this server's key. `assay serve key` prints it.")
	default:
		sendOwn(w, http.StatusOK, struct {
			Token string `json:"token"`
		}{s.sessions.begin()})
	}
}

func (s *site) logOut(w http.ResponseWriter, r *http.Request) {
	s.sessions.end(bearer(r))
	sendOwn(w, http.StatusOK, struct{}{})
}
