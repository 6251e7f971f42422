package hermes

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
)

// Conversation is a session of Hermes's, with those that continued it, as Assay would have recorded it.
// A very long one comes in several parts, one after the other, each of whole turns.
type Conversation struct {
	ID      string // of its first session
	Source  string // cli, telegram, cron, subagent and so on
	Parent  string // the conversation that started it, or that it branched from
	Owner   journal.Owner
	Title   string
	Folder  string
	Model   string
	Started time.Time

	Part     int // from 0
	Messages int // the rows that this part was made from

	// Entries are whole turns, in which each call has one result. The Seq of each stays the same as
	// the conversation grows; MessageID reads it. Only the user's own words are in a Request's Text.
	Entries []journal.Entry
	Loads   []Load

	// Unsent is the text of rows that gave no entry, such as undone ones. It is still in the file, keys and all.
	Unsent []Unsent
}

// Unsent is the text of a row that is no part of its conversation.
type Unsent struct {
	Message int64
	Text    string
}

// Load is a skill that was put before the model.
type Load struct {
	Seq  int64 // of the entry that did it
	Time time.Time
	Name string
	Dir  string // its folder at the time, if that is known
	Text string // its SKILL.md as the model read it, if that is known
}

// seqShift leaves room for the entries that one row gives.
const seqShift = 12

// MessageID is the id, in state.db, of the message that an entry was made from.
func MessageID(seq int64) int64 { return seq >> seqShift }

// HistoryFile holds the conversations.
const HistoryFile = "state.db"

// Conversations gives visit each conversation that has a message, the longest idle first, and holds one part at a time.
// The error is visit's or the context's: what cannot be read is a Problem.
func (h Home) Conversations(ctx context.Context, visit func(*Conversation) error) ([]Problem, error) {
	db, err := OpenDB(ctx, h.Path(HistoryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return []Problem{ProblemOf(h.Path(HistoryFile), err)}, ctx.Err()
	}
	defer db.Close()
	var stopped error
	err = readHistory(ctx, db, func(c *Conversation) error {
		stopped = visit(c)
		return stopped
	})
	if stopped = cmp.Or(stopped, ctx.Err()); err != nil && stopped == nil {
		db.report("%v", err)
	}
	return db.Problems(), stopped
}

// session is a row of the table sessions, with where its messages are.
type session struct {
	id, source, parent, title, folder, model string
	user, chat                               string // chat is set for a group
	started                                  time.Time
	compressed                               bool
	preloaded                                []Load
	spans                                    []span
	next                                     *session // that continues it
	root                                     *session // of its chain
	last                                     int64    // on a root, the chain's latest message
}

// span is a run of messages that all belong to one session.
type span struct{ from, to int64 }

func readHistory(ctx context.Context, db *DB, visit func(*Conversation) error) error {
	messages, err := db.table(ctx, "messages", messageColumns()...)
	if err != nil {
		return err
	}
	for _, needed := range []string{"session_id", "role", "content"} {
		if !slices.Contains(db.Columns(ctx, "messages"), needed) {
			return errors.New("its table messages has no column " + needed + ", so no conversation was read; a newer Assay may know this format")
		}
	}
	sessions, err := readSessions(ctx, db)
	if errors.Is(err, ErrNoTable) {
		db.report("%v, so the conversations have no titles or folders", err)
	} else if err != nil {
		return err
	}
	if err := locateMessages(ctx, db, sessions); err != nil {
		return err
	}
	defer messages.reportDamage()
	people, now := peopleOf(sessions), time.Now()
	for _, first := range chains(sessions) {
		head := Conversation{ID: first.id, Source: first.source, Started: first.started, Owner: people.ownerOf(first, sessions)}
		if parent := sessions[first.parent]; parent != nil && parent.root != first {
			head.Parent = parent.root.id
		}
		for s := first; s != nil; s = s.next {
			head.Title, head.Folder, head.Model = cmp.Or(head.Title, s.title), cmp.Or(s.folder, head.Folder), cmp.Or(s.model, head.Model)
		}
		b := &builder{part: head, visit: visit, now: now, preloaded: first.preloaded}
		if err := b.read(ctx, messages, first); err != nil {
			return err
		}
	}
	return nil
}

func readSessions(ctx context.Context, db *DB) (map[string]*session, error) {
	preloads := map[string][]Load{}
	err := db.Each(ctx, "system_prompts", []string{"hash", "prompt"}, func(row Row) error {
		if loads := preloadedIn(row.Cells[1].String()); loads != nil {
			preloads[row.Cells[0].String()] = loads
		}
		return nil
	})
	sessions := map[string]*session{}
	if err != nil && !errors.Is(err, ErrNoTable) { // older files keep each prompt with its session
		return sessions, err
	}
	columns := []string{"id", "source", "parent_session_id", "title", "cwd", "model", "user_id", "started_at", "end_reason", "system_prompt", "system_prompt_hash", "chat_type", "chat_id"}
	return sessions, db.Each(ctx, "sessions", columns, func(row Row) error {
		cell := func(i int) string { return row.Cells[i].String() }
		s := &session{
			id: cell(0), source: cell(1), parent: cell(2), title: cell(3), folder: cell(4), model: cell(5), user: cell(6),
			started: row.Cells[7].Time(), compressed: cell(8) == "compression", preloaded: preloads[cell(10)],
		}
		if s.preloaded == nil {
			s.preloaded = preloadedIn(cell(9))
		}
		if !slices.Contains([]string{"", "dm", "private", "direct"}, cell(11)) {
			s.chat = cmp.Or(cell(12), s.id)
		}
		sessions[s.id] = s
		return nil
	})
}

func locateMessages(ctx context.Context, db *DB, sessions map[string]*session) error {
	t, err := db.table(ctx, "messages", "session_id")
	if err != nil {
		return err
	}
	defer t.reportDamage()
	var latest *session
	gaps := 0
	return t.each(ctx, 0, math.MaxInt64>>seqShift, func(row Row) error {
		id := cmp.Or(row.Cells[0].String(), "unknown")
		if latest != nil && latest.id == id && gaps == t.gaps {
			latest.spans[len(latest.spans)-1].to = row.ID
			return nil
		}
		if latest, gaps = sessions[id], t.gaps; latest == nil {
			latest = &session{id: id}
			if sessions[id] = latest; strings.HasPrefix(id, "cron_") {
				latest.source = sourceCron
			}
		}
		latest.spans = append(latest.spans, span{row.ID, row.ID})
		return nil
	})
}

// The sources whose requests no person typed.
const (
	sourceCron     = "cron"
	SourceSubagent = "subagent"
)

// chains links each session that ended in compression to the one that went on from it, and returns the first of each chain.
func chains(sessions map[string]*session) (firsts []*session) {
	all := make([]*session, 0, len(sessions))
	for _, s := range sessions {
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b *session) int { return cmp.Or(a.started.Compare(b.started), strings.Compare(a.id, b.id)) })
	for _, s := range all { // a parent is older, which rules out a loop
		parent := sessions[s.parent]
		if parent != nil && parent.root != nil && parent.compressed && parent.next == nil && (s.source != SourceSubagent || parent.source == SourceSubagent) {
			parent.next, s.root = s, parent.root
		} else {
			s.root, firsts = s, append(firsts, s)
		}
		if n := len(s.spans); n > 0 {
			s.root.last = max(s.root.last, s.spans[n-1].to)
		}
	}
	slices.SortStableFunc(firsts, func(a, b *session) int { return cmp.Compare(a.last, b.last) })
	return firsts
}

// people is, for each platform, whether more than one person wrote to Hermes in private.
type people map[string]bool

func peopleOf(sessions map[string]*session) people {
	several, seen := people{}, map[string]string{}
	for _, s := range sessions {
		if s.user != "" && s.chat == "" {
			seen[s.source] = cmp.Or(seen[s.source], s.user)
			several[s.source] = several[s.source] || seen[s.source] != s.user
		}
	}
	return several
}

// ownerOf takes a platform's only user for the home's owner. Of several, Hermes does not say which that is.
func (p people) ownerOf(s *session, sessions map[string]*session) journal.Owner {
	if parent := sessions[s.parent]; parent != nil && s.source == SourceSubagent {
		s = parent
	}
	switch {
	case s.chat != "":
		return journal.Owner{Person: s.source + ":" + s.chat, Group: true}
	case s.user != "" && p[s.source]:
		return journal.Owner{Person: s.source + ":" + s.user}
	}
	return journal.Owner{}
}
