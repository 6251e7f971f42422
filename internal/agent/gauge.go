package agent

import (
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
)

// No local tokenizer matches every provider, so sizes are kept in bytes and
// turned into tokens at the rate that the provider last reported.
const (
	defaultBytesPerToken = 3.5
	minBytesPerToken     = 1.5
	maxBytesPerToken     = 4.0 // caution against a server that under-reports

	envelopeBytes = 64   // what a message or call costs beside its text
	imageBytes    = 5000 // about 1,400 tokens
)

type gauge struct {
	prefixBytes   int
	bytesPerToken float64 // 0 until a provider has reported
	window        int     // learnt from a refusal, else 0
}

func (g *gauge) calibrate(historyBytes, tokens int) {
	if tokens > 0 {
		g.bytesPerToken = min(max(float64(g.prefixBytes+historyBytes)/float64(tokens), minBytesPerToken), maxBytesPerToken)
	}
}

func (g *gauge) rate() float64 {
	if g.bytesPerToken == 0 {
		return defaultBytesPerToken
	}
	return g.bytesPerToken
}

func (g *gauge) tokens(historyBytes int) int {
	return int(float64(g.prefixBytes+historyBytes) / g.rate())
}

// room is how many bytes of history fit a window, leaving space for the reply.
func (g *gauge) room(window int) int {
	return int(float64(window-min(window/4, 32_000))*g.rate()) - g.prefixBytes
}

// bears reports whether a history that is over its room still leaves two thirds of the reply's.
func (g *gauge) bears(historyBytes, window int) bool {
	return g.tokens(historyBytes) <= window-min(window/4, 32_000)*2/3
}

// Tokens estimates the size of the conversation's next request.
func (c *Conversation) Tokens() int { return c.gauge.tokens(c.history.bytes) }

// EstimateTokens estimates the tokens in some bytes of ordinary text.
func EstimateTokens(bytes int) int { return int(float64(bytes) / defaultBytesPerToken) }

func prefixSize(prefix *journal.Prefix) int {
	size := len(prefix.System)
	for _, spec := range prefix.Tools {
		size += envelopeBytes + len(spec.Name) + len(spec.Description) + len(spec.Schema)
	}
	return size
}

// MessageBytes is what a message counts for in a window.
func MessageBytes(message *llm.Message) int { return messageSize(message) }

// PrefixBytes is what the system prompt and the tools count for.
func (c *Conversation) PrefixBytes() int { return c.gauge.prefixBytes }

func messageSize(message *llm.Message) int {
	size := envelopeBytes + len(message.Text) + imageBytes*len(message.Images)
	if message.Native != nil {
		size += len(message.Reasoning)
	}
	for _, call := range message.Calls {
		size += envelopeBytes + len(call.Name) + len(call.Args)
	}
	return size
}
