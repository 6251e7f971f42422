package matrix

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/assay-agent/assay/internal/gateway/chat"
)

const (
	pollTime     = 50 * time.Second // under the minute after which proxies give up
	maxSyncBytes = 32 << 20         // a sync holds events from every room
	pageEvents   = 10               // so many of the largest size fit chat.MaxEventBytes

	nothing      = `{"not_types":["*"]}`
	wantedEvents = `"types":["m.room.message","m.room.encrypted","m.room.encryption","m.room.member","m.room.join_rules","m.room.history_visibility"]`
)

// batch is the part of a sync that matters. The library's type would
// fail whole, and for ever, on one odd field in a stranger's event.
type batch struct {
	Next  string `json:"next_batch"`
	Rooms struct {
		Join map[id.RoomID]struct {
			Timeline struct {
				Events  []roomEvent `json:"events"`
				Limited bool        `json:"limited"`
			} `json:"timeline"`
		} `json:"join"`
		Invite map[id.RoomID]struct{} `json:"invite"`
		Leave  map[id.RoomID]struct{} `json:"leave"`
	} `json:"rooms"`
}

type roomEvent struct {
	ID       string          `json:"event_id"`
	Type     string          `json:"type"`
	Sender   id.UserID       `json:"sender"`
	StateKey *string         `json:"state_key"`
	Content  json.RawMessage `json:"content"`
}

// listener is the state of one Listen.
type listener struct {
	*adapter
	inbox  chat.Inbox
	self   id.UserID
	rooms  map[id.RoomID]*room
	warned map[id.RoomID]time.Time
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	l := &listener{adapter: a, inbox: inbox, rooms: map[id.RoomID]*room{}, warned: map[id.RoomID]time.Time{}}
	if err := a.call(ctx, callTimeout, func(_ context.Context, client *mautrix.Client) error {
		l.self = client.UserID
		return nil
	}); err != nil {
		return err
	}
	owner := l.self.String() + " "
	since, ours := strings.CutPrefix(inbox.Cursor(), owner)
	if !ours {
		since = ""
	}
	for wait := time.Duration(0); ; wait = pollTime {
		news, err := l.sync(ctx, since, wait)
		if err != nil {
			return err
		}
		inbox.Heard()
		if err := l.handle(ctx, since, news); err != nil {
			return err
		}
		// The token moves with other people's traffic too, which is not worth a write.
		if since == "" || len(news.Rooms.Join)+len(news.Rooms.Invite) > 0 {
			if err := inbox.SetCursor(owner + news.Next); err != nil {
				return err
			}
		}
		since = news.Next
	}
}

func (l *listener) sync(ctx context.Context, since string, wait time.Duration) (news batch, err error) {
	query := map[string]string{"timeout": strconv.FormatInt(wait.Milliseconds(), 10), "set_presence": "offline"}
	limits := []int{1}
	if since != "" {
		query["since"], limits = since, []int{pageEvents, 1} // what a short timeline leaves out is read in pages
	}
	for _, limit := range limits {
		query["filter"] = fmt.Sprintf(`{"presence":%[1]s,"account_data":%[1]s,"room":{"ephemeral":%[1]s,"account_data":%[1]s,`+
			`"state":{"lazy_load_members":true,"not_types":["*"]},"timeline":{"limit":%d,%s}}}`, nothing, limit, wantedEvents)
		if err = l.get(ctx, wait+callTimeout, maxSyncBytes, query, &news, "sync"); !errors.Is(err, errTooLarge) {
			break
		}
	}
	if err == nil && news.Next == "" {
		err = errors.New("the server's sync has no next_batch; check MATRIX_HOMESERVER")
	}
	return news, err
}

var errTooLarge = errors.New("the server's answer is over the limit")

func (l *listener) get(ctx context.Context, timeout time.Duration, limit int64, query map[string]string, answer any, path ...any) error {
	tooLarge := false
	err := l.call(ctx, timeout, func(ctx context.Context, client *mautrix.Client) error {
		_, err := client.MakeFullRequest(ctx, mautrix.FullRequest{
			Method: http.MethodGet, URL: client.BuildURLWithQuery(append(mautrix.ClientURLPath{"v3"}, path...), query),
			ResponseJSON: answer, ResponseSizeLimit: limit,
		})
		tooLarge = errors.Is(err, mautrix.ErrResponseTooLong) || errors.Is(err, mautrix.ErrBodyReadReachedLimit)
		return err
	})
	if tooLarge {
		return fmt.Errorf("%w of %d bytes", errTooLarge, limit)
	}
	return err
}

func (l *listener) handle(ctx context.Context, since string, news batch) error {
	for roomID := range news.Rooms.Leave {
		delete(l.rooms, roomID)
		delete(l.warned, roomID)
	}
	for roomID, joined := range news.Rooms.Join {
		var err error
		switch timeline := joined.Timeline; {
		case since == "": // history
		case timeline.Limited || slices.ContainsFunc(timeline.Events, l.aboutSelf):
			// The timeline has a gap; or the bot has just joined, and it reaches back before the last sync.
			err = l.catchUp(ctx, roomID, since, news.Next)
		default:
			err = l.deliver(ctx, roomID, timeline.Events)
		}
		if err != nil {
			return err
		}
	}
	for roomID := range news.Rooms.Invite {
		if err := l.accept(ctx, roomID, since, news.Next); err != nil {
			return err
		}
	}
	return nil
}

func (l *listener) aboutSelf(e roomEvent) bool {
	return e.Type == event.StateMember.Type && e.StateKey != nil && *e.StateKey == l.self.String()
}

// catchUp delivers what happened in a room between two syncs.
func (l *listener) catchUp(ctx context.Context, roomID id.RoomID, from, to string) error {
	l.forget(roomID)
	for from != "" {
		var page struct {
			Chunk []roomEvent `json:"chunk"`
			End   string      `json:"end"`
		}
		query := map[string]string{"dir": "f", "from": from, "to": to, "limit": strconv.Itoa(pageEvents), "filter": "{" + wantedEvents + "}"}
		if err := l.get(ctx, callTimeout, maxSyncBytes, query, &page, "rooms", roomID, "messages"); err != nil {
			return unlessRefused(err)
		}
		if err := l.deliver(ctx, roomID, page.Chunk); err != nil || page.End == from {
			return err
		}
		from = page.End
	}
	return nil
}

// unlessRefused lets the other rooms go on when the bot has been put out of one.
func unlessRefused(err error) error {
	if fault, _ := chat.FaultOf(err); fault == chat.Refused {
		return nil
	}
	return err
}

// accept joins any room, since a stranger needs one to ask for a pairing code, and reads what was said before it could.
func (l *listener) accept(ctx context.Context, roomID id.RoomID, since, until string) error {
	err := l.call(ctx, callTimeout, func(ctx context.Context, client *mautrix.Client) error {
		_, err := client.JoinRoomByID(ctx, roomID)
		return err
	})
	if err == nil {
		return l.catchUp(ctx, roomID, since, until)
	}
	if fault, _ := chat.FaultOf(err); fault == chat.Limited || fault == chat.Denied {
		return err
	}
	// A room on a broken server must not hold up the rest. Its sender sees the refusal, and can invite again.
	return unlessRefused(l.call(ctx, callTimeout, func(ctx context.Context, client *mautrix.Client) error {
		_, err := client.LeaveRoom(ctx, roomID)
		return err
	}))
}

func (l *listener) deliver(ctx context.Context, roomID id.RoomID, events []roomEvent) error {
	// An answer is read by those who are in the room now, so later changes count too.
	if slices.ContainsFunc(events, func(e roomEvent) bool { return e.StateKey != nil }) {
		l.forget(roomID)
	}
	for _, e := range events {
		if e.Sender == l.self {
			continue
		}
		if e.Type == event.EventEncrypted.Type || e.Type == event.StateEncryption.Type {
			l.warnOfEncryption(ctx, roomID)
		}
		message, ok := e.incoming(l.self)
		if !ok {
			continue
		}
		place, err := l.room(ctx, roomID)
		if err != nil {
			return unlessRefused(err)
		}
		message.Address.Chat, message.Address.Group = roomID.String(), !place.privateTo(e.Sender)
		message.Sender.Name, message.Mentioned = place.members[e.Sender], message.Mentioned && message.Address.Group
		if err := l.inbox.Receive(ctx, message); err != nil {
			return err
		}
	}
	return nil
}
