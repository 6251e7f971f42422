package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/search"
	"github.com/assay-agent/assay/internal/text"
)

const minuteLayout = "2006-01-02 15:04"

func sessionsCommand(c *console) *cobra.Command {
	return group("sessions", "List, read and search past conversations", sessionsList(c), sessionsShow(c), sessionsSearch(c))
}

func sessionsList(c *console) *cobra.Command {
	var filter journal.Filter
	cmd := &cobra.Command{
		Use: "list", Short: "List conversations, the latest first", Example: "  assay sessions list --limit 5",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			conversations, err := a.Store.Conversations(filter)
			if err != nil {
				return err
			}
			return c.report(orEmpty(conversations), func() {
				if len(conversations) == 0 {
					c.progress("There are no conversations yet.")
					return
				}
				rows := [][]string{{"ID", "LAST ACTIVE", "TURNS", "TITLE"}}
				for _, conversation := range conversations {
					title := conversation.Title
					if conversation.Purpose != journal.PurposeChat {
						title = "(" + string(conversation.Purpose) + " for " + conversation.Parent + ")"
					}
					rows = append(rows, []string{conversation.ID, conversation.Updated.Format(minuteLayout), strconv.Itoa(conversation.Turns), text.Line(title, max(c.out.width()-52, 20))})
				}
				c.table(rows)
			})
		}),
	}
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "list at most `N`")
	cmd.Flags().BoolVar(&filter.Background, "all", false, "include Assay's own, such as reflection")
	return cmd
}

func sessionsShow(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "show [ID]", Short: "Print a conversation's full record; by default, this folder's latest",
		Example: "  assay sessions show 9f3c21ab",
		Args:    arguments(0, 1),
		RunE: withConversation(func(_ context.Context, a *app.App, conversation *journal.Conversation) error {
			entries, err := a.Record(conversation)
			if err != nil {
				return err
			}
			return c.report(struct {
				*journal.Conversation
				Entries []journal.Entry `json:"entries"`
			}{conversation, entries}, func() {
				c.printf("Conversation %s, started %s in %s\n\n%s", conversation.ID, conversation.Started.Format(minuteLayout), conversation.Folder, journal.Transcript(entries))
			})
		}),
	}
}

func namedOrLatest(a *app.App, args []string) (*journal.Conversation, error) {
	if len(args) == 1 {
		return a.Find(args[0])
	}
	folder, err := workingFolder()
	if err != nil {
		return nil, err
	}
	conversation, err := a.Latest(folder)
	if conversation == nil && err == nil {
		err = app.Usagef("`assay sessions list` shows those of all folders.", "this folder has no conversation")
	}
	return conversation, err
}

func sessionsSearch(c *console) *cobra.Command {
	type hit struct {
		Conversation string    `json:"conversation"`
		ID           string    `json:"id"`
		Time         time.Time `json:"time"`
		Speaker      string    `json:"speaker"`
		Text         string    `json:"text"`
	}
	var limit int
	cmd := &cobra.Command{
		Use: "search QUERY", Short: "Find messages by their words, the best first", Example: "  assay sessions search -- staging database",
		Args: arguments(1, -1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			if err := checkLimit(limit); err != nil {
				return err
			}
			query := strings.Join(args, " ")
			entries, err := a.Store.Search(ctx, journal.Query{Text: query, Limit: limit})
			if err != nil {
				return err
			}
			hits := []hit{}
			for _, entry := range entries {
				hits = append(hits, hit{entry.Conversation, strconv.FormatInt(entry.Seq, 10), entry.Time, entry.Speaker(), entry.Text()})
			}
			return c.report(hits, func() {
				if len(hits) == 0 {
					c.progress("Nothing matches.")
				}
				for _, h := range hits {
					c.printf("%s #%s %s, %s\n  %s", h.Conversation, h.ID, h.Speaker, h.Time.Format(minuteLayout), search.Excerpt(h.Text, query))
				}
			})
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 10, "show at most `N`")
	return cmd
}
