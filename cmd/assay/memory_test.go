package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
	"github.com/assay-agent/assay/internal/memory/notes"
)

// obedient makes the call that follows "do: " in a message, and keeps the last first request of a turn.
type obedient struct {
	mu   sync.Mutex
	seen *mockapi.Request
}

func (o *obedient) respond(request *mockapi.Request) mockapi.Reply {
	o.mu.Lock()
	defer o.mu.Unlock()
	if last(request).Role == "user" {
		o.seen = request
		if _, order, ok := strings.Cut(last(request).Text, "do: "); ok {
			return parseReply(order)
		}
	}
	return mockapi.Reply{Text: "Fine."}
}

func (o *obedient) request() *mockapi.Request {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seen
}

func (m *machine) filesHolding(word string) (paths []string) {
	_ = filepath.WalkDir(m.home, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(bytes.ToLower(data), []byte(word)) {
			paths = append(paths, filepath.Base(path))
		}
		return nil
	})
	return paths
}

func TestPrefixStaysWithinItsBudgetAfter5000Facts(t *testing.T) {
	t.Parallel()
	const count, headings = 5_000, 200
	model := &obedient{}
	m := newMachine(t, "chat", model.respond)
	empty := decode[app.ContextReport](t, m.ok("context", "--json")).TotalBytes
	for _, target := range []string{"user", "memory"} {
		for batch := range count / 2 / 100 {
			var operations []string
			for i := range 100 {
				operations = append(operations, fmt.Sprintf(`{"action":"add","content":"Parcel %s%d waits at the depot."}`, target, batch*100+i))
			}
			m.run(fmt.Sprintf(`do: call memory {"target":%q,"operations":[%s]}`, target, strings.Join(operations, ",")))
		}
	}
	if all := decode[[]app.Memory](t, m.ok("memory", "list", "--json")); len(all) != count {
		t.Errorf("%d of %d writes are kept", len(all), count)
	}
	for window, budget := range map[string]int{"200000": notes.User.Budget + notes.Memory.Budget, "8192": 2048} {
		m.ok("config", "set", "model.context_window", window)
		grown := decode[app.ContextReport](t, m.ok("context", "--json")).TotalBytes - empty
		m.run("Where is parcel user77 waiting?")
		request := model.request()
		t.Logf("window %s: the prefix grew from %d bytes by %d, and the request has %d", window, empty, grown, len(request.Body))
		if grown > budget+headings || grown < budget*9/10 || strings.Count(request.System, "Parcel")*len("Parcel user2499 waits at the depot.") > budget {
			t.Errorf("window %s: the prefix grew by %d bytes, and its budget is %d", window, grown, budget)
		}
		if attached := last(request).Text; !strings.Contains(attached, "- Parcel user77 waits") || strings.Count(attached, "- Parcel") > 5 {
			t.Errorf("window %s: the message is:\n%s", window, attached)
		}
	}
}

func TestConcurrentProcessesDropNoNote(t *testing.T) {
	t.Parallel()
	const processes, each = 6, 15
	m := newMachine(t, "chat", (&obedient{}).respond)
	m.write(filepath.Join(m.home, "memories/MEMORY.md"), strings.Repeat("By hand, with no delimiter. ", 100)+"The end.")
	var group sync.WaitGroup
	for p := range processes {
		group.Go(func() {
			var calls []string
			for i := range each {
				calls = append(calls, fmt.Sprintf(`call memory {"action":"add","content":"Process %d has written its note number %d."}`, p, i))
			}
			if result := capture(m.command("run", "do: "+strings.Join(calls, " ;; "))); result.code != 0 {
				t.Errorf("exit %d: %s", result.code, result.stderr)
			}
		})
	}
	group.Wait()
	listed := m.ok("memory", "list", "--json")
	file, _ := os.ReadFile(filepath.Join(m.home, "memories/MEMORY.md"))
	if kept := strings.Count(listed, "has written"); kept != processes*each || !strings.Contains(listed, "The end.") || len(file) > notes.Memory.Budget {
		t.Errorf("%d of %d notes are kept, and the file has %d bytes", kept, processes*each, len(file))
	}
}

func TestForgetLeavesNothingOnDisk(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", (&obedient{}).respond)
	m.ok("memory", "add", "The shed is green.")
	// A chat that stays open keeps the WAL in being.
	chat := m.command()
	keyboard, _ := chat.StdinPipe()
	if err := chat.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { keyboard.Close(); _ = chat.Wait() }()
	m.eventually("the chat has opened the store", func() bool { _, err := os.Stat(filepath.Join(m.home, "assay.db-wal")); return err == nil })

	m.ok("memory", "add", "My default hideout is Zanzibar.")
	m.ok("memory", "add", "My default hideout is Quixotica.")
	m.write(filepath.Join(m.home, "memories/USER.md"), "Likes tea.\n§\nOwes \"money\" in Quixotica\nsince May.")
	m.run("Where is my default hideout?")
	if len(m.filesHolding("zanzibar")) == 0 {
		t.Fatal("the search of the files finds nothing")
	}
	forgotten := decode[app.Forgotten](t, m.ok("memory", "forget", "--json", "--all", "quixotica"))
	if left := slices.Concat(m.filesHolding("zanzibar"), m.filesHolding("quixot")); len(left) > 0 || len(forgotten.Erased) != 3 || len(forgotten.Conversations) > 0 {
		t.Errorf("%v hold the words after %+v", left, forgotten)
	}
	if listed := m.ok("memory", "list", "--all"); !strings.Contains(listed, "shed") || !strings.Contains(listed, "tea") {
		t.Errorf("what is left:\n%s", listed)
	}
	m.run("--continue", "Go on.")
}

func TestFactIndexIsDerived(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", (&obedient{}).respond)
	m.ok("memory", "add", "I live in Paris.")
	m.ok("memory", "add", "I live in Oslo.")
	before := m.ok("memory", "search", "--json", "live")
	for _, table := range []string{"fact_index", "fact_words", "fact_vectors"} {
		db, _ := sql.Open("sqlite", filepath.Join(m.home, "assay.db"))
		_, err := db.Exec("DROP TABLE " + table)
		db.Close()
		if after := m.ok("memory", "search", "--json", "live"); err != nil || after != before || strings.Contains(after, "Paris") {
			t.Errorf("without %s (%v):\n%s", table, err, after)
		}
	}
}

func TestKeysNeverEnterMemory(t *testing.T) {
	t.Parallel()
	key := "ghp_" + strings.Repeat("a1B2c3D4e", 4)
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		if bytes.Contains(request.Body, []byte(key)) {
			t.Error("the model was sent the key")
		}
		if resultsSinceUser(request) == 0 {
			return call("memory", map[string]string{"target": "user", "action": "add", "content": "Their login uses " + key})
		}
		return mockapi.Reply{Text: "Fine."}
	})
	if result := capture(m.command("memory", "add", "My token is "+key)); result.code != 2 || strings.Contains(result.stderr, key) {
		t.Errorf("exit %d: %s", result.code, result.stderr)
	}
	m.run("Remember that the deploy token is " + key)
	if left := m.filesHolding(strings.ToLower(key)); len(left) > 0 {
		t.Errorf("%v hold the key", left)
	}
	m.write(filepath.Join(m.home, "memories/MEMORY.md"), "The token is "+key)
	if m.run("hi"); strings.Contains(m.ok("memory", "list"), key) {
		t.Error("a key that was written by hand is listed")
	}
}

func TestDeletingAConversationErasesWhatWasDrawnFromIt(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", (&obedient{}).respond)
	m.ok("memory", "add", "I live in Paris.")
	told := m.run(`Remember that I live in Zanzibar. do: call memory {"target":"user","action":"add","content":"Keeps a quokka."}`)
	m.run("Where do I live?")
	if listed := m.ok("memory", "list"); strings.Contains(listed, "Paris") || !strings.Contains(listed, "Zanzibar") || !strings.Contains(listed, "quokka") {
		t.Fatalf("before:\n%s", listed)
	}
	m.ok("sessions", "delete", "--yes", told.Conversation)
	if left := slices.Concat(m.filesHolding("zanzibar"), m.filesHolding("quokka")); len(left) > 0 {
		t.Errorf("%v hold the words", left)
	}
	if found := m.ok("memory", "search", "live"); !strings.Contains(found, "Paris") {
		t.Errorf("the older fact is not current again:\n%s", found)
	}
}
