// Package signal is the adapter for signal-cli's HTTP daemon.
package signal

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	maxTextBytes = 2000            // a longer text becomes an attachment
	sendTimeout  = 3 * time.Minute // the daemon answers once it has sent to every member
)

// Platform describes Signal.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "signal",
		Title: "Signal",
		Guide: "Register or link a number with signal-cli, then run: signal-cli -a NUMBER daemon --http 127.0.0.1:8080 --receive-mode on-connection",
		Settings: []chat.Setting{
			{Name: "SIGNAL_HTTP_URL", Help: "the daemon's address, such as http://127.0.0.1:8080", Required: true},
			{Name: "SIGNAL_ACCOUNT", Help: "the bot's number, with + and the country's code", Required: true},
			{Name: "SIGNAL_NOTE_TO_SELF", Help: "true to answer in Note to Self, if signal-cli is linked to your own number", Advanced: true},
		},
		Open: open,
	}
}

// The adapter is no [chat.Editor]: Signal allows a message ten edits, too few to stream by.
type adapter struct {
	api        *rest.Client
	account    string
	noteToSelf bool
	unstored   atomic.Pointer[chat.Incoming] // for the next Listen, since the daemon sends nothing twice
}

func open(get func(string) string) (chat.Adapter, error) {
	base, err := rest.BaseURL("SIGNAL_HTTP_URL", get("SIGNAL_HTTP_URL"))
	if err != nil {
		return nil, err
	}
	a := &adapter{api: &rest.Client{Base: base, Explain: explain, Advice: "check SIGNAL_ACCOUNT and SIGNAL_HTTP_URL"}, account: get("SIGNAL_ACCOUNT")}
	if len(a.account) < 2 || strings.TrimRight(a.account, "0123456789") != "+" {
		return nil, errors.New("SIGNAL_ACCOUNT must be + and digits, with no spaces")
	}
	if a.noteToSelf, err = strconv.ParseBool(cmp.Or(get("SIGNAL_NOTE_TO_SELF"), "false")); err != nil {
		return nil, errors.New("SIGNAL_NOTE_TO_SELF must be true or false")
	}
	return a, nil
}

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{
		Fits: func(markdown string) bool { return len(markup.Plain(markdown)) <= maxTextBytes },
		Gap:  250 * time.Millisecond, Files: true,
	}
}

// params are those of all the methods that are called.
type params struct {
	Account   string `json:"account"`
	Recipient string `json:"recipient,omitempty"`
	Group     string `json:"groupId,omitempty"`

	Message     string   `json:"message,omitempty"`
	Styles      []string `json:"textStyle,omitempty"`
	Attachments []string `json:"attachments,omitempty"`
	QuoteTime   int64    `json:"quoteTimestamp,omitempty"`
	QuoteAuthor string   `json:"quoteAuthor,omitempty"`
	Attachment  string   `json:"id,omitempty"`
}

// to tells a group from a person by its id, which is base64 and always padded.
func (a *adapter) to(id string) params {
	if strings.HasSuffix(id, "=") {
		return params{Account: a.account, Group: strings.TrimPrefix(id, "group:")}
	}
	return params{Account: a.account, Recipient: id}
}

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	p := a.to(message.Address.Chat)
	var styles []markup.Range
	p.Message, styles = markup.Styled(message.Text)
	for _, style := range styles {
		p.Styles = append(p.Styles, fmt.Sprintf("%d:%d:%s", style.Start, style.Length, styleName(style.Style)))
	}
	if message.File != nil {
		p.Attachments = []string{dataURI(message.File)}
	}
	sent, author, _ := strings.Cut(message.ReplyTo, ":")
	if at, err := strconv.ParseInt(sent, 10, 64); err == nil {
		p.QuoteTime, p.QuoteAuthor = at, cmp.Or(author, a.account)
	}
	got, err := a.call(ctx, "send", p, rest.Request{Timeout: sendTimeout})
	if err == nil {
		err = got.failure()
	}
	if err != nil {
		return "", a.api.Scrub(err)
	}
	return strconv.FormatInt(got.Timestamp, 10), nil
}

func styleName(style markup.Style) string {
	switch style {
	case markup.Bold:
		return "BOLD"
	case markup.Italic:
		return "ITALIC"
	case markup.Strike:
		return "STRIKETHROUGH"
	}
	return "MONOSPACE"
}

// dataURI carries a file in the call, since the daemon may not see this machine's files.
func dataURI(file *chat.File) string {
	field := strings.NewReplacer(";", "_", ",", "_", "=", "_", "%", "_", "\n", "_", "\r", "_")
	mime, _, _ := strings.Cut(file.Type, ";")
	return "data:" + field.Replace(cmp.Or(mime, "application/octet-stream")) + ";filename=" + field.Replace(cmp.Or(file.Name, "file")) +
		";base64," + base64.StdEncoding.EncodeToString(file.Data)
}

func (a *adapter) Typing(ctx context.Context, to chat.Address, _ string) error {
	_, err := a.call(ctx, "sendTyping", a.to(to.Chat), rest.Request{})
	return err
}

func (a *adapter) Fetch(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	from, id, _ := strings.Cut(file.Ref, " ")
	p := a.to(from)
	p.Attachment = id
	got, err := a.call(ctx, "getAttachment", p, rest.Request{Limit: chat.MaxFileBytes/3*4 + 1024})
	if errors.Is(err, rest.ErrTooLarge) {
		return nil, chat.Errorf(chat.Refused, "the file is over the limit of %d MiB", chat.MaxFileBytes>>20)
	}
	if err != nil {
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(got.Data)), nil
}

func (a *adapter) call(ctx context.Context, method string, p params, request rest.Request) (result, error) {
	request.Path, request.JSON = "/api/v1/rpc", struct {
		Version string `json:"jsonrpc"`
		ID      string `json:"id"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{"2.0", rand.Text(), method, p}
	var answer struct {
		Result *result
		Error  *rpcError
	}
	switch err := a.api.Do(ctx, request, &answer); {
	case err != nil:
		return result{}, err
	case answer.Error != nil:
		return result{}, a.api.Scrub(answer.Error.judge())
	case answer.Result == nil:
		return result{}, errors.New("the answer is not signal-cli's; check SIGNAL_HTTP_URL")
	}
	return *answer.Result, nil
}
