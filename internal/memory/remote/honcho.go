package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

const (
	honchoAgent      = "assay"
	maxResponseBytes = 1 << 20
)

var errNotFound = errors.New("404 Not Found")

// Honcho speaks version 3 of Honcho's API. A person is a peer, and a conversation a session.
type Honcho struct {
	BaseURL   string
	Workspace string
	Key       func(context.Context) (string, error) // may be nil

	made sync.Map // the ids that are known to exist
}

type honchoResource struct {
	ID    string                      `json:"id"`
	Peers map[string]honchoMembership `json:"peers,omitempty"`
}

type honchoMembership struct {
	ObserveMe bool `json:"observe_me"`
}

type honchoMessage struct {
	Content   string    `json:"content"`
	PeerID    string    `json:"peer_id"`
	CreatedAt time.Time `json:"created_at"`
}

// Recall asks for what Honcho has concluded about a peer. That runs no model there, so it can arrive in time.
func (h *Honcho) Recall(ctx context.Context, who Person, request string) (string, error) {
	var answer struct {
		Representation string   `json:"representation"`
		Card           []string `json:"peer_card"`
	}
	query := url.Values{"search_query": {request}, "max_conclusions": {"12"}}
	err := h.send(ctx, http.MethodGet, h.path("peers", who.ID, "context")+"?"+query.Encode(), nil, &answer)
	if errors.Is(err, errNotFound) { // nothing has been recorded yet, or the address is wrong
		return "", h.Check(ctx)
	}
	return strings.Join(append(answer.Card, answer.Representation), "\n"), err
}

// Record implements Service.
func (h *Honcho) Record(ctx context.Context, turn Turn) error {
	// Honcho is not to model Assay, whose words go to everyone.
	session := honchoResource{honchoID(turn.Conversation), map[string]honchoMembership{turn.Who.ID: {true}, honchoAgent: {false}}}
	if _, made := h.made.Load(session.ID); !made {
		if err := h.Check(ctx); err != nil {
			return err
		}
		if err := h.send(ctx, http.MethodPost, h.path("sessions"), session, nil); err != nil {
			return err
		}
	}
	var batch struct {
		Messages []honchoMessage `json:"messages"`
	}
	at := turn.Time.UTC().Truncate(time.Second)
	for _, message := range []honchoMessage{{turn.Request, turn.Who.ID, at}, {turn.Answer, honchoAgent, at.Add(time.Second)}} {
		if strings.TrimSpace(message.Content) != "" {
			batch.Messages = append(batch.Messages, message)
		}
	}
	err := h.send(ctx, http.MethodPost, h.path("sessions", session.ID, "messages"), batch, nil)
	if h.made.Delete(session.ID); err == nil {
		h.made.Store(session.ID, true)
	}
	return err
}

// Forget implements Service.
func (h *Honcho) Forget(ctx context.Context, _ Person, conversation string) error {
	h.made.Delete(honchoID(conversation))
	err := h.send(ctx, http.MethodDelete, h.path("sessions", honchoID(conversation)), nil, nil)
	if errors.Is(err, errNotFound) {
		return h.Check(ctx)
	}
	return err
}

// Check gets the workspace, which creates it if need be.
func (h *Honcho) Check(ctx context.Context) error {
	var workspace honchoResource
	err := h.send(ctx, http.MethodPost, "/v3/workspaces", honchoResource{ID: h.Workspace}, &workspace)
	if errors.Is(err, errNotFound) || errors.Is(err, ErrRefused) || err == nil && workspace.ID != h.Workspace {
		return errors.New("it does not answer as version 3 of Honcho does; check memory_service.base_url")
	}
	return err
}

// Close implements Service.
func (*Honcho) Close() {}

// honchoID fits an imported conversation's id to what Honcho allows.
func honchoID(id string) string {
	if len(id) > 100 || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return digest(id)
	}
	return id
}

func (h *Honcho) path(parts ...string) string {
	return "/v3/workspaces/" + h.Workspace + "/" + strings.Join(parts, "/")
}

func (h *Honcho) send(ctx context.Context, method, path string, body, answer any) error {
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body) // strings and times always encode
	}
	base := strings.TrimSuffix(strings.TrimRight(h.BaseURL, "/"), "/v3")
	request, err := http.NewRequestWithContext(ctx, method, base+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if h.Key != nil {
		key, err := h.Key(ctx)
		if err != nil {
			return err
		}
		request.Header.Set("Authorization", "Bearer "+key)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the address holds the user's words
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	switch code := response.StatusCode; {
	case err != nil:
		return err
	case code == http.StatusNotFound:
		return errNotFound
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%s; check the secret that memory_service.key_env names", response.Status)
	case code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge || code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w (%s)", ErrRefused, response.Status)
	case code >= 300:
		return errors.New(text.Line(response.Status, 80))
	case answer != nil && json.Unmarshal(data, answer) != nil:
		return errors.New("its answer is too long or not Honcho's JSON; check memory_service.base_url")
	}
	return nil
}
