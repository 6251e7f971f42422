package telegramtest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

type update struct {
	id   int64
	body json.RawMessage
}

type webhook struct{ url, secret, servedAt string }

// Push queues an update, such as Object{"message": ...}, and gives it its id.
func (s *Server) Push(fields Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push(fields)
}

func (s *Server) push(fields Object) {
	s.nextUpdate++
	fields = maps.Clone(fields)
	fields["update_id"] = s.nextUpdate
	body, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	s.queue = append(s.queue, update{s.nextUpdate, body})
	s.announce()
}

// Unconfirmed counts the updates that Telegram would deliver again.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue)
}

// IdleWeek ends the waiting poll, and goes on from a lower id, as Telegram may after a week with no updates.
func (s *Server) IdleWeek() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextUpdate /= 2
	s.announce()
}

func (s *Server) announce() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait lets go of the lock until something changes or ctx ends.
func (s *Server) wait(ctx context.Context) {
	changed := s.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	case <-s.closing.Done():
	}
}

func (s *Server) getUpdates(ctx context.Context, p params) (any, *Refusal) {
	if s.hook.url != "" {
		return nil, &Refusal{Code: http.StatusConflict, Description: "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first"}
	}
	if ctx.Err() != nil { // a poller that has gone ends nobody's poll
		return nil, bad("the connection is closed")
	}
	offset, _ := strconv.ParseInt(p.values["offset"], 10, 64)
	limit, _ := strconv.Atoi(p.values["limit"])
	seconds, _ := strconv.Atoi(p.values["timeout"])
	confirmed := func(u update) bool { return u.id < offset }
	s.queue = slices.DeleteFunc(s.queue, confirmed)
	s.polls++
	mine := s.polls
	s.announce()
	if len(s.queue) == 0 {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(min(seconds, 50))*time.Second)
		defer cancel()
		s.wait(ctx)
	}
	if s.polls != mine {
		return nil, &Refusal{Code: http.StatusConflict, Description: "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
	}
	s.queue = slices.DeleteFunc(s.queue, confirmed)
	batch := []json.RawMessage{}
	for _, u := range s.queue[:min(len(s.queue), cmp.Or(limit, 100), 100)] {
		batch = append(batch, u.body)
	}
	return batch, nil
}

func (s *Server) setWebhook(p params) *Refusal {
	address, secret := p.values["url"], p.values["secret_token"]
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Scheme != "https") {
		return bad("bad webhook: An HTTPS URL must be provided for webhook")
	}
	if p.values["drop_pending_updates"] == "true" {
		s.queue = nil
	}
	s.hook.url, s.hook.secret = address, secret
	s.announce()
	return nil
}

// callWebhook delivers the oldest update until it is answered with success. It calls only the address given to ServedAt.
func (s *Server) callWebhook() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.closing.Err() == nil {
		if s.hook.url == "" || s.hook.servedAt == "" || len(s.queue) == 0 {
			s.wait(s.closing)
			continue
		}
		next, hook := s.queue[0], s.hook
		s.mu.Unlock()
		taken := hook.deliver(s.closing, next.body)
		if !taken {
			time.Sleep(50 * time.Millisecond)
		}
		s.mu.Lock()
		s.queue = slices.DeleteFunc(s.queue, func(u update) bool { return taken && u.id == next.id })
	}
}

func (h webhook) deliver(ctx context.Context, body []byte) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.servedAt, bytes.NewReader(body))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Telegram-Bot-Api-Secret-Token", h.secret)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode/100 == 2
}

// Hooked is a server whose settings open an adapter that is called by webhook.
type Hooked struct {
	*Server
	secret string
}

// Hooked returns the server as a [chattest.Webhook].
func (s *Server) Hooked() Hooked { return Hooked{s, rand.Text()} }

// Settings name a public address, for which ServedAt gives the real one.
func (h Hooked) Settings() map[string]string { return h.withHook(h.Server.Settings()) }

// WrongSettings have a token that was revoked.
func (h Hooked) WrongSettings() map[string]string { return h.withHook(h.Server.WrongSettings()) }

func (h Hooked) withHook(settings map[string]string) map[string]string {
	settings["TELEGRAM_WEBHOOK_URL"], settings["TELEGRAM_WEBHOOK_SECRET"] = "https://assay.invalid/telegram", h.secret
	return settings
}

// ServedAt gives the address that the public one leads to.
func (h Hooked) ServedAt(address string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hook.servedAt = address
	h.announce()
}

// Cannot adds that there is no connection to drop.
func (h Hooked) Cannot(ability chattest.Ability) string {
	if ability == chattest.Drops {
		return "a webhook holds no connection"
	}
	return h.Server.Cannot(ability)
}
