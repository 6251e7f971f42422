// Package slack is the adapter for a Slack app in Socket Mode.
//
// It takes only types from its library, whose client reconnects and queues by itself, and sends the token to any file's address.
package slack

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	botVariable = "SLACK_BOT_TOKEN"
	appVariable = "SLACK_APP_TOKEN"
	apiVariable = "SLACK_API_URL"

	maxBytes       = 4000 // of an edit
	maxRunes       = 3000 // of the text above buttons
	maxAnswerBytes = 4 * chat.MaxEventBytes
)

// Platform describes Slack.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "slack",
		Title: "Slack",
		Guide: "Make an app at https://api.slack.com/apps from the manifest in docs/platforms/slack.md, install it, and give it an app-level token with connections:write.",
		Slash: "Slack keeps / for itself, so type !new for /new.",
		Settings: []chat.Setting{
			{Name: botVariable, Help: "the bot's token (xoxb-), from OAuth & Permissions", Required: true, Secret: true},
			{Name: appVariable, Help: "the app-level token (xapp-), from Basic Information", Required: true, Secret: true},
			{Name: apiVariable, Help: "the address of the Web API", Advanced: true},
		},
		Open: open,
	}
}

// adapter has a client for each token.
type adapter struct{ bot, app rest.Client }

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL(apiVariable, cmp.Or(get(apiVariable), "https://slack.com/api"))
	if err != nil {
		return nil, err
	}
	client := func(variable string) rest.Client {
		return rest.Client{Base: base, Header: rest.Bearer(get(variable)), Secrets: []string{get(botVariable), get(appVariable)}, Advice: "check " + variable}
	}
	return &adapter{bot: client(botVariable), app: client(appVariable)}, nil
}

func (*adapter) Traits() chat.Traits {
	fits := func(markdown string) bool {
		text := markup.Slack(markdown)
		return len(text) <= maxBytes && utf8.RuneCountInString(text) <= maxRunes
	}
	// Edits are limited to about 50 a minute.
	return chat.Traits{Fits: fits, Gap: 1200 * time.Millisecond, GroupGap: 1200 * time.Millisecond, Buttons: true, Files: true}
}

// call posts a form, which every method takes, and decodes the answer unless that is nil. Most failures come with status 200.
func call(ctx context.Context, api *rest.Client, method string, form url.Values, answer any) error {
	var raw json.RawMessage
	err := api.Do(ctx, rest.Request{
		Method: http.MethodPost, Path: "/" + method, Body: []byte(form.Encode()), Limit: maxAnswerBytes,
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}},
	}, &raw)
	if err != nil {
		return err
	}
	var status struct {
		OK     bool   `json:"ok"`
		Error  string `json:"error"`
		Needed string `json:"needed"`
	}
	if json.Unmarshal(raw, &status) != nil || !status.OK {
		return api.Scrub(explain(status.Error, status.Needed))
	}
	if answer == nil {
		return nil
	}
	return json.Unmarshal(raw, answer)
}

func explain(code, scope string) error {
	switch code {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return chat.Errorf(chat.Denied, "Slack rejects the token (%s)", code)
	case "ratelimited", "rate_limited":
		return chat.TooFast(time.Minute)
	case "", "internal_error", "fatal_error", "service_unavailable", "request_timeout":
		return chat.Errorf(chat.Passing, "Slack failed (%s)", cmp.Or(code, "no reason"))
	case "missing_scope":
		return chat.Errorf(chat.Refused, "the app lacks the scope %s; add it and install the app again", scope)
	case "not_in_channel", "channel_not_found":
		return chat.Errorf(chat.Refused, "the bot is in no such channel (%s); /invite it there", code)
	}
	return chat.Errorf(chat.Refused, "Slack refuses (%s)", code)
}

func (a *adapter) owns(address string) bool {
	return a.bot.Owns(address) || rest.Within(address, "https", "slack.com", "slack-gov.com")
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	if !a.owns(file.Ref) {
		return nil, chat.Errorf(chat.Refused, "the file is not on Slack's servers")
	}
	body, err := a.bot.Open(ctx, rest.Request{URL: file.Ref, Header: a.bot.Header})
	if err != nil {
		return nil, err
	}
	const page = "<!doctype html"
	data := bufio.NewReader(body)
	if start, _ := data.Peek(len(page)); bytes.EqualFold(start, []byte(page)) && !strings.HasPrefix(file.Type, "text/") {
		body.Close()
		return nil, chat.Errorf(chat.Refused, "Slack sent its sign-in page for the file; give the app the scope files:read and install it again")
	}
	return struct {
		io.Reader
		io.Closer
	}{data, body}, nil
}
