// Package email is the adapter for a mailbox: IMAP in and SMTP out, always under TLS.
package email

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
	"github.com/assay-agent/assay/internal/gateway/chat/socket"
)

const (
	maxTextBytes = 100_000  // of a letter's text, either way
	maxMailBytes = 30 << 20 // the largest file in base64, and a letter
	mailTimeout  = 3 * time.Minute
)

// Platform describes email.
func Platform() chat.Platform {
	return chat.Platform{
		Name:  "email",
		Title: "Email",
		Guide: "Give the bot a mailbox of its own, with IMAP and SMTP. Gmail and most other hosts need an app password.",
		Settings: []chat.Setting{
			{Name: "EMAIL_ADDRESS", Help: "the bot's address", Required: true},
			{Name: "EMAIL_PASSWORD", Help: "the mailbox's password, or an app password", Required: true, Secret: true},
			{Name: "EMAIL_IMAP_HOST", Help: "the IMAP server, such as imap.gmail.com", Required: true},
			{Name: "EMAIL_SMTP_HOST", Help: "the SMTP server, such as smtp.gmail.com", Required: true},
			{Name: "EMAIL_AUTHSERV_ID", Help: "the name that starts the top Authentication-Results header of mail in this mailbox; Gmail needs none"},
			{Name: "EMAIL_USERNAME", Help: "the login, if that is not the address", Advanced: true},
			{Name: "EMAIL_IMAP_PORT", Help: "993 if empty", Advanced: true},
			{Name: "EMAIL_SMTP_PORT", Help: "587 if empty", Advanced: true},
			{Name: "EMAIL_IMAP_SECURITY", Help: "tls or starttls, if the port is not a usual one", Advanced: true},
			{Name: "EMAIL_SMTP_SECURITY", Help: "tls or starttls, if the port is not a usual one", Advanced: true},
			{Name: "EMAIL_CA_FILE", Help: "a PEM file with the certificate that signed the servers'", Advanced: true},
			{Name: "EMAIL_POLL_INTERVAL", Help: "seconds between looks at a server that has no IDLE; 15 if empty", Advanced: true},
			{Name: "EMAIL_TRUST_FROM_HEADER", Help: "true skips DMARC, so that whoever forges your address has your rights", Advanced: true},
		},
		Open: open,
	}
}

type adapter struct {
	gate
	user, password string
	imap, smtp     server
	poll           time.Duration
}

type server struct {
	socket.Server
	startTLS bool
}

func open(get func(string) string) (chat.Adapter, error) {
	address, err := mail.ParseAddress(get("EMAIL_ADDRESS"))
	if err != nil {
		return nil, errors.New("EMAIL_ADDRESS must be one address, such as assay@example.org")
	}
	seconds, err := strconv.ParseUint(cmp.Or(get("EMAIL_POLL_INTERVAL"), "15"), 10, 16)
	if err != nil || seconds == 0 {
		return nil, errors.New("EMAIL_POLL_INTERVAL must be a number of seconds, from 1 to 65535")
	}
	a := &adapter{
		gate: gate{address: socket.Fold(address.Address), authserv: socket.Fold(get("EMAIL_AUTHSERV_ID"))},
		user: cmp.Or(get("EMAIL_USERNAME"), address.Address), password: get("EMAIL_PASSWORD"), poll: time.Duration(seconds) * time.Second,
	}
	var problems [3]error
	a.imap, problems[0] = readServer(get, "EMAIL_IMAP", "993")
	a.smtp, problems[1] = readServer(get, "EMAIL_SMTP", "587")
	a.trustFrom, problems[2] = socket.Flag(get, "EMAIL_TRUST_FROM_HEADER", false)
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, err
	}
	if a.authserv == "" && socket.Fold(a.imap.Host) == "imap.gmail.com" {
		a.authserv = "mx.google.com"
	}
	// With no name to look for, a server that adds no header would leave a forger's on top.
	if a.authserv == "" && !a.trustFrom {
		return nil, errors.New("set EMAIL_AUTHSERV_ID, without which a forged sender cannot be told from a real one: " +
			"send a mail to the bot, and copy the name that starts its top Authentication-Results header")
	}
	return a, nil
}

func readServer(get func(string) string, prefix, defaultPort string) (s server, err error) {
	s.Server, err = socket.Variables{Host: prefix + "_HOST", Port: prefix + "_PORT", CAFile: "EMAIL_CA_FILE"}.Read(get, defaultPort)
	switch socket.Fold(get(prefix + "_SECURITY")) {
	case "":
		s.startTLS = slices.Contains([]string{"25", "143", "587", "1025", "1143", "2525"}, s.Port)
	case "starttls":
		s.startTLS = true
	case "tls":
	default:
		err = fmt.Errorf("%s_SECURITY must be tls or starttls; the password is never sent in the clear", prefix)
	}
	return s, err
}

func (a *adapter) Traits() chat.Traits {
	return chat.Traits{Fits: func(markdown string) bool { return len(markdown) <= maxTextBytes }, Files: true, Letters: true}
}

// scrub makes a server's words fit for an error.
func (a *adapter) scrub(err error) error {
	return (&rest.Client{Secrets: []string{a.password}}).Scrub(err)
}

func loginRefused(protocol string, err error) error {
	return chat.Errorf(chat.Denied, "the %s server refused the login: %w; check EMAIL_PASSWORD, which may have to be an app password", protocol, err)
}
