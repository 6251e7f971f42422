// Package telegram is the adapter for Telegram's Bot API.
//
// It takes only types from its library, whose loop confirms an update before it has been handled.
package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	tokenVariable  = "TELEGRAM_BOT_TOKEN"
	hookVariable   = "TELEGRAM_WEBHOOK_URL"
	secretVariable = "TELEGRAM_WEBHOOK_SECRET"
	apiVariable    = "TELEGRAM_API_URL"

	maxUnits    = 4096
	maxEntities = 100 // Telegram drops the rest, and then an @name is no longer code
)

// Platform describes Telegram.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "telegram",
		Title: "Telegram",
		Guide: "Send /newbot to @BotFather in Telegram. It answers with a token.",
		Settings: []chat.Setting{
			{Name: tokenVariable, Help: "the bot's token, from @BotFather", Required: true, Secret: true},
			{Name: hookVariable, Help: "the public address of the gateway's /telegram, to be called there and not poll", Advanced: true},
			{Name: secretVariable, Help: "a random word by which the gateway knows Telegram's calls", Secret: true, Advanced: true},
			{Name: apiVariable, Help: "the address of the Bot API", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	api   rest.Client
	token string
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL(apiVariable, cmp.Or(get(apiVariable), "https://api.telegram.org"))
	if err != nil {
		return nil, err
	}
	token, address, secret := strings.TrimSpace(get(tokenVariable)), get(hookVariable), get(secretVariable)
	if id, key, _ := strings.Cut(token, ":"); !word(id) || !word(key) {
		return nil, chat.Errorf(chat.Denied, "%s is not a bot's token, which is a number, a colon and a key; copy it again from @BotFather", tokenVariable)
	}
	a := &adapter{token: token, api: rest.Client{
		Base: base, Secrets: []string{token, secret}, Explain: explain,
		Advice: "check " + tokenVariable,
	}}
	if address == "" {
		return a, nil
	}
	if _, err := rest.BaseURL(hookVariable, address); err != nil {
		return nil, err
	}
	if !word(secret) || len(secret) > 256 {
		return nil, chat.Errorf(chat.Denied, "%s needs %s: up to 256 letters, digits, _ and -, such as `openssl rand -hex 32` prints", hookVariable, secretVariable)
	}
	return &hooked{adapter: a, address: address, secret: secret}, nil
}

func word(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") == ""
}

func (*adapter) Traits() chat.Traits {
	return chat.Traits{Fits: fits, Gap: time.Second, GroupGap: 3 * time.Second, Buttons: true, Files: true}
}

func fits(markdown string) bool {
	message := markup.Telegram(markdown)
	return message.Units <= maxUnits && message.Entities <= maxEntities
}

// do makes a request to the method that its Path names, and decodes the result unless that is nil.
func (a *adapter) do(ctx context.Context, request rest.Request, result any) error {
	answer := struct {
		OK     bool `json:"ok"`
		Result any  `json:"result"`
	}{Result: result}
	request.Path = "/bot" + a.token + "/" + request.Path
	if err := a.api.Do(ctx, request, &answer); err != nil || answer.OK {
		return err
	}
	return errors.New("the answer is not the Bot API's; check " + apiVariable)
}

func (a *adapter) call(ctx context.Context, method string, params, result any) error {
	return a.do(ctx, rest.Request{Path: method, JSON: params}, result)
}

func explain(failure rest.Failure) error {
	var body struct {
		Description string `json:"description"`
		Parameters  struct {
			RetryAfter int   `json:"retry_after"`
			MigrateTo  int64 `json:"migrate_to_chat_id"`
		} `json:"parameters"`
	}
	if json.Unmarshal(failure.Body, &body) != nil || body.Description == "" {
		return failure.Err(http.StatusText(failure.Status))
	}
	err := failure.Err(body.Description)
	switch {
	case body.Parameters.RetryAfter > 0:
		return chat.TooFast(time.Duration(body.Parameters.RetryAfter) * time.Second)
	case body.Parameters.MigrateTo != 0:
		return chat.Errorf(chat.Refused, "the group has become a supergroup; its id is now %d", body.Parameters.MigrateTo)
	case failure.Status == http.StatusForbidden:
		err.Fault = chat.Closed
	case failure.Status == http.StatusConflict:
		err.Fault = chat.Passing
	}
	return err
}

// says reports whether an error holds some words. Telegram has no codes for most refusals.
func says(err error, words string) bool { return err != nil && strings.Contains(err.Error(), words) }
