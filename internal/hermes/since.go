package hermes

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
)

// Last is the id of the latest message that gave an entry.
func (c *Conversation) Last() int64 {
	if len(c.Entries) == 0 {
		return 0
	}
	return MessageID(c.Entries[len(c.Entries)-1].Seq)
}

// Since returns the entries that follow a message, as whole turns. A turn that was
// under way then has been closed as interrupted, so what is left of it becomes a new one.
func (c *Conversation) Since(message int64) []journal.Entry {
	at := slices.IndexFunc(c.Entries, func(e journal.Entry) bool { return MessageID(e.Seq) > message })
	if at < 0 {
		return nil
	}
	rest := c.Entries[at:]
	if _, whole := rest[0].Body.(*journal.Request); whole {
		return rest
	}
	opening, said := rest[0], []string{"(The turn went on in Hermes.)"}
	for ; len(rest) > 0; rest = rest[1:] {
		if late, ok := rest[0].Body.(*journal.Result); ok {
			said = append(said, "The call of "+late.Tool+" gave:\n"+late.Text)
		} else if _, ok := rest[0].Body.(*journal.Nudge); !ok {
			break
		}
	}
	opening.Seq, opening.Body = opening.Seq-1, &journal.Request{Piped: strings.Join(said, "\n\n")}
	return append([]journal.Entry{opening}, rest...)
}
