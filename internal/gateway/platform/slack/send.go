package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// ownThread is the id of a row of buttons whose thread is a conversation of its own. A press does not say what kind of chat it is in.
const ownThread = "thread"

// threadOf is the thread to post in, or "". A reply is a thread under the message that it answers.
func threadOf(message chat.Outgoing) string {
	if strings.Trim(message.ReplyTo, "0123456789.") != "" { // a command or a press
		message.ReplyTo = ""
	}
	return cmp.Or(message.Address.Thread, message.Address.Extra, message.ReplyTo)
}

// formOf has Slack find no names in the text.
func formOf(message chat.Outgoing) (url.Values, error) {
	text := markup.Slack(message.Text)
	blocks := []any{} // an edit without this would keep the old ones
	if len(message.Buttons) > 0 {
		row := slackapi.NewActionBlock("")
		if message.Address.Thread != "" {
			row.BlockID = ownThread
		}
		for i, button := range message.Buttons {
			label := slackapi.NewTextBlockObject(slackapi.PlainTextType, button.Label, false, false)
			row.Elements.ElementSet = append(row.Elements.ElementSet, slackapi.NewButtonBlockElement("choice"+strconv.Itoa(i), button.Data, label))
		}
		blocks = append(blocks, slackapi.NewSectionBlock(slackapi.NewTextBlockObject(slackapi.MarkdownType, text, false, true), nil, nil), row)
	}
	encoded, err := json.Marshal(blocks)
	return url.Values{"channel": {message.Address.Chat}, "text": {text}, "blocks": {string(encoded)}, "parse": {"none"}, "link_names": {"false"}}, err
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	if message.File != nil {
		return a.upload(ctx, message)
	}
	form, err := formOf(message)
	if err != nil {
		return "", err
	}
	if len(message.Buttons) == 0 {
		form.Del("blocks")
	}
	// Slack must not fetch an address that a model wrote, which could carry data away.
	form.Set("unfurl_links", "false")
	form.Set("unfurl_media", "false")
	var sent struct {
		TS string `json:"ts"`
	}
	err = call(ctx, &a.bot, "chat.postMessage", inThread(form, message), &sent)
	return sent.TS, err
}

func inThread(form url.Values, message chat.Outgoing) url.Values {
	if thread := threadOf(message); thread != "" {
		form.Set("thread_ts", thread)
	}
	return form
}

func (a *adapter) Edit(ctx context.Context, id string, message chat.Outgoing) error {
	form, err := formOf(message)
	if err != nil {
		return err
	}
	form.Set("ts", id)
	return call(ctx, &a.bot, "chat.update", form, nil)
}

// Typing shows only in a thread. Elsewhere Slack has nothing of the kind for apps.
func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	form := inThread(url.Values{"channel_id": {to.Chat}, "status": {"is working…"}}, chat.Outgoing{Address: to})
	if !form.Has("thread_ts") {
		return nil
	}
	return call(ctx, &a.bot, "assistant.threads.setStatus", form, nil)
}

// upload returns the file's id, since Slack makes its message later.
func (a *adapter) upload(ctx context.Context, message chat.Outgoing) (string, error) {
	file := message.File
	var slot slackapi.GetUploadURLExternalResponse
	if err := call(ctx, &a.bot, "files.getUploadURLExternal", url.Values{"filename": {file.Name}, "length": {strconv.Itoa(len(file.Data))}}, &slot); err != nil {
		return "", err
	}
	if !a.owns(slot.UploadURL) {
		return "", chat.Errorf(chat.Refused, "the address for the upload is not Slack's")
	}
	content := rest.Request{URL: slot.UploadURL, Body: file.Data, Method: http.MethodPost, Header: http.Header{"Content-Type": {"application/octet-stream"}}}
	if err := a.bot.Do(ctx, content, nil); err != nil {
		return "", err
	}
	files, err := json.Marshal([]slackapi.FileSummary{{ID: slot.FileID, Title: file.Name}})
	if err != nil {
		return "", err
	}
	form := inThread(url.Values{"channel_id": {message.Address.Chat}, "files": {string(files)}}, message)
	return slot.FileID, call(ctx, &a.bot, "files.completeUploadExternal", form, nil)
}
