package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/gateway"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// station is a machine whose gateway serves a rig, with a model that does as each message says.
type station struct {
	*machine
	rig       chattest.Rig
	variables map[string]string
	process   *exec.Cmd

	mu       sync.Mutex
	requests []*mockapi.Request
}

func newStation(t *testing.T, rig chattest.Rig, respond func(*mockapi.Request) mockapi.Reply) *station {
	s := &station{rig: rig, variables: maps.Clone(rig.Settings())}
	s.machine = newMachine(t, "chat", func(r *mockapi.Request) mockapi.Reply {
		if respond != nil {
			return respond(r)
		}
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		return obeyChat(r)
	})
	s.configure("memory.skill_generation", "false", "memory.user_modeling", "false", "skills.starter", "false", "gateway.listen", "127.0.0.1:0")
	t.Cleanup(func() {
		if s.process != nil {
			s.kill()
		}
		if t.Failed() {
			t.Logf("the gateway's log ends:\n%s", s.log()[max(len(s.log())-4000, 0):])
		}
	})
	return s
}

func newTelegramStation(t *testing.T) (*station, *telegramtest.Server) {
	server := telegramtest.New(t)
	return newStation(t, server, nil), server
}

func (s *station) configure(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		s.ok("config", "set", pair[0], pair[1])
	}
}

var chatOrder = regexp.MustCompile(`(?m)(?:^|\] )(run|call|say|hang): (.*)`)

// obeyChat takes the orders in the turn's messages, one at each step: "run: COMMAND", "call: TOOL ARGUMENTS",
// "say: TEXT" and "hang: TEXT". With none left it tells what it saw last.
func obeyChat(r *mockapi.Request) mockapi.Reply {
	var orders [][]string
	steps := 0
	for _, message := range r.Messages {
		if message.Role == "user" && !strings.HasPrefix(message.Text, "[added while") && !strings.HasPrefix(message.Text, "[assay]") {
			orders, steps = nil, 0
		}
		switch message.Role {
		case "user":
			orders = append(orders, chatOrder.FindAllStringSubmatch(message.Text, -1)...)
		case "tool":
			steps++
		}
	}
	if steps >= len(orders) {
		_, words, _ := strings.Cut("</context>"+last(r).Text[max(strings.LastIndex(last(r).Text, "</context>"), 0):], "</context>")
		return mockapi.Reply{Text: "saw " + strings.TrimSpace(strings.TrimPrefix(words, "</context>"))}
	}
	switch rest := orders[steps][2]; orders[steps][1] {
	case "run":
		return shell(rest)
	case "call":
		name, args, _ := strings.Cut(rest, " ")
		return mockapi.Reply{Calls: []mockapi.Call{{Name: name, Args: json.RawMessage(args)}}}
	default:
		return mockapi.Reply{Text: strings.ReplaceAll(rest, "¶", "\n"), Hang: orders[steps][1] == "hang"}
	}
}

// asked is the model's latest request.
func (s *station) asked() *mockapi.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1]
}

func (s *station) command(args ...string) *exec.Cmd {
	cmd := s.machine.command(args...)
	for name, value := range s.variables {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (s *station) log() string {
	data, _ := os.ReadFile(filepath.Join(s.user, "gateway.log"))
	return string(data)
}

func (s *station) start() {
	s.Helper()
	const greeting = "The gateway is running"
	started := strings.Count(s.log(), greeting)
	log, err := os.OpenFile(filepath.Join(s.user, "gateway.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	s.must(err)
	defer log.Close()
	s.process = s.command("gateway", "run")
	s.process.Stderr = log
	s.must(s.process.Start())
	s.until("the gateway runs", func() bool { return strings.Count(s.log(), greeting) > started })
}

func (s *station) kill() {
	_ = s.process.Process.Signal(syscall.SIGKILL)
	_ = s.process.Wait()
	s.process = nil
}

func (s *station) status() gateway.Status {
	return decode[gateway.Status](s.T, capture(s.command("gateway", "status", "--json")).stdout)
}

func (s *station) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *station) until(what string, holds func() bool) {
	s.Helper()
	chattest.Eventually(s.T, what, holds)
}

// visitor is a user in a room, who reads each of the bot's messages once.
type visitor struct {
	*station
	chattest.Room
	read int
}

func (s *station) visitor(kind chattest.Kind) *visitor {
	s.Helper()
	room, err := s.rig.NewRoom(kind)
	s.must(err)
	return &visitor{station: s, Room: room}
}

// owner is a visitor to whom the gateway will give a shell.
func (s *station) owner(platform string, kind chattest.Kind) *visitor {
	v := s.visitor(kind)
	s.ok("pairing", "add", "--owner", "--", platform, v.User)
	return v
}

func (v *visitor) send(said chattest.Said) string {
	v.Helper()
	id, err := v.rig.Say(v.Room, said)
	v.must(err)
	return id
}

func (v *visitor) says(words string) { v.Helper(); v.send(chattest.Said{Text: words}) }

func (v *visitor) screen() []chattest.Shown {
	v.Helper()
	shown, err := v.rig.Seen(v.Room)
	v.must(err)
	return shown
}

// sees waits for an unread message, or a file's name, that matches a pattern.
func (v *visitor) sees(pattern string) chattest.Shown {
	v.Helper()
	wanted := regexp.MustCompile("(?s)" + pattern)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for i, shown := range v.screen() {
			if i >= v.read && (wanted.MatchString(shown.Text) || shown.File != nil && wanted.MatchString(shown.File.Name)) {
				if v.read = i + 1; len(shown.Buttons) > 0 || strings.Contains(shown.Text, "needs approval") {
					v.awaitRecord()
				}
				return shown
			}
		}
	}
	v.Fatalf("no message matches %q after the first %d of:\n%s", pattern, v.read, v.transcript())
	return chattest.Shown{}
}

// awaitRecord gives the gateway the moment that it needs to note a question as sent. Until then it takes no yes, and only a test is that quick.
func (s *station) awaitRecord() {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if !slices.ContainsFunc(s.status().Platforms, func(p gateway.PlatformStatus) bool { return p.Waiting > 0 }) {
			return
		}
	}
}

func (v *visitor) asks(words, pattern string) chattest.Shown {
	v.Helper()
	v.says(words)
	return v.sees(pattern)
}

func (v *visitor) transcript() (all string) {
	for _, shown := range v.screen() {
		all += fmt.Sprintf("> %s %v\n", shown.Text, shown.Buttons)
	}
	return all
}

// file is the path of a file in the folder of the visitor's Telegram chat.
func (v *visitor) file(name string) string {
	folders, _ := filepath.Glob(filepath.Join(v.user, ".local/share/assay/chats/telegram-"+strings.TrimPrefix(v.Address.Chat, "-")+"*"))
	if len(folders) == 0 {
		return filepath.Join(v.user, "no folder", name)
	}
	return filepath.Join(folders[0], name)
}

func (v *visitor) holds(name string) bool {
	_, err := os.Stat(v.file(name))
	return err == nil
}
