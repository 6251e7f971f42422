package cli

import (
	"cmp"
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const minuteLayout = "2006-01-02 15:04"

func sessionsCommand(c *console) *cobra.Command {
	return group("sessions", "List, search, import, export and erase conversations",
		sessionsList(c), sessionsShow(c), sessionsSearch(c), sessionsImport(c), sessionsExport(c), sessionsRename(c), sessionsDelete(c), sessionsPrune(c), sessionsPurge(c))
}

func sessionsList(c *console) *cobra.Command {
	var filter journal.Filter
	var owner func() journal.Owner
	cmd := &cobra.Command{
		Use: "list", Short: "List conversations, the latest first", Example: "  assay sessions list --limit 5",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error {
			filter.Asker = owner()
			return c.listConversations(a, filter)
		}),
	}
	owner = ownerFlags(cmd)
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "list at most `N`")
	cmd.Flags().BoolVar(&filter.Background, "all", false, "include Assay's own, such as reflection")
	return cmd
}

func (c *console) listConversations(a *app.App, filter journal.Filter) error {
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
			if purpose := conversation.Purpose; purpose == journal.PurposeTask || purpose == journal.PurposeJob {
				title = "(" + string(purpose) + ") " + title
			} else if purpose != journal.PurposeChat {
				title = "(" + string(purpose) + " for " + conversation.Parent + ")"
			}
			rows = append(rows, []string{conversation.ID, conversation.Updated.Format(minuteLayout), strconv.Itoa(conversation.Turns), text.Line(title, max(c.out.width()-52, 20))})
		}
		c.table(rows)
	})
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
				c.printf("Conversation %s, started %s in %s\n\n%s", conversation.ID, conversation.Started.Format(minuteLayout), cmp.Or(conversation.Folder, "an imported file"), journal.Transcript(entries))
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
