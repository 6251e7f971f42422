package learn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// maxOpening bounds the part of a record that is sent unasked.
const maxOpening = 120_000

// record is a conversation up to the end of the turn under review, word for
// word from the journal. Compaction never touches it.
type record struct {
	text     string
	focus    int    // where the turn under review starts, or the one that it corrects
	requests string // the user's words from there on
	reason   string
	entries  []journal.Entry // from focus on

	untrusted []string // the sources of the strangers' text in all of it
}

func readRecord(store *journal.Store, turnEnd journal.Entry) (*record, error) {
	entries, err := store.Entries(turnEnd.Conversation, 0)
	if err != nil {
		return nil, err
	}
	entries = journal.Live(slices.DeleteFunc(entries, func(e journal.Entry) bool { return e.Seq > turnEnd.Seq }))
	if len(entries) == 0 {
		entries = append(entries, turnEnd) // the rest has been erased
	}
	r := &record{untrusted: journal.Untrusted(entries...)}
	if end, ok := turnEnd.Body.(*journal.TurnEnd); ok {
		r.reason = end.Reflect
	}
	turns, start := 1, 0
	if r.reason == ReasonCorrected {
		turns = 2
	}
	for i, entry := range slices.Backward(entries) {
		if end, ok := entry.Body.(*journal.TurnEnd); ok && turns == 0 {
			if end.Status == journal.StatusDone {
				break
			}
			turns++ // its work went on in the turn under review
		}
		if request, ok := entry.Body.(*journal.Request); ok && turns > 0 {
			turns, start, r.requests = turns-1, i, request.Text+"\n"+r.requests
		}
	}
	r.entries = entries[start:]
	earlier := journal.Transcript(entries[:start])
	r.text, r.focus = earlier+journal.Transcript(entries[start:]), len(earlier)
	return r, nil
}

// opening is the turn under review, whole if it fits about a third of the
// window. What does not fit is never summarised: it is there to be read.
func (r *record) opening(window int) string {
	limit := maxOpening
	if window > 0 {
		limit = min(limit, window*5/4)
	}
	shown := r.text[r.focus:]
	if len(shown) > limit {
		// How the work ended says most about what worked.
		head, tail := text.Head(shown, limit/3), text.Tail(shown, limit*2/3)
		shown = fmt.Sprintf("%s\n[%d bytes are not shown: read_record from offset %d.]\n%s",
			head, len(shown)-len(head)-len(tail), r.focus+len(head), tail)
	}
	if r.focus > 0 {
		shown = fmt.Sprintf("[%d bytes of earlier turns are not shown: read_record from offset 0.]\n%s", r.focus, shown)
	}
	return "<record>\n" + strings.TrimSpace(shown) + "\n</record>"
}

type readArgs struct {
	Offset int `json:"offset"`
}

func (r *record) tool() *tool.Tool {
	return tool.New(tool.Def[readArgs]{
		Name:        "read_record",
		Description: "Read a part of the record that was not shown, from a byte offset.",
		Run:         func(ctx context.Context, args readArgs) tool.Result { return tool.Page(ctx, r.text, args.Offset) },
	})
}
