package main

import (
	"bytes"
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/chattest"
)

// alter changes the gateway's file as time would.
func (s *station) alter(statement string) {
	s.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.home, "gateway.db")+"?_pragma=busy_timeout(30000)")
	s.must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	s.must(err)
}

func TestGatewayKnowsAnOldAnswerUntilItIsErased(t *testing.T) {
	t.Parallel()
	s, _ := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()
	old := v.asks("say: The zeppelin leaves at nine.", "^The zeppelin")
	s.alter(`UPDATE outbox SET letter = json_remove(letter, '$.text')`)
	v.send(chattest.Said{Text: "are you sure?", ReplyTo: old.ID})
	v.sees("saw are you sure.*reply to what you posted.*zeppelin leaves at nine")

	s.ok("sessions", "delete", "--yes", decode[[]struct{ ID string }](t, s.ok("sessions", "list", "--json"))[0].ID)
	v.send(chattest.Said{Text: "and now?", ReplyTo: old.ID})
	if v.sees("saw and now"); bytes.Contains(s.asked().Body, []byte("zeppelin")) {
		t.Errorf("the model still reads what was erased: %+v", s.asked().Messages)
	}
}

func TestGatewayRunsNoMessageOfLongAgo(t *testing.T) {
	t.Parallel()
	s, _ := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()
	v.asks("hang: so far so good, and then some more words follow here", "^so far so good")
	v.says("/queue run: touch made")
	v.asks("/status", "1 message waiting")
	s.kill()
	s.alter(`UPDATE inbox SET received = received - 25 * 3600 * 1000`)
	s.start()
	v.sees("over a day.*touch made")
	if v.asks("still there?", "saw still there"); v.holds("made") {
		t.Error("it was run all the same")
	}
}

func TestGatewayTakesAnAlbumInOneTurn(t *testing.T) {
	t.Parallel()
	s, server := newTelegramStation(t)
	v := s.owner("telegram", chattest.Private)
	s.start()
	v.asks("run: until test -e go; do sleep 0.05; done", "→ terminal until test")
	v.send(chattest.Said{Text: "compare these", File: &chat.File{Name: "one.csv", Data: []byte("1")}})
	v.send(chattest.Said{File: &chat.File{Name: "two.csv", Data: []byte("2")}})
	v.forwards(server, "the third")
	v.send(chattest.Said{Text: "another matter", File: &chat.File{Name: "four.csv", Data: []byte("4")}})
	v.asks("/status", "4 messages waiting")
	s.write(v.file("go"), "")
	v.sees("saw compare these.*the third")
	v.sees("saw another matter")
	var turns []string
	for _, message := range s.asked().Messages {
		if message.Role == "user" && strings.Contains(message.Text, ".csv") {
			turns = append(turns, message.Text)
		}
	}
	if len(turns) != 2 || !strings.Contains(turns[0], "one.csv") || !strings.Contains(turns[0], "two.csv") {
		t.Errorf("the turns with files are %q", turns)
	}
}
