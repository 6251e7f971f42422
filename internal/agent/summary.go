package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

//go:embed prompts/summary.md
var summaryPrompt string

const maxSummaryBytes = 12_000

// summary is what stands for the entries before some point.
type summary struct {
	text   string
	before int64
}

// unsummarised reads the entries that a new summary must take in. They come
// from the journal, so that one failed summary loses the next one nothing.
func (c *Conversation) unsummarised(before int64) ([]journal.Entry, error) {
	entries, err := c.Entries(c.summary.before - 1)
	return slices.DeleteFunc(entries, func(e journal.Entry) bool {
		_, ends := e.Body.(*journal.TurnEnd) // even of a turn whose answer is kept
		return e.Seq >= before && !ends
	}), err
}

// summarise folds entries into the conversation's summary, in as many pieces as
// the model's window demands. It adds what that cost to spent.
func (t *Turn) summarise(ctx context.Context, entries []journal.Entry, order squeeze, limit int, spent *journal.Expense) (string, error) {
	model, window := cmp.Or(t.agent.Summarizer, t.agent.Model), order.window
	if own := model.Info(ctx).ContextWindow; own > 0 && model != t.agent.Model {
		window = own
	}
	room := int(float64(window) * t.conversation.gauge.rate() * 0.6)
	limit = min(limit, room/3, maxSummaryBytes)
	task := fmt.Sprintf("\nWrite the summary now, in at most %d words.", limit/8)
	if order.focus != "" {
		task += " The user wants most kept about: " + text.Line(order.focus, 300)
	}

	said := t.conversation.summary.text
	for _, piece := range transcribe(entries, max(room-max(limit, len(said)), minOutputLimit)) {
		if said != "" {
			piece = "Earlier summary:\n" + said + "\n\nTranscript since:\n" + piece
		}
		var err error
		if said, err = t.askSummary(ctx, model, piece+task, spent); err != nil {
			return "", err
		}
		if len(said) > limit {
			said = text.Clip(said, limit)
			t.NotifyOnce("The summary was longer than asked for, and its middle was cut.")
		}
	}
	return said, nil
}

func (t *Turn) askSummary(ctx context.Context, model llm.Model, input string, spent *journal.Expense) (string, error) {
	started := time.Now()
	reply, err := model.Stream(ctx, llm.Request{System: summaryPrompt, Messages: []*llm.Message{{Role: llm.RoleUser, Text: input}}}, func(delta llm.Delta) {
		if delta.Kind == llm.DeltaNotice {
			t.Notify(delta.Text)
		}
	})
	t.spend(reply.Usage)
	spent.Usage.Add(reply.Usage)
	spent.Model, spent.Millis = cmp.Or(reply.Model, spent.Model), spent.Millis+time.Since(started).Milliseconds()
	switch {
	case err != nil:
		return "", err
	case reply.Finish == llm.FinishLength || reply.Finish == llm.FinishFiltered:
		return "", errors.New("the reply was cut off")
	case strings.TrimSpace(reply.Message.Text) == "":
		return "", errors.New("the reply was empty")
	}
	return strings.TrimSpace(reply.Message.Text), nil
}

// transcribe writes entries out in pieces of at most size bytes. Calls and
// their output are cut to save pieces; words only if they would fill one alone.
func transcribe(entries []journal.Entry, size int) []string {
	for each := 8 * shortOutput; ; each /= 2 {
		var pieces []string
		var b strings.Builder
		for _, entry := range entries {
			passage := text.Clip(passage(entry, each), size)
			if b.Len()+len(passage) > size {
				pieces = append(pieces, b.String())
				b.Reset()
			}
			b.WriteString(passage)
		}
		if len(pieces) == 0 || each <= shortOutput {
			return append(pieces, b.String())
		}
	}
}

// passage is one entry in a transcript. Its text is indented, so that no output can pass for an entry.
func passage(entry journal.Entry, toolBytes int) string {
	if entry.IsInner() {
		return "" // the model never saw it
	}
	said := entry.Text()
	switch body := entry.Body.(type) {
	case *journal.Request, *journal.Steer, *journal.Reply:
	case *journal.Call, *journal.Result, *journal.Nudge:
		said = text.Clip(said, toolBytes)
	case *journal.TurnEnd:
		if body.Status == journal.StatusDone {
			return "(That request was answered.)\n"
		}
		return fmt.Sprintf("(That turn ended early: %s.)\n", body.Status)
	default:
		return ""
	}
	if said == "" {
		return ""
	}
	return fmt.Sprintf("#%d %s: %s\n", entry.Seq, entry.Speaker(), strings.ReplaceAll(strings.TrimSpace(said), "\n", "\n  "))
}

// excerpts stands in for a summary that could not be had.
func excerpts(entries []journal.Entry, limit int) string {
	var b strings.Builder
	for _, entry := range entries {
		b.WriteString(text.Clip(passage(entry, shortOutput/3), max(limit/4, shortOutput)))
	}
	return fmt.Sprintf("Excerpts of what is not summarised yet. %s {\"around_message_id\": N} reopens entry #N.\n%s", journal.SearchTool, text.Clip(b.String(), limit))
}
