package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/smtp"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/markup"
	"github.com/assay-agent/assay/internal/text"
)

// ownIDPrefix starts the id of each of the bot's letters.
const ownIDPrefix = "assay."

func (a *adapter) Send(ctx context.Context, message chat.Outgoing) (string, error) {
	to, err := mail.ParseAddress(message.Address.Chat)
	if err != nil || to.Address != message.Address.Chat {
		return "", chat.Errorf(chat.Refused, "%q is not one mail address", text.Line(message.Address.Chat, 100))
	}
	_, ownDomain := split(a.address)
	id := ownIDPrefix + cmp.Or(message.Key, rand.Text()) + "@" + ownDomain
	letter, err := compose(a.header(id, to, message), message)
	if err == nil {
		err = a.submit(ctx, to.Address, letter)
	}
	if reply, ok := err.(*textproto.Error); ok && reply.Code >= 500 { //nolint:errorlint // one that is wrapped has its fault
		err = chat.Errorf(chat.Refused, "the SMTP server refused the mail: %w", err)
	}
	if err != nil {
		return "", a.scrub(err)
	}
	return id, nil
}

func (a *adapter) header(id string, to *mail.Address, message chat.Outgoing) (h mail.Header) {
	var t thread
	_ = json.Unmarshal([]byte(message.Address.Extra), &t) // a job's output has none
	if isMessageID(message.ReplyTo) && !slices.Contains(t.References, message.ReplyTo) {
		t.References = append(t.References, message.ReplyTo)
	}
	h.SetDate(time.Now())
	h.SetMessageID(id)
	h.SetAddressList("From", []*mail.Address{{Address: a.address}})
	h.SetAddressList("To", []*mail.Address{to})
	h.SetSubject(t.replySubject(markup.Plain(message.Text), cmp.Or(message.File, &chat.File{}).Name))
	// These two stop other machines from answering.
	h.Set("X-Auto-Response-Suppress", "OOF, AutoReply")
	h.Set("Auto-Submitted", "auto-generated")
	if len(t.References) > 0 {
		h.Set("Auto-Submitted", "auto-replied")
		h.SetMsgIDList("In-Reply-To", t.References[len(t.References)-1:])
		h.SetMsgIDList("References", t.References)
	}
	return h
}

func compose(header mail.Header, message chat.Outgoing) ([]byte, error) {
	var letter bytes.Buffer
	if file := message.File; file != nil {
		writer, err := mail.CreateWriter(&letter, header)
		if err != nil {
			return nil, err
		}
		var h mail.AttachmentHeader
		h.Set("Content-Type", cmp.Or(mime.FormatMediaType(file.Type, nil), "application/octet-stream"))
		h.SetFilename(text.Line(file.Name, 200))
		body, err := writer.CreateAttachment(h)
		if err != nil {
			return nil, err
		}
		_, err = body.Write(file.Data)
		err = cmp.Or(err, body.Close(), writer.Close())
		return letter.Bytes(), err
	}
	writer, err := mail.CreateInlineWriter(&letter, header)
	if err != nil {
		return nil, err
	}
	for _, version := range [][2]string{{"text/plain", markup.Plain(message.Text)}, {"text/html", markup.HTML(message.Text)}} {
		var h mail.InlineHeader
		h.SetContentType(version[0], map[string]string{"charset": "utf-8"})
		body, err := writer.CreatePart(h)
		if err != nil {
			return nil, err
		}
		_, err = io.WriteString(body, version[1])
		if err := cmp.Or(err, body.Close()); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return letter.Bytes(), err
}

func (a *adapter) submit(ctx context.Context, to string, letter []byte) error {
	ctx, cancel := context.WithTimeout(ctx, mailTimeout)
	defer cancel()
	client, err := a.logIn(ctx)
	if err != nil {
		return err
	}
	if err := client.Mail(a.address); err != nil {
		return err
	}
	if err := client.Rcpt(to); err != nil {
		return err
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := data.Write(letter); err != nil {
		return err
	}
	if err := data.Close(); err != nil {
		return err
	}
	_ = client.Quit() // the mail has been accepted
	return nil
}

func (a *adapter) logIn(ctx context.Context) (*smtp.Client, error) {
	conn, err := a.smtp.Dial(ctx, !a.smtp.startTLS)
	if err != nil {
		return nil, err
	}
	client, err := smtp.NewClient(conn, a.smtp.Host)
	if err != nil {
		return nil, err
	}
	_, domain := split(a.address)
	if err := client.Hello(domain); err != nil {
		return nil, err
	}
	if a.smtp.startTLS {
		config, err := a.smtp.TLS()
		if err != nil {
			return nil, err
		}
		if offered, _ := client.Extension("STARTTLS"); !offered {
			return nil, chat.Errorf(chat.Denied, "the SMTP server offers no STARTTLS, and the password is never sent in the clear; check EMAIL_SMTP_PORT")
		}
		if err := client.StartTLS(config); err != nil {
			return nil, a.smtp.Explain(err)
		}
	}
	auth := smtp.PlainAuth("", a.user, a.password, a.smtp.Host)
	if _, mechanisms := client.Extension("AUTH"); !slices.Contains(strings.Fields(mechanisms), "PLAIN") {
		auth = &loginAuth{a.user, a.password}
	}
	err = client.Auth(auth)
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 500 {
		err = loginRefused("SMTP", err)
	}
	return client, err
}

// loginAuth is the answers of the LOGIN mechanism, the only one that Exchange has for passwords.
type loginAuth []string

func (*loginAuth) Start(*smtp.ServerInfo) (string, []byte, error) { return "LOGIN", nil, nil }

func (l *loginAuth) Next(_ []byte, more bool) (answer []byte, err error) {
	if more && len(*l) > 0 {
		answer, *l = []byte((*l)[0]), (*l)[1:]
	}
	return answer, nil
}
