// Package discord is the adapter for Discord's bots.
//
// It takes only types from its library, whose session retries, logs, and counts an event as seen before it is handled.
package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	tokenVariable = "DISCORD_BOT_TOKEN"
	apiVariable   = "DISCORD_API_URL"

	maxUnits = 2000
)

// Platform describes Discord.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "discord",
		Title: "Discord",
		Guide: "Make an application at https://discord.com/developers/applications. On its Bot page, switch on the Message Content Intent and reset the token.",
		Settings: []chat.Setting{
			{Name: tokenVariable, Help: "the token from the application's Bot page", Required: true, Secret: true},
			{Name: apiVariable, Help: "the address of the API, with its version", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	api   rest.Client
	token string
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL(apiVariable, cmp.Or(get(apiVariable), "https://discord.com/api/v10"))
	if err != nil {
		return nil, err
	}
	token := strings.TrimPrefix(get(tokenVariable), "Bot ")
	return &adapter{token: token, api: rest.Client{
		Base: base, Secrets: []string{token}, Explain: explain, Advice: "check " + tokenVariable,
		// Discord may block an agent of another form.
		Header: http.Header{"Authorization": {"Bot " + token}, "User-Agent": {"DiscordBot (https://github.com/assay-agent/assay, 1)"}},
	}}, nil
}

func (*adapter) Traits() chat.Traits {
	fits := func(markdown string) bool { return markup.Units(markup.Discord(markdown)) <= maxUnits }
	return chat.Traits{Fits: fits, Gap: time.Second, GroupGap: time.Second, Buttons: true, Files: true}
}

func explain(failure rest.Failure) error {
	var body struct {
		discordgo.APIErrorMessage
		RetryAfter float64 `json:"retry_after"`
	}
	if json.Unmarshal(failure.Body, &body) != nil {
		return failure.Err(http.StatusText(failure.Status))
	}
	err := failure.Err(body.Message)
	switch {
	case body.RetryAfter > 0:
		return chat.TooFast(time.Duration(body.RetryAfter * float64(time.Second)))
	case body.Code == discordgo.ErrCodeCannotSendMessagesToThisUser:
		err.Fault = chat.Closed
	case body.Code == discordgo.ErrCodeMissingAccess, body.Code == discordgo.ErrCodeMissingPermissions:
		return failure.Err(body.Message + "; let the bot view the channel, send messages and files there, and read its history")
	}
	return err
}

// snowflake reports whether s is one of Discord's ids, and so can stand in a path.
func snowflake(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	if !a.api.Owns(file.Ref) && !rest.Within(file.Ref, "https", "discordapp.com", "discordapp.net") {
		return nil, chat.Errorf(chat.Refused, "the file is not on Discord's servers")
	}
	var anonymous rest.Client
	return anonymous.Open(ctx, rest.Request{URL: file.Ref})
}
