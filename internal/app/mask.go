package app

import (
	"context"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/tool"
)

// maskStream hides a secret in a reply that is still arriving. Entries have been masked by the journal.
func maskStream(secrets *keeper.Keeper, emit func(agent.Event)) (masked func(agent.Event), flush func()) {
	stream := secrets.Stream()
	show := func(text string) {
		if text != "" {
			emit(agent.Event{Delta: llm.Delta{Kind: llm.DeltaText, Text: text}})
		}
	}
	flush = func() { show(stream.Flush()) }
	return func(event agent.Event) {
		if event.Entry == nil && event.Delta.Kind == llm.DeltaText {
			show(stream.Write(event.Delta.Text))
			return
		}
		if event.Entry != nil || event.Delta.Kind == llm.DeltaRestart {
			flush()
		}
		event.Delta.Text = secrets.Text(event.Delta.Text)
		emit(event)
	}, flush
}

// maskResults is the first inspector, so that none of the others can quote a secret.
type maskResults struct {
	secrets *keeper.Keeper
}

func (m maskResults) Inspect(_ context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	result.Text, result.Diff = m.secrets.Text(result.Text), m.secrets.Text(result.Diff)
}
