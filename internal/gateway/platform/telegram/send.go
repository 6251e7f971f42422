package telegram

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	maxPhotoBytes = 10 << 20
	buttonsInRow  = 3
	generalTopic  = "1" // it is written to as the chat itself
)

type posted struct {
	ID int `json:"message_id"`
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	topic, err := topicOf(message.Address)
	if err != nil {
		return "", err
	}
	var sent posted
	if message.File != nil {
		err = a.upload(ctx, message, topic, &sent)
	} else {
		err = withText(message.Text, func(text string, mode models.ParseMode) error {
			return a.call(ctx, "sendMessage", bot.SendMessageParams{
				ChatID: message.Address.Chat, MessageThreadID: topic, Text: text, ParseMode: mode,
				LinkPreviewOptions: noPreview(), ReplyParameters: replyTo(message.ReplyTo), ReplyMarkup: keyboard(message.Buttons),
			}, &sent)
		})
	}
	if err != nil {
		return "", err
	}
	return strconv.Itoa(sent.ID), nil
}

func (a *adapter) Edit(ctx context.Context, id string, message chat.Outgoing) error {
	number, _ := strconv.Atoi(id) // Telegram refuses 0
	err := withText(message.Text, func(text string, mode models.ParseMode) error {
		return a.call(ctx, "editMessageText", bot.EditMessageTextParams{
			ChatID: message.Address.Chat, MessageID: number, Text: text, ParseMode: mode,
			LinkPreviewOptions: noPreview(), ReplyMarkup: keyboard(message.Buttons),
		}, nil)
	})
	if says(err, "message is not modified") {
		return nil
	}
	return err
}

// withText posts Markdown as HTML, or as plain text if Telegram cannot read that.
func withText(markdown string, post func(string, models.ParseMode) error) error {
	err := post(markup.Telegram(markdown).HTML, models.ParseModeHTML)
	if says(err, "can't parse entities") || says(err, "ENTIT") {
		return post(markup.Disarm(markup.Plain(markdown)), "")
	}
	return err
}

// noPreview keeps Telegram from fetching an address that a model wrote, which could carry data away.
func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

func topicOf(to chat.Address) (int, error) {
	if to.Thread == "" || to.Thread == generalTopic {
		return 0, nil
	}
	topic, err := strconv.Atoi(to.Thread)
	if err != nil {
		return 0, chat.Errorf(chat.Refused, "a topic's id is a number, not %q", to.Thread)
	}
	return topic, nil
}

func replyTo(id string) *models.ReplyParameters {
	number, err := strconv.Atoi(id)
	if err != nil { // none, or a press
		return nil
	}
	return &models.ReplyParameters{MessageID: number, AllowSendingWithoutReply: true}
}

func keyboard(buttons []chat.Button) models.ReplyMarkup {
	if len(buttons) == 0 {
		return nil
	}
	rows := make([][]models.InlineKeyboardButton, (len(buttons)+buttonsInRow-1)/buttonsInRow)
	for i, button := range buttons {
		rows[i/buttonsInRow] = append(rows[i/buttonsInRow], models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data})
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

func (a *adapter) upload(ctx context.Context, message chat.Outgoing, topic int, sent *posted) error {
	file, fields := message.File, map[string]string{"chat_id": message.Address.Chat}
	if topic != 0 {
		fields["message_thread_id"] = strconv.Itoa(topic)
	}
	if reply := replyTo(message.ReplyTo); reply != nil {
		encoded, err := json.Marshal(reply)
		if err != nil {
			return err
		}
		fields["reply_parameters"] = string(encoded)
	}
	if (file.Type == "image/png" || file.Type == "image/jpeg") && len(file.Data) <= maxPhotoBytes {
		err := a.do(ctx, rest.Request{Path: "sendPhoto", Upload: &rest.Upload{Fields: fields, Field: "photo", File: file}}, sent)
		// A picture that is too large or too narrow for a photo can go as a document.
		if fault, _ := chat.FaultOf(err); fault != chat.Refused {
			return err
		}
	}
	return a.do(ctx, rest.Request{Path: "sendDocument", Upload: &rest.Upload{Fields: fields, Field: "document", File: file}}, sent)
}

func (a *adapter) Offer(ctx context.Context, commands []chat.Command) error {
	var menu struct {
		Commands []models.BotCommand `json:"commands"`
	}
	for _, command := range commands {
		menu.Commands = append(menu.Commands, models.BotCommand{Command: command.Name, Description: command.Help})
	}
	return a.call(ctx, "setMyCommands", menu, nil)
}

func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	topic, err := topicOf(to)
	if err != nil {
		return err
	}
	return a.call(ctx, "sendChatAction", bot.SendChatActionParams{ChatID: to.Chat, MessageThreadID: topic, Action: models.ChatActionTyping}, nil)
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	var found models.File
	if err := a.call(ctx, "getFile", bot.GetFileParams{FileID: file.Ref}, &found); err != nil {
		return nil, err
	}
	path := url.URL{Path: "/file/bot" + a.token + "/" + found.FilePath}
	return a.api.Open(ctx, rest.Request{Path: path.EscapedPath()})
}
