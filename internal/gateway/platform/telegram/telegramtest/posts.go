package telegramtest

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

var pingPattern = regexp.MustCompile(`(?:^|[^\w/])@\w{4,}`)

type button struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// window holds the times of the latest posts.
type window []time.Time

// wait is how many seconds must pass until fewer than count posts lie within span.
func (w window) wait(count int, span time.Duration) int {
	if len(w) < count {
		return 0
	}
	return max(int((span-time.Since(w[len(w)-count])+time.Second-1)/time.Second), 0)
}

// SetPace switches the limits of pace, which start on: a post a second in a chat, 20 a minute in a group, 30 a second in all.
func (s *Server) SetPace(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unpaced = !on
}

// Limit refuses the next sendMessage as too fast.
func (s *Server) Limit() (time.Duration, error) {
	s.Refuse("sendMessage", *tooFast(2))
	return 2 * time.Second, nil
}

// LimitEvery refuses every nth post or edit as too fast, with a wait of a second. Zero refuses none.
func (s *Server) LimitEvery(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limitEvery = n
}

func (s *Server) pace(r *room) *Refusal {
	if s.posts++; s.limitEvery > 0 && s.posts%s.limitEvery == 0 {
		return tooFast(1)
	}
	if s.unpaced {
		return nil
	}
	wait := max(r.recent.wait(1, time.Second), s.recent.wait(30, time.Second))
	if r.id < 0 {
		wait = max(wait, r.recent.wait(20, time.Minute))
	}
	if wait > 0 {
		return tooFast(wait)
	}
	r.recent, s.recent = append(r.recent, time.Now()), append(s.recent, time.Now())
	return nil
}

func (s *Server) post(method string, p params) (any, *Refusal) {
	r, thread := s.chats[p.values["chat_id"]], p.values["message_thread_id"]
	switch {
	case r == nil:
		return nil, bad("chat not found")
	case r.blocked:
		return nil, &Refusal{Code: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
	case thread != "" && (!r.forum || thread != strconv.Itoa(topicID)):
		return nil, bad("message thread not found")
	case method == "sendChatAction":
		r.typing = p.values["action"] == "typing"
		return true, nil
	}
	shown, buttons, refusal := content(method, p)
	if refusal != nil {
		return nil, refusal
	}
	var reply struct {
		ID       int  `json:"message_id"`
		Optional bool `json:"allow_sending_without_reply"`
	}
	if err := p.decode("reply_parameters", &reply); err != nil {
		return nil, bad("can't parse reply parameters JSON object")
	}
	if earlier := r.find(strconv.Itoa(reply.ID)); earlier != nil {
		shown.ReplyTo = earlier.shown.ID
	} else if reply.ID != 0 && !reply.Optional {
		return nil, bad("message to be replied not found")
	}
	if refusal := s.pace(r); refusal != nil {
		return nil, refusal
	}
	m, source := r.find(p.values["message_id"]), p.values["text"]+p.values["reply_markup"]
	switch {
	case method != "editMessageText":
		m = r.add(me(), thread)
	case m == nil:
		return nil, bad("message to edit not found")
	case !m.byBot:
		return nil, bad("message can't be edited")
	case m.source == source:
		return nil, bad("message is not modified: specified new message content and reply markup are exactly the same as a current content and reply markup of the message")
	default:
		shown.Edited, shown.ReplyTo = true, m.shown.ReplyTo
	}
	shown.ID = m.shown.ID
	m.byBot, m.source, m.shown, m.buttons, m.object["text"] = true, source, shown, buttons, shown.Text
	return Object{"message_id": m.object["message_id"], "date": m.object["date"], "chat": m.object["chat"]}, nil
}

func content(method string, p params) (shown chattest.Shown, buttons []button, refusal *Refusal) {
	var markup struct {
		Rows [][]button `json:"inline_keyboard"`
	}
	if err := p.decode("reply_markup", &markup); err != nil {
		return shown, nil, bad("can't parse reply keyboard markup JSON object")
	}
	buttons = slices.Concat(markup.Rows...)
	for _, b := range buttons {
		if b.Data == "" || len(b.Data) > 64 {
			return shown, nil, bad("BUTTON_DATA_INVALID")
		}
		shown.Buttons = append(shown.Buttons, b.Text)
	}
	if method == "sendPhoto" || method == "sendDocument" {
		switch shown.File = p.file; {
		case p.file == nil || len(p.file.Data) == 0:
			refusal = bad("file must be non-empty")
		case len(p.file.Data) > 50<<20 || method == "sendPhoto" && len(p.file.Data) > 10<<20:
			refusal = bad("file is too big")
		case method == "sendPhoto":
			shown.File.Name = ""
		}
		return shown, buttons, refusal
	}
	shown.Text, shown.Pinged = p.values["text"], pingPattern.MatchString(p.values["text"])
	if p.values["parse_mode"] == "HTML" {
		var err error
		if shown.Text, shown.Pinged, err = readHTML(shown.Text); err != nil {
			return shown, nil, bad("can't parse entities: " + err.Error())
		}
	}
	switch shown.Text = strings.TrimSpace(shown.Text); {
	case shown.Text == "":
		refusal = bad("message text is empty")
	case units(shown.Text) > 4096:
		refusal = bad("message is too long")
	}
	return shown, buttons, refusal
}

// readHTML resolves Telegram's subset of HTML. Entities after the hundredth have no effect.
func readHTML(page string) (text string, pinged bool, err error) {
	// XML forbids most control characters, which Telegram shows as spaces.
	tokens := xml.NewDecoder(strings.NewReader(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, page)))
	var shown strings.Builder
	var open []string
	for entities := 0; ; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return shown.String(), pinged, nil
		} else if err != nil {
			return "", false, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			if !slices.Contains(strings.Fields("b strong i em u ins s strike del tg-spoiler a code pre blockquote"), name) {
				return "", false, fmt.Errorf("unsupported start tag %q", name)
			}
			pinged = pinged || name == "a" && strings.Contains(fmt.Sprint(token.Attr), "tg://user")
			if entities++; entities > 100 {
				name = ""
			}
			open = append(open, name)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			shown.Write(token)
			pinged = pinged || !slices.Contains(open, "code") && !slices.Contains(open, "pre") && pingPattern.Match(token)
		}
	}
}
