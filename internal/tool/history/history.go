// Package history is the tool with which the model searches and reopens past conversations.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	defaultHits   = 5
	maxHits       = 20
	defaultWindow = 3
)

type args struct {
	Query     string `json:"query,omitempty" jsonschema:"words to find; leave out to list recent conversations"`
	Limit     int    `json:"limit,omitempty"`
	Sort      string `json:"sort,omitempty" enum:"relevance,newest,oldest"`
	SessionID string `json:"session_id,omitempty" jsonschema:"search or read this conversation only"`
	MessageID int    `json:"message_id,omitempty" jsonschema:"show this entry in full"`
	Around    int    `json:"around_message_id,omitempty" jsonschema:"show the entries around this one"`
	Window    int    `json:"window,omitempty" jsonschema:"entries on each side"`
	Offset    int    `json:"offset,omitempty" jsonschema:"bytes to skip when reading on"`
}

type reader struct {
	store   *journal.Store
	current string
}

// Tool returns session_search. A search leaves out the current conversation
// unless it is asked for, since the request itself would be the best match.
func Tool(store *journal.Store, current string) *tool.Tool {
	r := reader{store, current}
	return tool.New(tool.Def[args]{
		Name:        journal.SearchTool,
		Description: "Search past conversations, or read one. Use it when the user refers to earlier work.",
		Keywords:    "history recall remember previous earlier last time memory session",
		Run: func(ctx context.Context, a args) tool.Result {
			out, err := r.answer(ctx, a)
			switch {
			case errors.Is(err, journal.ErrNotFound):
				return tool.Failf(tool.ClassLasting, "%v. Search with a query to get valid ids.", err)
			case err != nil:
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			return tool.Page(ctx, out, a.Offset)
		},
	})
}

func (r reader) answer(ctx context.Context, a args) (string, error) {
	if a.SessionID != "" {
		conversation, err := r.store.Conversation(a.SessionID)
		if err != nil {
			return "", err
		}
		a.SessionID = conversation.ID
	}
	a.Limit = min(cmp.Or(max(a.Limit, 0), defaultHits), maxHits)
	switch {
	case a.MessageID != 0:
		entry, err := r.store.Entry(int64(a.MessageID))
		if err != nil {
			return "", err
		}
		return cmp.Or(entry.Text(), "That entry has no text."), nil
	case a.Around != 0:
		return r.around(int64(a.Around), cmp.Or(max(a.Window, 0), defaultWindow))
	case strings.TrimSpace(a.Query) != "":
		return r.search(ctx, a)
	case a.SessionID != "":
		entries, err := r.store.Entries(a.SessionID, 0)
		return journal.Transcript(entries), err
	}
	return r.recent(a.Limit)
}

func (r reader) search(ctx context.Context, a args) (string, error) {
	query := journal.Query{Text: a.Query, Only: a.SessionID, Limit: a.Limit}
	if a.SessionID == "" {
		query.Skip = r.current
	}
	hits, err := r.store.Search(ctx, query)
	if err != nil || len(hits) == 0 {
		return "Nothing in past conversations matches. Try other words.", err
	}
	if a.Sort == "newest" || a.Sort == "oldest" {
		slices.SortFunc(hits, func(a, b journal.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
		if a.Sort == "newest" {
			slices.Reverse(hits)
		}
	}
	var b strings.Builder
	for _, hit := range hits {
		fmt.Fprintf(&b, "#%d %s, %s, session_id %s\n  %s\n", hit.Seq, hit.Speaker(), hit.Time.Format(time.DateOnly), hit.Conversation, search.Excerpt(hit.Text(), a.Query))
	}
	return b.String() + "Pass a # number as around_message_id to see its surroundings.", nil
}

func (r reader) around(seq int64, window int) (string, error) {
	centre, err := r.store.Entry(seq)
	if err != nil {
		return "", err
	}
	entries, err := r.store.Entries(centre.Conversation, 0)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Seq != seq && e.Text() == "" })
	i := slices.IndexFunc(entries, func(e journal.Entry) bool { return e.Seq == seq })
	return journal.Transcript(entries[max(i-window, 0):min(i+window+1, len(entries))]), err
}

func (r reader) recent(limit int) (string, error) {
	conversations, err := r.store.Conversations(journal.Filter{Limit: limit + 1})
	var lines []string
	for _, c := range conversations {
		if c.ID != r.current && len(lines) < limit {
			lines = append(lines, fmt.Sprintf("session_id %s, %s, in %s: %s", c.ID, c.Updated.Format(time.DateOnly), c.Folder, c.Title))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "There are no other conversations."), err
}
