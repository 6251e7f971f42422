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
	if c.interactive() {
		return app.User{Prompter: c, Asker: c, Yes: yes}
	}
	return app.User{Yes: yes}
}

func (c *console) operator() app.Operator {
	if c.interactive() {
		return app.Operator{Warn: c.notice, AskHidden: c.askHidden}
	}
	return app.Operator{Warn: c.notice}
}

// Prompt shows the whole call, never a shortened one. Anything but a typed yes is a no.
func (c *console) Prompt(ctx context.Context, call tool.Call, reason string) (tool.Answer, error) {
	shown := call.Effects.Command
	if shown == "" {
		shown = call.Name + "\n" + journal.Entry{Body: &journal.Call{Call: call}}.Text()
	}
	c.line(&c.err, bold, text.Indent(shown, "    "))
	c.notice("This needs approval because it " + reason + ".")
	answer, err := c.askFresh(ctx, "Allow it? y = once, c = this conversation, a = always here [y/c/a/N] ")
	return map[string]tool.Answer{
		"y": tool.Once, "yes": tool.Once, "c": tool.ForConversation, "a": tool.Always, "always": tool.Always,
	}[strings.ToLower(strings.TrimSpace(answer))], err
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
