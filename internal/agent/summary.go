package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/text"
)

//go:embed prompts/summary.md
var summaryPrompt string

// summarise condenses messages to at most limit bytes. If the model cannot, the
// work goes on with an excerpt instead, and the user is told.
func (t *Turn) summarise(ctx context.Context, messages []*llm.Message, limit int) (string, llm.Usage, error) {
	limit = min(limit, 12_000)
	model := cmp.Or(t.agent.Summarizer, t.agent.Model)
	window := t.Window(ctx)
	if own := model.Info(ctx).ContextWindow; own > 0 && model != t.agent.Model {
		window = own
	}
	input := excerpt(messages, int(float64(window)*t.conversation.gauge.rate()*0.6)) +
		fmt.Sprintf("\n\nWrite the summary now, in at most %d words.", limit/8)

	reply, err := model.Stream(ctx, llm.Request{System: summaryPrompt, Messages: []*llm.Message{{Role: llm.RoleUser, Text: input}}}, func(delta llm.Delta) {
		if delta.Kind == llm.DeltaNotice {
			t.Notify(delta.Text)
		}
	})
	t.spend(reply.Usage)
	if err == nil && strings.TrimSpace(reply.Message.Text) == "" {
		err = errors.New("the reply was empty")
	}
	switch {
	case ctx.Err() != nil:
		return "", reply.Usage, ctx.Err()
	case err != nil:
		t.Notify(fmt.Sprintf("Could not summarise the earlier messages (%s), so the model gets excerpts of them.", text.Line(err.Error(), 200)))
		return excerpt(messages, limit), reply.Usage, nil
	}
	return text.Clip(strings.TrimSpace(reply.Message.Text), limit), reply.Usage, nil
}

// excerpt writes messages out in at most limit bytes. Tool output is cut
// before the words of the user and the model are.
func excerpt(messages []*llm.Message, limit int) string {
	for each := limit; ; each /= 2 {
		var b strings.Builder
		for _, message := range messages {
			if message.Role == llm.RoleTool {
				fmt.Fprintf(&b, "result: %s\n", text.Clip(message.Text, each))
			} else if message.Text != "" {
				fmt.Fprintf(&b, "%s: %s\n", message.Role, text.Clip(message.Text, max(each*8, limit/4)))
			}
			for _, call := range message.Calls {
				fmt.Fprintf(&b, "call: %s %s\n", call.Name, text.Clip(string(call.Args), each))
			}
		}
		if b.Len() <= limit || each < shortOutput {
			return text.Clip(b.String(), limit)
		}
	}
}
