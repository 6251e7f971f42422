package fleet

import (
	"context"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/parcel"
)

// land records a result in one transaction, and only then lets the database forget it.
func (s Sender) land(ctx context.Context, sent *journal.RemoteResult, result *parcel.Result, record parcel.Recorder) error {
	errand := *sent.Awaited
	arrivals := make([]journal.Arrival, len(result.Transcripts))
	for i, transcript := range result.Transcripts {
		entries, err := journal.Unparcel(transcript.Entries)
		if err != nil {
			result.Refusal, result.Transcripts, result.Body = "the result cannot be used here: "+err.Error(), nil, nil
			break
		}
		arrivals[i] = journal.Arrival{Conversation: journal.NewConversation(errand.Purpose, errand.Parent, ""), Entries: entries}
		result.Transcripts[i].ID = arrivals[i].ID
	}
	result.Worker, result.Model, result.Refusal = shown(result.Worker), shown(result.Model), shown(result.Refusal)
	result.Spent = parcel.Cost{Tokens: max(result.Spent.Tokens, 0), USD: max(result.Spent.USD, 0)}
	facts, err := record(errand, result)
	if err != nil {
		return err
	}
	arrivals = arrivals[:len(result.Transcripts)]
	if rest := unaccounted(result.Spent, arrivals); rest.Input > 0 {
		lost := journal.Arrival{Conversation: journal.NewConversation(errand.Purpose, "", ""), Entries: []journal.Entry{{Body: &journal.Reply{Model: result.Model, Usage: rest}}}}
		lost.Title = "What a worker spent on a job whose transcript is gone"
		arrivals = append(arrivals, lost)
	}
	mark := journal.RemoteResult{
		ID: sent.ID, Worker: result.Worker, Model: result.Model, Tokens: result.Spent.Tokens, USD: result.Spent.USD, Problem: result.Refusal,
		Task: errand.Task, Digest: errand.Digest, Note: result.Note,
	}
	if err := s.Store.EndErrand(mark, arrivals, facts...); err != nil {
		return err
	}
	_ = s.Database.forget(context.WithoutCancel(ctx), sent.ID) // or else Sweep does
	return nil
}

func shown(s string) string { return text.Printable(text.Line(s, 600)) }

// unaccounted is the spending that no transcript shows, such as a killed worker's. Allowances must count it.
func unaccounted(spent parcel.Cost, arrivals []journal.Arrival) llm.Usage {
	var seen llm.Usage
	for _, arrival := range arrivals {
		for _, entry := range arrival.Entries {
			switch body := entry.Body.(type) {
			case *journal.Reply:
				seen.Add(body.Usage)
			case *journal.Compaction:
				seen.Add(body.Usage)
			case *journal.FailedSummary:
				seen.Add(body.Usage)
			}
		}
	}
	return llm.Usage{Input: spent.Tokens - seen.Input - seen.Output, CostUSD: max(spent.USD-seen.CostUSD, 0)}
}
