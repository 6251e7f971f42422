package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/clarify"
)

// user is the person at the terminal, as far as there is one.
func (c *console) user(yes bool) app.User {
	var user app.User
	if c.interactive() {
		user = app.User{Approver: c, Asker: c}
	}
	if yes {
		user.Approver = tool.ApproveAll{}
	}
	return user
}

// Approve shows the whole call, never a shortened one, and takes only a typed yes.
func (c *console) Approve(ctx context.Context, call tool.Call, reason string) (bool, error) {
	shown := call.Effects.Command
	if shown == "" {
		shown = call.Name + "\n" + journal.Entry{Body: &journal.Call{Call: call}}.Text()
	}
	c.line(&c.err, bold, text.Indent(shown, "    "))
	c.notice("This needs approval because it " + reason + ".")
	answer, err := c.askFresh(ctx, "Allow it? [y/N] ")
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes", err
}

// Ask puts the model's question to the user.
func (c *console) Ask(ctx context.Context, question clarify.Question) (string, error) {
	c.line(&c.err, bold, question.Question)
	for i, choice := range question.Choices {
		c.line(&c.err, plain, fmt.Sprintf("  %d. %s", i+1, choice))
	}
	if question.MultiSelect {
		c.progress("You can name several, such as 1,3.")
	}
	return c.askFresh(ctx, "Your answer: ")
}
