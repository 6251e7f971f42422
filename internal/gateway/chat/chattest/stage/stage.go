// Package stage is what fake platforms have in common: a server, the rooms, and what their users see.
package stage

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// Stage gives the rig that embeds it all the methods that do not depend on a platform's protocol.
type Stage struct {
	*chattest.Link
	URL    string
	Secret string

	Files Table[*chat.File] // by the platform's id
	Chats Table[chattest.Kind]

	lacks   map[chattest.Ability]string
	serial  atomic.Int64
	limited atomic.Bool
	typing  Table[bool]

	mu    sync.Mutex
	shown map[string][]shown // by chat
	keys  map[string]string
}

type shown struct {
	chattest.Shown
	thread string
}

// New serves a handler until the test ends. Lacks gives the reason for each ability that the platform has not.
func New(t testing.TB, handler http.Handler, lacks map[chattest.Ability]string) *Stage {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	link := chattest.NewLink(t, server.Listener.Addr().String())
	return &Stage{Link: link, URL: "http://" + link.Addr(), Secret: rand.Text(), lacks: lacks, shown: map[string][]shown{}, keys: map[string]string{}}
}

// Cannot implements [chattest.Rig].
func (s *Stage) Cannot(ability chattest.Ability) string { return s.lacks[ability] }

// Serial returns a number greater than any before it.
func (s *Stage) Serial() int64 { return s.serial.Add(1) }

// Show adds a message of the bot's and returns its id, or that of an earlier one with the same key.
func (s *Stage) Show(at chat.Address, key string, message chattest.Shown) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id := s.keys[key]; id != "" && key != "" {
		return id
	}
	s.keys[key] = message.ID
	s.shown[at.Chat] = append(s.shown[at.Chat], shown{message, at.Thread})
	return message.ID
}

// Revise gives a message new text and buttons, and reports whether there is one of that id.
func (s *Stage) Revise(chatID string, message chattest.Shown) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.shown[chatID], func(old shown) bool { return old.ID == message.ID })
	if at >= 0 {
		old := &s.shown[chatID][at]
		old.Text, old.Buttons, old.Pinged, old.Edited = message.Text, message.Buttons, old.Pinged || message.Pinged, true
	}
	return at >= 0
}

// Seen implements [chattest.Rig].
func (s *Stage) Seen(room chattest.Room) (all []chattest.Shown, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range s.shown[room.Address.Chat] {
		if message.thread == room.Address.Thread {
			all = append(all, message.Shown)
		}
	}
	return all, nil
}

// Type notes that the bot types in a chat.
func (s *Stage) Type(chatID string) { s.typing.Put(chatID, true) }

// SawTyping implements [chattest.Watcher].
func (s *Stage) SawTyping(room chattest.Room) (bool, error) {
	_, typed := s.typing.Get(room.Address.Chat)
	return typed, nil
}

// Limit implements [chattest.Limiter], with a wait of one second.
func (s *Stage) Limit() (time.Duration, error) {
	s.limited.Store(true)
	return time.Second, nil
}

// TooFast reports, once for each call of Limit, that a message must be refused.
func (s *Stage) TooFast() bool { return s.limited.Swap(false) }

// Table is a map for concurrent use. The zero value is empty.
type Table[T any] struct{ values sync.Map }

// Put sets a value.
func (t *Table[T]) Put(key string, value T) { t.values.Store(key, value) }

// Get returns a value, if there is one.
func (t *Table[T]) Get(key string) (value T, ok bool) {
	found, _ := t.values.Load(key)
	value, ok = found.(T)
	return value, ok
}

// Object is JSON that a fake writes. Fakes share no types with adapters, so that a wrong name shows.
type Object = map[string]any

// JSON encodes a value that a fake has made.
func JSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// Reply answers with JSON.
func Reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(JSON(value))
}

// Body returns as much of a request's body as arrives.
func Body(r *http.Request) []byte {
	data, _ := io.ReadAll(r.Body)
	return data
}

// Upload returns the file in a field of a form, or nil.
func Upload(r *http.Request, field string) *chat.File {
	content, header, err := r.FormFile(field)
	if err != nil {
		return nil
	}
	defer content.Close()
	data, _ := io.ReadAll(content)
	return &chat.File{Name: header.Filename, Type: header.Header.Get("Content-Type"), Data: data}
}

// Download answers with the file that the path's {file} names.
func (s *Stage) Download(w http.ResponseWriter, r *http.Request) {
	file, ok := s.Files.Get(r.PathValue("file"))
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", file.Type)
	_, _ = w.Write(file.Data)
}
