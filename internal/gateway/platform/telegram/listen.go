package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

const (
	pollSeconds  = 50
	pollDeadline = (pollSeconds + 15) * time.Second
	pollBatch    = 100
	pressTimeout = 3 * time.Second

	// ownWebhook is the cursor while the bot's webhook is one that this gateway set.
	ownWebhook = "webhook"
)

func wanted() []string { return []string{"message", "callback_query"} }

type poll struct {
	Offset  int64    `json:"offset,omitempty"`
	Limit   int      `json:"limit"`
	Timeout int      `json:"timeout"`
	Wanted  []string `json:"allowed_updates"`
}

func (a *adapter) login(ctx context.Context, inbox chat.Inbox) (*models.User, error) {
	var me models.User
	err := a.call(ctx, "getMe", nil, &me)
	if says(err, "HTTP 404") {
		return nil, chat.Errorf(chat.Denied, "there is no such bot; check %s", tokenVariable)
	}
	if err == nil {
		inbox.Heard()
	}
	return &me, err
}

func (a *adapter) Listen(ctx context.Context, inbox chat.Inbox) error {
	me, err := a.login(ctx, inbox)
	if err != nil {
		return err
	}
	if inbox.Cursor() == ownWebhook {
		if err := a.call(ctx, "deleteWebhook", nil, nil); err != nil {
			return err
		}
		if err := inbox.SetCursor(""); err != nil {
			return err
		}
	}
	next := poll{Limit: pollBatch, Timeout: pollSeconds, Wanted: wanted()}
	for {
		var updates []json.RawMessage
		err := a.do(ctx, rest.Request{Path: "getUpdates", JSON: next, Timeout: pollDeadline}, &updates)
		switch {
		case errors.Is(err, rest.ErrTooLarge) && next.Limit > 1:
			next.Limit /= 10
			continue
		case says(err, "webhook is active"):
			return chat.Errorf(chat.Denied, "another program takes this bot's messages by webhook; set %s to take them over, or put another bot's token in %s", hookVariable, tokenVariable)
		case says(err, "HTTP 409"):
			return errors.New("another program is taking this bot's messages; stop it, or put another bot's token in " + tokenVariable)
		case err != nil:
			return err
		}
		inbox.Heard()
		// An offset is sent once, to confirm what has been stored. Kept, it could
		// lie above the random ids that follow an idle week, and confirm them unread.
		next.Offset, next.Limit = 0, pollBatch
		for _, update := range updates {
			id, err := a.take(ctx, inbox, me, update)
			if err != nil {
				return err
			}
			next.Offset = id + 1
		}
	}
}

// take stores one update, and returns its id.
func (a *adapter) take(ctx context.Context, inbox chat.Inbox, me *models.User, raw []byte) (int64, error) {
	var update struct {
		ID      int64           `json:"update_id"`
		Message json.RawMessage `json:"message"`
		Press   json.RawMessage `json:"callback_query"`
	}
	if err := json.Unmarshal(raw, &update); err != nil {
		return 0, chat.Errorf(chat.Refused, "an update is not what the Bot API sends")
	}
	var message models.Message
	var press models.CallbackQuery
	var event chat.Incoming
	var ok bool
	// A part in a shape that the library does not know must not hold up the queue, so what could be read is used.
	if update.Press != nil {
		_ = json.Unmarshal(update.Press, &press)
		event, ok = pressed(&press)
	} else {
		_ = json.Unmarshal(update.Message, &message)
		event, ok = written(&message, me)
	}
	if ok {
		if err := inbox.Receive(ctx, event); err != nil {
			return 0, err
		}
	}
	if press.ID != "" { // this only stops the button's spinner, and fails for an old press
		_ = a.do(ctx, rest.Request{Path: "answerCallbackQuery", JSON: bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID}, Timeout: pressTimeout}, nil)
	}
	return update.ID, nil
}

// hooked is the adapter when Telegram calls it.
type hooked struct {
	*adapter
	address, secret string
	door            rest.Door
	me              atomic.Pointer[models.User]
}

// Listen leaves the webhook set when it ends: Telegram's next call is what wakes a sleeping host.
func (h *hooked) Listen(ctx context.Context, inbox chat.Inbox) error {
	me, err := h.login(ctx, inbox)
	if err != nil {
		return err
	}
	h.me.Store(me)
	if err := inbox.SetCursor(ownWebhook); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var held sync.WaitGroup
	defer held.Wait()
	defer cancel()
	held.Go(func() { _ = h.door.Hold(ctx, inbox) })

	// One connection keeps the updates in order.
	err = h.call(ctx, "setWebhook", bot.SetWebhookParams{URL: h.address, SecretToken: h.secret, MaxConnections: 1, AllowedUpdates: wanted()}, nil)
	if fault, _ := chat.FaultOf(err); fault == chat.Refused && !says(err, "resolve host") {
		return chat.Errorf(chat.Denied, "%w; check %s", err, hookVariable)
	} else if err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}

func (h *hooked) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !rest.SameSecret(r.Header.Get("X-Telegram-Bot-Api-Secret-Token"), h.secret) {
		http.Error(w, "only Telegram may post here, with the secret token", http.StatusUnauthorized)
		return
	}
	inbox, ok := h.door.Inbox(w)
	if !ok {
		return
	}
	body, ok := rest.ReadBody(w, r)
	if !ok {
		return
	}
	if !json.Valid(body) {
		http.Error(w, "the body is not JSON", http.StatusBadRequest)
		return
	}
	inbox.Heard()
	if _, err := h.take(r.Context(), inbox, h.me.Load(), body); err != nil {
		rest.Refuse(w, err)
	}
}
