package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

func (c *console) showMemories(memories []app.Memory, ifNone string) {
	if len(memories) == 0 {
		c.progress(ifNone)
		return
	}
	rows := [][]string{{"NUMBER", "DATE", "KIND", "WHERE", "TEXT"}}
	for _, m := range memories {
		number, date, where := "-", "-", cmp.Or(m.Note, "facts")
		if m.ID != 0 {
			number, date = strconv.FormatInt(m.ID, 10), m.Date.Format(time.DateOnly)
		}
		if m.Status != app.MemoryCurrent {
			where = m.Status
		}
		rows = append(rows, []string{number, date, m.Kind, where, m.Text})
	}
	c.table(rows)
}

func (c *console) showForgotten(forgotten app.Forgotten) {
	for _, m := range forgotten.Erased {
		c.printf("Erased: %s", text.Line(m.Text, 100))
		if m.Source.Path != "" && m.Source.Kind != fact.FromNotes {
			c.printf("  It was drawn from %s, which is unchanged.", m.Source.Path)
		}
	}
	if len(forgotten.Conversations) == 0 {
		c.printf("No conversation holds those words.")
		return
	}
	c.printf("It was also said in %s, where a search of the history can still find it. To delete that too:", text.Count(len(forgotten.Conversations), "conversation"))
	for _, id := range forgotten.Conversations {
		c.printf("  assay sessions delete %s", id)
	}
}

func (c *console) showStory(story app.MemoryStory) {
	c.printf("%s", story.Text)
	if story.ID == 0 {
		c.printf("It is in %s, and was not put there by Assay.", story.Note)
		return
	}
	origin := cmp.Or(map[string]string{
		fact.FromCommand: "your own command", fact.FromConversation: "a conversation", fact.FromNotes: "the notes", fact.FromUserModel: "the user model",
	}[story.Source.Kind], story.Source.Kind)
	c.printf("Fact %d is %s, and %s. It dates from %s, and came from %s.", story.ID, story.Kind, story.Status, story.Date.Format(minuteLayout),
		strings.TrimSuffix(origin+": "+story.Source.Path, ": "))
	if len(story.Source.Untrusted) > 0 {
		c.printf("%s.", tool.AfterReading(story.Source.Untrusted))
	}
	for _, e := range story.Evidence {
		c.printf("%s #%d %s, %s\n  %s", e.Conversation, e.Entry, e.Speaker, e.Time.Format(minuteLayout), search.Excerpt(e.Text, story.Text))
	}
	if len(story.History) > 1 {
		c.printf("")
		c.showMemories(story.History, "")
	}
}
