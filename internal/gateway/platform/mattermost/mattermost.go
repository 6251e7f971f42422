// Package mattermost is the adapter for Mattermost's REST API and WebSocket.
package mattermost

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const maxRunes = 16383

// Platform describes Mattermost.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "mattermost",
		Title: "Mattermost",
		Guide: "Under Integrations, add a bot account and copy its token. Then add the bot to your team and its channels.",
		Slash: "Mattermost keeps / for itself, so put a space or my name first.",
		Settings: []chat.Setting{
			{Name: "MATTERMOST_URL", Help: "the server's address, such as https://chat.example.com", Required: true},
			{Name: "MATTERMOST_TOKEN", Help: "the bot's access token", Required: true, Secret: true},
			{Name: "MATTERMOST_REPLY_MODE", Help: "thread to answer each message of a channel in a thread; off by default", Advanced: true},
			{Name: "MATTERMOST_CALLBACK_URL", Help: "the address at which the server reaches /mattermost on this gateway; buttons need it", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	api       *rest.Client
	threaded  bool
	callback  string
	buttonKey []byte
	door      rest.Door
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL("MATTERMOST_URL", get("MATTERMOST_URL"))
	if err != nil {
		return nil, err
	}
	mode, token := strings.ToLower(cmp.Or(get("MATTERMOST_REPLY_MODE"), "off")), get("MATTERMOST_TOKEN")
	if mode != "off" && mode != "thread" {
		return nil, errors.New("MATTERMOST_REPLY_MODE must be off or thread")
	}
	a := &adapter{
		threaded: mode == "thread", buttonKey: rest.MAC([]byte(token), []byte("buttons")),
		api: &rest.Client{
			Base: base + "/api/v4", Header: rest.Bearer(token), Secrets: []string{token}, Explain: explain,
			Advice: "check MATTERMOST_TOKEN and MATTERMOST_URL",
		},
	}
	if get("MATTERMOST_CALLBACK_URL") == "" {
		return a, nil // no handler, so the gateway need open no port
	}
	if a.callback, err = rest.BaseURL("MATTERMOST_CALLBACK_URL", get("MATTERMOST_CALLBACK_URL")); err != nil {
		return nil, err
	}
	return withButtons{a}, nil
}

func explain(failure rest.Failure) error {
	var answer struct{ Message string }
	_ = json.Unmarshal(failure.Body, &answer) // the rate limiter and proxies answer in plain text
	if answer.Message == "" && failure.Status == http.StatusNotFound {
		return chat.Errorf(chat.Passing, "HTTP 404: no Mattermost server answers at MATTERMOST_URL")
	}
	return failure.Err(cmp.Or(answer.Message, string(failure.Body)))
}

func (a *adapter) Traits() chat.Traits {
	fits := func(s string) bool { return utf8.RuneCountInString(s) <= maxRunes }
	return chat.Traits{
		Fits: func(markdown string) bool { return fits(markdown) && fits(disarm(markdown)) },
		Gap:  200 * time.Millisecond, Buttons: a.callback != "", Files: true,
	}
}

type outgoing struct {
	Channel string   `json:"channel_id,omitempty"`
	Root    string   `json:"root_id,omitempty"`
	Key     string   `json:"pending_post_id,omitempty"`
	Message string   `json:"message"`
	Files   []string `json:"file_ids,omitempty"`
	Props   *props   `json:"props,omitempty"`
}

// Send does not use ReplyTo. Mattermost's only reply is a thread, and Address says whether this is in one.
func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	out := outgoing{Channel: message.Address.Chat, Root: message.Address.Thread, Key: message.Key, Message: disarm(message.Text), Props: a.props(message)}
	if message.File != nil {
		var stored struct {
			Files []struct{ ID string } `json:"file_infos"`
		}
		form := &rest.Upload{Fields: map[string]string{"channel_id": out.Channel}, Field: "files", File: message.File}
		if err := a.api.Do(ctx, rest.Request{Path: "/files", Upload: form}, &stored); err != nil {
			return "", err
		}
		for _, file := range stored.Files {
			out.Files = append(out.Files, file.ID)
		}
	}
	var made struct{ ID string }
	err := a.api.Post(ctx, "/posts", out, &made)
	return made.ID, err
}

func (a *adapter) Edit(ctx context.Context, id string, message chat.Outgoing) error {
	change := outgoing{Message: disarm(message.Text), Props: a.props(message)}
	return a.api.Do(ctx, rest.Request{Method: http.MethodPut, Path: "/posts/" + url.PathEscape(id) + "/patch", JSON: change}, nil)
}

func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	return a.api.Post(ctx, "/users/me/typing", map[string]string{"channel_id": to.Chat, "parent_id": to.Thread}, nil)
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	return a.api.Open(ctx, rest.Request{Path: "/files/" + url.PathEscape(file.Ref)})
}
