package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/bwmarrin/discordgo"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// post is a message to make or to change. The library's has no nonce.
type post struct {
	Content      string                           `json:"content"`
	Components   []discordgo.ActionsRow           `json:"components"`
	Mentions     discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags        discordgo.MessageFlags           `json:"flags,omitempty"`
	Reference    *discordgo.MessageReference      `json:"message_reference,omitempty"`
	Nonce        string                           `json:"nonce,omitempty"`
	EnforceNonce bool                             `json:"enforce_nonce,omitempty"`
}

// postOf pings nobody, and keeps Discord from fetching an address that a model wrote, which could carry data away.
func postOf(message chat.Outgoing) post {
	p := post{
		Content: markup.Discord(message.Text), Components: []discordgo.ActionsRow{}, Flags: discordgo.MessageFlagsSuppressEmbeds,
		Mentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
	var row discordgo.ActionsRow
	for _, button := range message.Buttons {
		row.Components = append(row.Components, discordgo.Button{Label: button.Label, CustomID: button.Data, Style: discordgo.SecondaryButton})
	}
	if len(row.Components) > 0 {
		p.Components = append(p.Components, row)
	}
	return p
}

// channelPath is where an address is in the API. A thread is a channel.
func channelPath(to chat.Address) (string, error) {
	id := cmp.Or(to.Thread, to.Chat)
	if !snowflake(id) {
		return "", chat.Errorf(chat.Refused, "a channel's id is a number, not %q; Copy Channel ID gives it, in Discord's developer mode", id)
	}
	return "/channels/" + id, nil
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	channel, err := channelPath(message.Address)
	if err != nil {
		return "", err
	}
	p := postOf(message)
	p.Nonce, p.EnforceNonce = message.Key, message.Key != ""
	if snowflake(message.ReplyTo) {
		p.Reference = &discordgo.MessageReference{MessageID: message.ReplyTo, FailIfNotExists: new(false)}
	}
	request := rest.Request{Path: channel + "/messages", JSON: p}
	if message.File != nil {
		payload, err := json.Marshal(p)
		if err != nil {
			return "", err
		}
		request.JSON, request.Upload = nil, &rest.Upload{Fields: map[string]string{"payload_json": string(payload)}, Field: "files[0]", File: message.File}
	}
	var sent struct {
		ID string `json:"id"`
	}
	err = a.api.Do(ctx, request, &sent)
	return sent.ID, err
}

func (a *adapter) Edit(ctx context.Context, id string, message chat.Outgoing) error {
	channel, err := channelPath(message.Address)
	if err != nil {
		return err
	}
	return a.api.Do(ctx, rest.Request{Method: http.MethodPatch, Path: channel + "/messages/" + url.PathEscape(id), JSON: postOf(message)}, nil)
}

func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	channel, err := channelPath(to)
	if err != nil {
		return err
	}
	return a.api.Do(ctx, rest.Request{Method: http.MethodPost, Path: channel + "/typing"}, nil)
}
