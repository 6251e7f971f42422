// Package hermestest writes made-up Hermes homes for tests and benchmarks.
package hermestest

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver
)

const schema = `
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, chat_id TEXT, chat_type TEXT, model TEXT, system_prompt TEXT,
	parent_session_id TEXT, started_at REAL NOT NULL, end_reason TEXT, cwd TEXT, title TEXT);
CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL, content TEXT, tool_call_id TEXT,
	tool_calls TEXT, tool_name TEXT, timestamp REAL NOT NULL, reasoning TEXT, active INTEGER NOT NULL DEFAULT 1, compacted INTEGER NOT NULL DEFAULT 0);
CREATE INDEX IF NOT EXISTS idx_messages_session ON messages (session_id, timestamp)`

// Session is a row of the table sessions.
type Session struct {
	ID, Source, Parent, EndReason, Title, Folder, Prompt string
	User, Chat, ChatType                                 string
	Started                                              time.Time
}

// Message is a row of the table messages.
type Message struct {
	Role, Content, CallID, Calls string
	Compacted, Undone            bool
	Time                         time.Time // if zero, a second after the one before
}

// State is a state.db that is open for writing, as Hermes holds it.
type State struct {
	*sql.DB
	clock time.Time
}

// OpenState opens or makes the state.db of a home.
func OpenState(home string) (*State, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: filepath.Join(home, "state.db"), OmitHost: true, RawQuery: "_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)&_pragma=journal_mode(WAL)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if _, err := db.Exec(schema); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &State{DB: db, clock: time.Now().Add(-24 * time.Hour)}, nil
}

// Add adds messages to a session, which it starts if it is new.
func (s *State) Add(session Session, messages ...Message) error {
	tx, err := s.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails once committed
	s.clock = cmp.Or(session.Started, s.clock.Add(time.Second))
	seconds := func(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }
	_, err = tx.Exec(`INSERT OR IGNORE INTO sessions VALUES (?, ?, nullif(?, ''), nullif(?, ''), nullif(?, ''), 'test-model', nullif(?, ''), nullif(?, ''), ?, nullif(?, ''), nullif(?, ''), nullif(?, ''))`,
		session.ID, cmp.Or(session.Source, "cli"), session.User, session.Chat, session.ChatType, session.Prompt, session.Parent, seconds(s.clock), session.EndReason, session.Folder, session.Title)
	if err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT INTO messages (session_id, role, content, tool_call_id, tool_calls, timestamp, active, compacted) VALUES (?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, m := range messages {
		s.clock = s.clock.Add(time.Second)
		if _, err := insert.Exec(session.ID, m.Role, m.Content, m.CallID, m.Calls, seconds(cmp.Or(m.Time, s.clock)), !m.Compacted && !m.Undone, m.Compacted); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// User is a message of the user's.
func User(text string) Message { return Message{Role: "user", Content: text} }

// Assistant is an answer.
func Assistant(text string) Message { return Message{Role: "assistant", Content: text} }

// Call is a message that calls one tool, with its arguments in JSON.
func Call(id, tool, arguments string) Message {
	return Message{Role: "assistant", Calls: `[{"id": ` + Quote(id) + `, "type": "function", "function": {"name": ` + Quote(tool) + `, "arguments": ` + Quote(arguments) + `}}]`}
}

// Result answers a call.
func Result(id, content string) Message { return Message{Role: "tool", CallID: id, Content: content} }

// Terminal is a command with its result.
func Terminal(id, command, output string, exitCode int) []Message {
	return []Message{
		Call(id, "terminal", `{"command": `+Quote(command)+`}`),
		Result(id, `{"output": `+Quote(output)+`, "exit_code": `+Quote(exitCode)+`, "error": null}`),
	}
}

// View is a load of a skill by skill_view.
func View(id, name, dir, text string) []Message {
	return []Message{
		Call(id, "skill_view", `{"name": `+Quote(name)+`}`),
		Result(id, `{"success": true, "name": `+Quote(name)+`, "content": `+Quote(text)+`, "skill_dir": `+Quote(dir)+`, "linked_files": null}`),
	}
}

// Quote gives a string or a number as JSON.
func Quote[T string | int](value T) string {
	encoded, _ := json.Marshal(value) // these cannot fail
	return string(encoded)
}

// WriteFile writes a file of a home, with its folders.
func WriteFile(home, name, content string) error {
	path := filepath.Join(home, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
}
