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
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	defaultHits    = 5
	maxHits        = 20
	defaultWindow  = 3
	neighbourRunes = 160
)

type args struct {
	Query     string `json:"query,omitempty" jsonschema:"words to find; leave out to list recent conversations"`
	Limit     int    `json:"limit,omitempty"`
	Sort      string `json:"sort,omitempty" enum:"relevance,newest,oldest"`
	Since     string `json:"since,omitempty" jsonschema:"first day, as YYYY-MM-DD"`
	Until     string `json:"until,omitempty" jsonschema:"last day"`
	SessionID string `json:"session_id,omitempty" jsonschema:"search or read this conversation only"`
	MessageID int    `json:"message_id,omitempty" jsonschema:"show this entry in full"`
	Around    int    `json:"around_message_id,omitempty" jsonschema:"show the entries around this one"`
	Window    int    `json:"window,omitempty" jsonschema:"entries on each side"`
	Offset    int    `json:"offset,omitempty" jsonschema:"bytes to skip when reading on"`
}

type reader struct {
	store   *journal.Store
	hybrid  *search.Hybrid
	current *journal.Conversation
}

// answer is a result before it is cut into pages.
type answer struct {
	text   string
	quotes []string // the conversations that it draws on
	shown  []journal.Entry
}

// Tool returns session_search, which sees only the conversations of the current
// one's owner. A search leaves out the current conversation unless it is asked
// for, since the request itself would be the best match.
func Tool(store *journal.Store, hybrid *search.Hybrid, current *journal.Conversation) *tool.Tool {
	r := reader{store, hybrid, current}
	return tool.New(tool.Def[args]{
		Name:        journal.SearchTool,
		Description: "Search past conversations, or read one. Use it when the user refers to earlier work.",
		Keywords:    "history recall remember previous earlier last time memory session",
		Run: func(ctx context.Context, a args) tool.Result {
			from, to, err := search.Period(a.Since, a.Until, time.Local)
			if err != nil {
				return tool.Failf(tool.ClassLasting, "%v.", err)
			}
			out, err := r.answer(ctx, a, from, to)
			switch {
			case errors.Is(err, journal.ErrNotFound):
				return tool.Failf(tool.ClassLasting, "%v. Search with a query to get valid ids.", err)
			case err != nil:
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			return r.attributed(tool.Page(ctx, out.text, a.Offset).From(journal.Untrusted(out.shown...)...), out.quotes)
		},
	})
}

// attributed makes a page name every conversation that it may quote, so that deleting one can find it.
func (r reader) attributed(page tool.Result, quotes []string) tool.Result {
	var unnamed []string
	for _, id := range quotes {
		if name := journal.Quoting(id); id != r.current.ID && !strings.Contains(page.Text, name) && !slices.Contains(unnamed, name) {
			unnamed = append(unnamed, name)
		}
	}
	if len(unnamed) > 0 {
		page.Notes = slices.Insert(page.Notes, 0, tool.Note{Kind: "recalled", Text: "From " + strings.Join(unnamed, " ") + " not from this conversation."})
	}
	return page
}

func (r reader) answer(ctx context.Context, a args, from, to time.Time) (answer, error) {
	if a.SessionID != "" {
		conversation, err := r.store.ConversationOf(r.current.Owner, a.SessionID)
		if err != nil {
			return answer{}, err
		}
		a.SessionID = conversation.ID
	}
	a.Limit = min(cmp.Or(max(a.Limit, 0), defaultHits), maxHits)
	switch {
	case a.MessageID != 0:
		entry, err := r.entry(a.MessageID)
		return answer{cmp.Or(entry.Text(), "That entry has no text."), []string{entry.Conversation}, []journal.Entry{entry}}, err
	case a.Around != 0:
		return r.around(a.Around, cmp.Or(max(a.Window, 0), defaultWindow))
	case strings.TrimSpace(a.Query) != "":
		return r.search(ctx, journal.Query{Text: a.Query, Only: a.SessionID, From: from, To: to, Limit: a.Limit, Hybrid: r.hybrid}, a.Sort)
	case a.SessionID != "":
		entries, err := r.store.Entries(a.SessionID, 0)
		entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !overlaps(e.Time, e.Time, from, to) })
		return answer{cmp.Or(journal.Transcript(entries), "Nothing was said then."), []string{a.SessionID}, entries}, err
	}
	return r.recent(a.Limit, from, to)
}

func overlaps(first, last, from, to time.Time) bool {
	return !last.Before(from) && (to.IsZero() || first.Before(to))
}

// entry answers for someone else's entry as for one that does not exist.
func (r reader) entry(seq int) (journal.Entry, error) {
	return r.store.EntryOf(r.current.Owner, int64(seq))
}

func (r reader) search(ctx context.Context, query journal.Query, order string) (out answer, err error) {
	if query.Only == "" {
		query.Skip = r.current.ID
	}
	hits, err := r.store.Search(ctx, r.current.Owner, query)
	if err != nil || len(hits) == 0 {
		return answer{text: "Nothing in past conversations matches. Try other words."}, err
	}
	if order == "newest" || order == "oldest" {
		slices.SortFunc(hits, func(a, b journal.Entry) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Seq, b.Seq)) })
		if order == "newest" {
			slices.Reverse(hits)
		}
	}
	var b strings.Builder
	shown := map[int64]bool{}
	for _, hit := range hits {
		shown[hit.Seq] = true
	}
	for _, hit := range hits {
		before, after, err := r.store.Around(hit, 1)
		if err != nil {
			return out, err
		}
		neighbours := func(side string, entries []journal.Entry) {
			for _, e := range entries {
				if !shown[e.Seq] && !e.IsRecall() {
					shown[e.Seq] = true
					fmt.Fprintf(&b, "    %s, #%d %s: %s\n", side, e.Seq, e.Speaker(), text.Line(text.Head(e.Text(), 8*neighbourRunes), neighbourRunes))
				}
			}
		}
		fmt.Fprintf(&b, "#%d %s, %s %s\n  %s\n", hit.Seq, hit.Speaker(), journal.Quoting(hit.Conversation), hit.Time.Format(time.DateOnly), search.Excerpt(hit.Text(), query.Text))
		neighbours("before", before)
		neighbours("after", after)
		out.quotes, out.shown = append(out.quotes, hit.Conversation), slices.Concat(out.shown, before, []journal.Entry{hit}, after)
	}
	out.text = b.String() + "Pass a # number as around_message_id to see more of its surroundings."
	return out, nil
}

func (r reader) around(seq, window int) (answer, error) {
	centre, err := r.entry(seq)
	if err != nil {
		return answer{}, err
	}
	before, after, err := r.store.Around(centre, window)
	shown := slices.Concat(before, []journal.Entry{centre}, after)
	return answer{journal.Transcript(shown), []string{centre.Conversation}, shown}, err
}

func (r reader) recent(limit int, from, to time.Time) (out answer, err error) {
	filter := journal.Filter{Asker: r.current.Owner}
	if from.IsZero() && to.IsZero() {
		filter.Limit = limit + 1
	}
	conversations, err := r.store.Conversations(filter)
	var lines []string
	for _, c := range conversations {
		if c.ID != r.current.ID && len(lines) < limit && overlaps(c.Started, c.Updated, from, to) {
			lines = append(lines, fmt.Sprintf("%s %s, in %s: %s", journal.Quoting(c.ID), c.Updated.Format(time.DateOnly), cmp.Or(c.Folder, "an imported file"), c.Title))
			out.quotes = append(out.quotes, c.ID)
		}
	}
	out.text = cmp.Or(strings.Join(lines, "\n"), "There are no other conversations.")
	return out, err
}
