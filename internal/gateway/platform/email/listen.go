package email

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

const (
	idleTime       = 4 * time.Minute // a new IDLE shows that the server is still there
	maxHeaderBytes = 256 << 10
)

var errSilent = errors.New("the IMAP server has not answered for three minutes")

// cursor is the last mail that was dealt with.
type cursor struct {
	Address  string    `json:"address"`
	Validity uint32    `json:"validity"`
	UID      imap.UID  `json:"uid"`
	Arrived  time.Time `json:"arrived"` // for when the server numbers its mail anew
}

// listener is the state of one Listen.
type listener struct {
	*adapter
	box      *mailbox
	inbox    chat.Inbox
	at       cursor
	watchdog *time.Timer
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	ctx, end := context.WithCancelCause(ctx)
	l := &listener{adapter: a, inbox: inbox, watchdog: time.AfterFunc(mailTimeout, func() { end(errSilent) })}
	defer l.watchdog.Stop()
	end(l.run(ctx))
	return a.scrub(context.Cause(ctx))
}

func (l *listener) run(ctx context.Context) (err error) {
	if l.box, err = l.connect(ctx); err != nil {
		return err
	}
	for err = l.resume(); err == nil; {
		if err = l.collect(ctx); err == nil {
			err = l.wait()
		}
	}
	return err
}

func (l *listener) resume() error {
	known := json.Unmarshal([]byte(l.inbox.Cursor()), &l.at) == nil && l.at.Address == l.address
	if known && l.at.Validity == l.box.UIDValidity {
		return nil
	}
	if !known { // all that is there is old
		l.at = cursor{Address: l.address, Validity: l.box.UIDValidity, Arrived: time.Now()}
		if l.box.UIDNext > 0 {
			l.at.UID = l.box.UIDNext - 1
			return l.save()
		}
	}
	l.at.Validity, l.at.UID = l.box.UIDValidity, 0
	all, err := l.later()
	if err != nil {
		return err
	}
	for _, m := range all {
		if !m.InternalDate.Before(l.at.Arrived.Truncate(time.Second)) {
			break
		}
		l.at.UID = m.UID
	}
	return l.save()
}

func (l *listener) save() error {
	encoded, err := json.Marshal(l.at)
	if err != nil {
		return err
	}
	return l.inbox.SetCursor(string(encoded))
}

// later lists the mail after the cursor.
func (l *listener) later() ([]*imapclient.FetchMessageBuffer, error) {
	which := imap.UIDSet{{Start: l.at.UID + 1, Stop: math.MaxUint32}} // not N:*, which always holds the newest mail
	all, err := l.box.Fetch(which, &imap.FetchOptions{UID: true, RFC822Size: true, InternalDate: true}).Collect()
	slices.SortFunc(all, func(a, b *imapclient.FetchMessageBuffer) int { return cmp.Compare(a.UID, b.UID) })
	return all, err
}

func (l *listener) collect(ctx context.Context) error {
	news, err := l.later()
	if err != nil {
		return err
	}
	l.inbox.Heard()
	for _, m := range news {
		l.watchdog.Reset(mailTimeout)
		if err := l.deliver(ctx, m); err != nil {
			return err
		}
		if l.at.UID = m.UID; m.InternalDate.After(l.at.Arrived) {
			l.at.Arrived = m.InternalDate
		}
		if err := l.save(); err != nil {
			return err
		}
	}
	return nil
}

func (l *listener) deliver(ctx context.Context, m *imapclient.FetchMessageBuffer) error {
	var sender chat.Sender
	var admitted bool
	err := l.box.read(m.UID, imap.PartSpecifierHeader, maxHeaderBytes, func(root *message.Entity) {
		sender, admitted = l.admit(mail.Header{Header: root.Header})
	})
	if err != nil || !admitted {
		if sender.ID != "" {
			l.inbox.Skipped("a mail that says it is from " + sender.ID + ", because " + l.authserv + " gave it no aligned DMARC pass")
		}
		return err
	}
	limit := int64(maxMailBytes)
	if m.RFC822Size > limit {
		limit = chat.MaxEventBytes // the text comes first
	}
	var letter chat.Incoming
	err = l.box.read(m.UID, imap.PartSpecifierNone, limit, func(root *message.Entity) { letter = readLetter(root, sender, l.box.place(m.UID)) })
	if err != nil || letter.ID == "" {
		return err
	}
	if m.RFC822Size > limit {
		letter.Files = []chat.Attachment{{Name: "the mail's attachments", Size: m.RFC822Size}}
	}
	return l.inbox.Receive(ctx, letter)
}

// wait returns when there may be new mail.
func (l *listener) wait() error {
	pause, finish := l.poll, func() error { return l.box.Noop().Wait() }
	if l.box.Caps().Has(imap.CapIdle) {
		idle, err := l.box.Idle()
		if err != nil {
			return err
		}
		pause, finish = idleTime, func() error { return cmp.Or(idle.Close(), idle.Wait()) }
	}
	l.watchdog.Reset(pause + mailTimeout)
	select {
	case <-l.box.changed:
	case <-time.After(pause):
	case <-l.box.Closed():
		_ = finish() // only to stop the library's timer
		return errors.New("the connection to the IMAP server was lost")
	}
	l.watchdog.Reset(mailTimeout)
	return finish()
}
