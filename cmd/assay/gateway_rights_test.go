package main

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
	"github.com/assay-agent/assay/internal/gateway/platform/telegram/telegramtest"
)

func (v *visitor) forwards(server *telegramtest.Server, words string) {
	v.Helper()
	_, err := server.SayWith(v.Room, chattest.Said{Text: words}, telegramtest.Object{"forward_origin": telegramtest.Object{"type": "hidden_user", "sender_user_name": "Eve"}})
	v.must(err)
}

func TestGatewayTakesNoYesThatWasMeantForSomethingElse(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	server.SetPace(false)
	v, member := s.owner("telegram", chattest.Private), s.owner("telegram", chattest.Group)
	s.start()

	earlier := v.asks("say: Shall I make tea?", "make tea")
	v.asks("run: mkdir -p sub/data && touch sub/data/keep && cd sub\nrun: rm -rf data", "rm -rf data.*needs approval.*would run in .*/sub")
	v.send(chattest.Said{Text: "yes", ReplyTo: earlier.ID})
	v.sees("still waits for a yes")
	v.send(chattest.Said{Text: "/approve", ReplyTo: earlier.ID})
	v.sees("Nothing is waiting")
	if v.asks("/status", "waiting for your answer"); !v.holds("sub/data/keep") {
		t.Fatal("a reply to another message approved the call")
	}

	member.send(chattest.Said{Text: "run: mkdir data && touch data/keep\nrun: rm -rf data", Mention: true})
	prompt := member.sees("needs approval")
	member.says("yes")
	member.asks("/status", "waiting for your answer")
	member.send(chattest.Said{Text: "yes", ReplyTo: prompt.ID})
	if member.sees("^saw"); member.holds("data") {
		t.Errorf("a yes in reply to the question did not count:\n%s", member.transcript())
	}
}

func TestGatewayNeverTakesAFriendForTheOwner(t *testing.T) {
	t.Parallel()
	s, _ := newTelegramStation(t)
	friend := s.visitor(chattest.Private)
	s.variables["TELEGRAM_ALLOWED_USERS"] = friend.User
	if warnings := s.status().Platforms[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], friend.User+" has your shell") {
		t.Errorf("with no other owner, the warnings are %q", warnings)
	}
	owner := s.owner("telegram", chattest.Private)
	s.start()
	friend.asks("/status", "You are a guest")
	owner.asks("/sethome", "now comes to this chat")

	s.ok("pairing", "revoke", "telegram", owner.User)
	friend.asks("/status", "You are a guest")
	if out := capture(s.command("send", "for the owner")); out.code != 1 || !strings.Contains(out.stderr, "no platform has a home chat") {
		t.Errorf("after the owner was revoked: %+v", out)
	}

	for _, next := range []*visitor{friend, owner} {
		s.kill()
		s.variables["TELEGRAM_OWNERS"] = next.User
		s.start()
		if out := capture(s.command("send", "for the owner")); out.code != 1 {
			t.Errorf("a former owner got a delivery: %+v", out)
		}
		next.asks("/status", "You are my owner")
	}
}

func TestGatewayKeepsAForwardOutOfTheVault(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v, key := s.owner("telegram", chattest.Private), "ghp_"+strings.Repeat("zY7xW4vU1", 4)
	s.start()
	v.forwards(server, "GITHUB_TOKEN="+key)
	v.sees("^saw.*Forwarded from Eve")
	if stored := s.ok("secrets", "list"); strings.Contains(stored, "GITHUB") || bytes.Contains(s.asked().Body, []byte(key)) {
		t.Errorf("the key reached the model, or the vault:\n%s", stored)
	}
}

// A Matrix room keeps its id when a third person comes in.
func TestGatewayLeavesWhatIsPrivateWhenAChatBecomesAGroup(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.write(filepath.Join(s.home, "memories", "USER.md"), "The owner's cat is called Quillon.")
	s.start()
	if v.asks("the zeppelin leaves at nine", "^saw"); !bytes.Contains(s.asked().Body, []byte("Quillon")) {
		t.Fatal("in private, the model lacks the owner's memory")
	}
	_, err := server.SayWith(v.Room, chattest.Said{Text: "hello all", Mention: true}, telegramtest.Object{"chat": telegramtest.Object{"id": json.Number(v.Address.Chat), "type": "group"}})
	s.must(err)
	if v.sees("saw hello all"); regexp.MustCompile("Quillon|zeppelin").Match(s.asked().Body) {
		t.Errorf("before others, the model reads: %+v", s.asked().Messages)
	}
	if out := capture(s.command("send", "for the owner")); out.code != 1 {
		t.Errorf("the group is still the private home: %+v", out)
	}
}
