package email

import (
	"encoding/json"
	"fmt"
	"net"
	"net/smtp"
	"strings"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/email/emailtest"
)

func TestContract(t *testing.T) {
	chattest.Run(t, Platform(), func(t *testing.T) chattest.Rig { return emailtest.New(t) })
}

type bench struct {
	*chattest.Bot
	t    *testing.T
	rig  *emailtest.Rig
	room chattest.Room
}

func newBench(t *testing.T) bench {
	t.Parallel()
	b := bench{t: t, rig: emailtest.New(t)}
	b.Bot = chattest.NewBot(t, Platform(), b.rig)
	b.room, _ = b.rig.NewRoom(chattest.Private)
	return b
}

func (b bench) deliver(rest string, age time.Duration) {
	b.t.Helper()
	if err := b.rig.Deliver(b.rig.Header(b.room)+rest, time.Now().Add(-age)); err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) neverHeard(words string) {
	b.t.Helper()
	if got := fmt.Sprint(b.Inbox.Events()); strings.Contains(got, words) {
		b.t.Errorf("%q was delivered: %.1000s", words, got)
	}
}

func (b bench) refusal(message chat.Outgoing, want chat.Fault, words string) {
	b.t.Helper()
	_, err := b.Try(message)
	if fault, _ := chat.FaultOf(err); err == nil || fault != want || !strings.Contains(err.Error(), words) {
		b.t.Errorf("got fault %d (%v), want %d with %q", fault, err, want, words)
	}
}

func TestOldMailStaysUnanswered(t *testing.T) {
	b := newBench(t)
	b.deliver("\nold news", time.Hour)
	b.deliver("\nold news too", time.Hour)
	b.Listen(chattest.Private)
	b.Stop()

	// The server numbers its mail anew, while more comes.
	b.deliver("\nmeanwhile", 0)
	var at cursor
	if err := json.Unmarshal([]byte(b.Inbox.Cursor()), &at); err != nil {
		t.Fatal(err)
	}
	at.Validity, at.UID = at.Validity+1, 5000
	encoded, _ := json.Marshal(at)
	_ = b.Inbox.SetCursor(string(encoded))
	b.Start()
	b.Hear("meanwhile")
	b.neverHeard("old news")

	if err := b.rig.With(b.rig.Address, func(client *imapclient.Client, _ *imap.SelectData) error {
		read, err := client.UIDSearch(&imap.SearchCriteria{Flag: []imap.Flag{imap.FlagSeen}}, nil).Wait()
		if err == nil && len(read.AllUIDs()) > 0 {
			t.Errorf("%v were marked as read", read.AllUIDs())
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestBadMailHoldsNothingUp(t *testing.T) {
	b := newBench(t)
	b.Listen(chattest.Private)
	forged := "Authentication-Results: mx.mail.test; dmarc=fail header.from=mail.test\n" + b.rig.Header(b.room) + "\nforged"
	for _, raw := range []string{forged, "no header at all\n", "X-Long: " + strings.Repeat("x\n ", maxHeaderBytes) + "x\n\nforged"} {
		if err := b.rig.Deliver(raw, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	b.deliver("Content-Type: multipart/mixed; boundary=b\n\n--b\n\na large one\n--b\nContent-Type: image/png\n\n"+
		strings.Repeat(strings.Repeat("x", 1023)+"\n", maxMailBytes/1024)+"--b--\n", 0)
	files := b.Hear("a large one").Files
	if len(files) != 1 || files[0].Size <= maxMailBytes {
		t.Fatalf("got %+v, want the size of the whole", files)
	}
	for _, file := range []chat.Attachment{files[0], {Ref: "1.1 1"}} {
		_, err := b.Adapter.(chat.Fetcher).Fetch(t.Context(), file)
		if fault, _ := chat.FaultOf(err); fault != chat.Refused {
			t.Errorf("fetching %+v: %v", file, err)
		}
	}
	b.neverHeard("forged")
}

func TestAnAnswerJoinsItsThreadOverSTARTTLS(t *testing.T) {
	b := newBench(t)
	settings := b.rig.Settings()
	for _, protocol := range []string{"IMAP", "SMTP"} {
		_, settings["EMAIL_"+protocol+"_PORT"], _ = net.SplitHostPort(chattest.Server(t, "ASSAY_TEST_"+protocol+"_STARTTLS"))
		settings["EMAIL_"+protocol+"_SECURITY"] = "starttls"
	}
	b.Open(settings)
	b.Listen(chattest.Private)
	b.deliver("Subject: =?utf-8?q?Caf=C3=A9=0D=0ABcc:_x?=\nReply-To: other@mail.test\nMessage-ID: <two@x>\nReferences: <one@x>\n\na question", 0)
	b.Send(chat.Outgoing{Address: b.Hear("a question").Address, Text: "an answer"})
	b.See(b.room, "an answer")
	all, err := b.rig.Mail(b.room)
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]string{
		"Subject": "Re: Café Bcc: x", "In-Reply-To": "<two@x>", "References": "<one@x> <two@x>", "Auto-Submitted": "auto-replied", "Bcc": "",
	} {
		if got, _ := all[0].Header.Text(field); got != want {
			t.Errorf("%s is %q, want %q", field, got, want)
		}
	}

	delete(settings, "EMAIL_CA_FILE")
	b.Open(settings)
	b.refusal(chat.Outgoing{Address: b.room.Address, Text: "x"}, chat.Passing, "EMAIL_CA_FILE")
	b.Start()
	if err := b.Ended(); !strings.Contains(err.Error(), "EMAIL_CA_FILE") {
		t.Errorf("Listen trusted an unknown certificate: %v", err)
	}
}

func TestAServerWithoutIDLEIsPolled(t *testing.T) {
	b := newBench(t)
	b.rig.Address = "no-idle@mail.test"
	settings := b.rig.Settings()
	settings["EMAIL_POLL_INTERVAL"] = "1"
	b.Open(settings)
	if box, err := b.Adapter.(*adapter).connect(t.Context()); err != nil || box.Caps().Has(imap.CapIdle) {
		t.Fatalf("the server must not offer IDLE here: %v", err)
	}
	b.Listen(chattest.Private)
	b.deliver("\na later one", 0)
	b.Hear("a later one")
}

// The server's side is a script, as chasquid has only PLAIN.
func TestTheLOGINMechanism(t *testing.T) {
	var said strings.Builder
	conn := scripted{replies: strings.NewReader("220 hi\r\n250 hi\r\n334 VXNlcm5hbWU6\r\n334 UGFzc3dvcmQ6\r\n235 ok\r\n"), said: &said}
	client, err := smtp.NewClient(conn, "mail.test")
	if err == nil {
		err = client.Auth(&loginAuth{"ann", "pw"})
	}
	if err != nil || !strings.HasSuffix(said.String(), "AUTH LOGIN\r\nYW5u\r\ncHc=\r\n") {
		t.Errorf("the client said %q: %v", said.String(), err)
	}
}

type scripted struct {
	net.Conn
	replies *strings.Reader
	said    *strings.Builder
}

func (s scripted) Read(p []byte) (int, error) { return s.replies.Read(p) }

func (s scripted) Write(p []byte) (int, error) { return s.said.Write(p) }

func TestBadRecipients(t *testing.T) {
	b := newBench(t)
	for _, to := range []string{"", "nobody", "a@mail.test,b@mail.test", "a@mail.test>\r\nRCPT TO:<b@mail.test", "A <a@mail.test>"} {
		b.refusal(chat.Outgoing{Address: chat.Address{Chat: to}, Text: "x"}, chat.Refused, "not one mail address")
	}
}

func TestSettings(t *testing.T) {
	for _, c := range [][3]string{
		{"EMAIL_IMAP_HOST", "imap.gmail.com", ""}, {"EMAIL_IMAP_HOST", "imap.mail.test", "EMAIL_AUTHSERV_ID"},
		{"EMAIL_ADDRESS", "bot", "EMAIL_ADDRESS"}, {"EMAIL_SMTP_SECURITY", "none", "never sent in the clear"},
		{"EMAIL_IMAP_PORT", "99999", "EMAIL_IMAP_PORT"}, {"EMAIL_POLL_INTERVAL", "0", "EMAIL_POLL_INTERVAL"},
	} {
		settings := map[string]string{"EMAIL_ADDRESS": "bot@mail.test", "EMAIL_IMAP_HOST": "imap.gmail.com", "EMAIL_SMTP_HOST": "mail.test", c[0]: c[1]}
		_, err := open(func(name string) string { return settings[name] })
		if (err == nil) != (c[2] == "") || !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%s=%s: %v", c[0], c[1], err)
		}
	}
}
