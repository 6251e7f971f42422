package mattermost

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	pageSize     = 100
	maxPages     = 10 // of one channel
	maxListBytes = 16 << 20
	maxRecent    = 32
	disorder     = 5000 // in milliseconds: how much later than a newer post an older one may be announced
)

// cursor says which posts have been handled: all up to a time on the server's clock, and a few after it.
type cursor struct {
	Through int64  `json:"through"`
	Recent  []mark `json:"recent,omitempty"` // oldest first
}

type mark struct {
	ID      string `json:"id"`
	Created int64  `json:"at"`
}

func (c *cursor) covers(p post) bool {
	return p.Created <= c.Through || slices.Contains(c.Recent, mark{p.ID, p.Created})
}

func (c *cursor) note(p post) {
	if !c.covers(p) {
		c.Recent = append(c.Recent, mark{p.ID, p.Created})
	}
}

// save forgets the ids of all but the newest posts, so it is called only when nothing older is still to come.
func (c *cursor) save(inbox chat.Inbox) error {
	slices.SortFunc(c.Recent, func(a, b mark) int { return cmp.Compare(a.Created, b.Created) })
	for len(c.Recent) > maxRecent || len(c.Recent) > 0 && c.Recent[0].Created < c.Recent[len(c.Recent)-1].Created-disorder {
		c.Through, c.Recent = max(c.Through, c.Recent[0].Created), c.Recent[1:]
	}
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return inbox.SetCursor(string(data))
}

type channel struct {
	ID, Type string
	LastPost int64 `json:"last_post_at"`
}

// catchUp stores what was written since the cursor. With no cursor, it starts one and skips all history.
func (l *listener) catchUp(ctx context.Context) error {
	var channels []channel
	if err := l.api.Do(ctx, rest.Request{Path: "/users/me/channels", Limit: maxListBytes}, &channels); err != nil && !gone(err) {
		return err
	}
	var latest int64
	for _, c := range channels {
		latest = max(latest, c.LastPost)
	}
	if json.Unmarshal([]byte(l.inbox.Cursor()), &l.cursor) != nil {
		l.cursor = cursor{Through: cmp.Or(latest, time.Now().UnixMilli())}
	}
	for _, c := range channels {
		if c.LastPost <= l.cursor.Through {
			continue
		}
		missed, err := l.missed(ctx, c.ID)
		if err != nil && !gone(err) {
			return err
		}
		for _, p := range missed {
			if err := l.store(ctx, p, c.Type, ""); err != nil {
				return err
			}
			// A newer post must not move the cursor past those of other channels that wait in the socket.
			if p.Created <= latest {
				l.cursor.note(p)
			}
		}
		l.watch.Heard()
	}
	return l.cursor.save(l.inbox)
}

// gone is true of a channel that the bot may no longer read, and of the list of a bot that has none.
func gone(err error) bool {
	fault, _ := chat.FaultOf(err)
	return fault == chat.Refused
}

// missed returns a channel's posts that the cursor does not cover, oldest first.
// It pages, since the API's "since" gives an arbitrary thousand of them.
func (l *listener) missed(ctx context.Context, channel string) ([]post, error) {
	var missed []post
	for page, more := 0, true; more && page < maxPages; page++ {
		var list struct {
			Order []string // newest first
			Posts map[string]post
		}
		path := fmt.Sprintf("/channels/%s/posts?page=%d&per_page=%d", url.PathEscape(channel), page, pageSize)
		if err := l.api.Do(ctx, rest.Request{Path: path, Limit: maxListBytes}, &list); err != nil {
			return nil, err
		}
		more = len(list.Order) == pageSize
		for _, id := range list.Order {
			p := list.Posts[id]
			more = more && p.Created > l.cursor.Through
			if !l.cursor.covers(p) {
				missed = append(missed, p)
			}
		}
	}
	slices.Reverse(missed)
	slices.SortStableFunc(missed, func(a, b post) int { return cmp.Compare(a.Created, b.Created) })
	return missed, nil
}
