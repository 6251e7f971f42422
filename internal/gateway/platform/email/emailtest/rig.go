// Package emailtest plays the users of a real Dovecot, with chasquid for SMTP.
package emailtest

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message/mail"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

const password = "open-sesame"

// Rig is a new mailbox on the servers that .ci/chat-servers starts. The bot's mail goes through
// SMTP. Its users' is put into the mailbox with the verdict on top, since DMARC needs public DNS.
type Rig struct {
	Address string

	imap, smtp     *chattest.Link
	server, caFile string
	tls            *tls.Config
	sent           sync.Map // id to the mail
}

// New makes a bot. It skips the test if there is no server.
func New(t testing.TB) *Rig {
	t.Helper()
	r := &Rig{Address: newAddress(), server: chattest.Server(t, "ASSAY_TEST_IMAP")}
	r.imap, r.smtp = chattest.NewLink(t, r.server), chattest.NewLink(t, chattest.Server(t, "ASSAY_TEST_SMTP"))
	r.caFile, r.tls = chattest.Certificate(t)
	return r
}

func newAddress() string { return "u" + strings.ToLower(rand.Text()[:12]) + "@mail.test" }

// Settings implements [chattest.Rig].
func (r *Rig) Settings() map[string]string {
	settings := map[string]string{"EMAIL_ADDRESS": r.Address, "EMAIL_PASSWORD": password, "EMAIL_AUTHSERV_ID": "mx.mail.test", "EMAIL_CA_FILE": r.caFile}
	settings["EMAIL_IMAP_HOST"], settings["EMAIL_IMAP_PORT"], _ = net.SplitHostPort(r.imap.Addr())
	settings["EMAIL_SMTP_HOST"], settings["EMAIL_SMTP_PORT"], _ = net.SplitHostPort(r.smtp.Addr())
	return settings
}

// WrongSettings implements [chattest.Rig].
func (r *Rig) WrongSettings() map[string]string {
	settings := r.Settings()
	settings["EMAIL_PASSWORD"] = rand.Text()
	return settings
}

// Cannot implements [chattest.Rig].
func (r *Rig) Cannot(ability chattest.Ability) string {
	switch ability {
	case chattest.Groups, chattest.Threads:
		return "an answer goes to the sender alone, in one conversation"
	case chattest.VoiceNotes:
		return "a recording is an attachment like any other"
	case chattest.Keys:
		return "SMTP accepts a Message-ID twice"
	case chattest.Limits:
		return "SMTP names no wait, and chasquid has no rate limit"
	}
	return ""
}

// Drop implements [chattest.Dropper].
func (r *Rig) Drop() {
	r.imap.Drop()
	r.smtp.Drop()
}

// SetDown implements [chattest.Switch].
func (r *Rig) SetDown(down bool) {
	r.imap.SetDown(down)
	r.smtp.SetDown(down)
}

// NewRoom implements [chattest.Rig].
func (r *Rig) NewRoom(kind chattest.Kind) (chattest.Room, error) {
	if kind != chattest.Private {
		return chattest.Room{}, errors.New(r.Cannot(chattest.Groups))
	}
	user := newAddress()
	return chattest.Room{User: user, Address: chat.Address{Chat: user}}, nil
}

// Header is the start of a mail from a room's user that the server has vouched for.
func (r *Rig) Header(room chattest.Room) string {
	return fmt.Sprintf("Authentication-Results: mx.mail.test; dmarc=pass header.from=mail.test\nFrom: A User <%s>\nTo: %s\n", room.User, r.Address)
}

// Say writes a mail with no subject.
func (r *Rig) Say(room chattest.Room, message chattest.Said) (string, error) {
	id := rand.Text() + "@mail.test"
	raw := r.Header(room) + "Message-ID: <" + id + ">\nMIME-Version: 1.0\n"
	if message.Bot {
		raw += "Auto-Submitted: auto-replied\n"
	}
	if message.ReplyTo != "" {
		raw += "In-Reply-To: <" + message.ReplyTo + ">\n"
		message.Text += "\n\nOn Monday at 9:30, " + r.Address + " wrote:\n> earlier words"
	}
	raw += "Content-Type: multipart/mixed; boundary=cut\n\n--cut\nContent-Type: text/plain; charset=utf-8\n\n" + message.Text
	if file := message.File; file != nil {
		raw += fmt.Sprintf("\n--cut\nContent-Type: %s\nContent-Disposition: %s\nContent-Transfer-Encoding: base64\n\n%s", file.Type,
			mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}), base64.StdEncoding.EncodeToString(file.Data))
	}
	raw += "\n--cut--\n"
	r.sent.Store(id, raw)
	return id, r.Deliver(raw, time.Now())
}

// Redeliver implements [chattest.Repeater].
func (r *Rig) Redeliver(_ chattest.Room, id string) error {
	raw, _ := r.sent.Load(id)
	return r.Deliver(raw.(string), time.Now())
}

// Deliver puts a mail, whose lines end in LF, into the bot's inbox.
func (r *Rig) Deliver(raw string, arrived time.Time) error {
	raw = strings.ReplaceAll(raw, "\n", "\r\n")
	return r.With(r.Address, func(client *imapclient.Client, _ *imap.SelectData) error {
		mail := client.Append("INBOX", int64(len(raw)), &imap.AppendOptions{Time: arrived})
		_, writeErr := io.WriteString(mail, raw)
		closeErr := mail.Close()
		_, err := mail.Wait()
		return errors.Join(writeErr, closeErr, err)
	})
}

// With opens the inbox of an address.
func (r *Rig) With(address string, use func(*imapclient.Client, *imap.SelectData) error) error {
	client, err := imapclient.DialTLS(r.server, &imapclient.Options{TLSConfig: r.tls})
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Login(address, password).Wait(); err != nil {
		return err
	}
	inbox, err := client.Select("INBOX", nil).Wait()
	if err != nil {
		return err
	}
	return use(client, inbox)
}

// Mail returns what a room's user has received.
func (r *Rig) Mail(room chattest.Room) (all []*mail.Reader, err error) {
	err = r.With(room.User, func(client *imapclient.Client, _ *imap.SelectData) error {
		whole := &imap.FetchItemBodySection{}
		found, err := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{whole}}).Collect()
		for _, m := range found {
			letter, err := mail.CreateReader(bytes.NewReader(m.FindBodySection(whole)))
			if err != nil {
				return err
			}
			all = append(all, letter)
		}
		return err
	})
	return all, err
}

// Seen shows each mail's HTML. A mail with another recipient has pinged someone.
func (r *Rig) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	letters, err := r.Mail(room)
	for _, letter := range letters {
		shown := chattest.Shown{
			ID: strings.Trim(letter.Header.Get("Message-Id"), "<>"), ReplyTo: strings.Trim(letter.Header.Get("In-Reply-To"), "<>"),
			Pinged: letter.Header.Has("Cc") || letter.Header.Has("Bcc"),
		}
		for part, end := letter.NextPart(); end == nil; part, end = letter.NextPart() {
			data, err := io.ReadAll(part.Body)
			if err != nil {
				return nil, err
			}
			if file, ok := part.Header.(*mail.AttachmentHeader); ok {
				shown.File = &chat.File{Type: file.Get("Content-Type"), Data: data}
				shown.File.Name, _ = file.Filename()
			} else if strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
				shown.Text = chattest.ReadHTML(string(data))
			}
		}
		all = append(all, shown)
	}
	return all, err
}
