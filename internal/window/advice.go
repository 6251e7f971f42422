package window

import (
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
)

// worthTrimming is the size, in bytes, of a part that is worth a word.
const worthTrimming = 4000

// Advise says what to trim, of a prefix and of the messages after it.
func Advise(prefix []Part, messages *Tally) []string {
	advice := []string{}
	say := func(format string, bytes int, args ...any) {
		if bytes >= worthTrimming {
			advice = append(advice, fmt.Sprintf(format, append([]any{agent.EstimateTokens(bytes)}, args...)...))
		}
	}
	output := 0
	for _, part := range messages.Parts {
		if strings.HasSuffix(part.Name, outputSuffix) && !part.LowSignal {
			output += part.Bytes
		}
	}
	say("About %d tokens are low-signal. /compress takes them out.", messages.LowSignalBytes)
	say("About %d tokens are other tool output. /compress keeps its gist, and the rest can be reopened.", output)
	if talk := messages.Bytes - messages.LowSignalBytes - output; talk > 8*worthTrimming {
		say("About %d tokens are talk. /compress summarises it; for another subject, use /new.", talk)
	}
	for _, part := range prefix {
		switch {
		case part.Name == "directives":
			say("About %d tokens of each request are directives. `assay directives list` shows them.", part.Bytes)
		case strings.HasSuffix(part.Name, ".md"):
			say("About %d tokens of each request are %s. Shorten it, or move detail into a skill.", part.Bytes, part.Name)
		}
	}
	return advice
}
