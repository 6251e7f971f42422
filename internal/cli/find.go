package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/surgical"
	"github.com/assay-agent/assay/internal/text"
)

func findCommand(c *console) *cobra.Command {
	var tokens int
	cmd := &cobra.Command{
		Use: "find [QUERY]", Short: "Print the parts of this folder that bear on a question or a stack trace",
		Example: `  assay context find "where are retries limited?"
  npm test 2>&1 | assay context find - "login crashes"`,
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			folder, err := workingFolder()
			if err != nil {
				return err
			}
			input, err := new(runFlags).input(ctx, &view{console: c}, args)
			if err != nil {
				return err
			}
			found, err := a.FindContext(ctx, folder, input.Text+"\n"+input.Piped, tokens)
			if err != nil {
				return err
			}
			return c.report(found, func() {
				for _, excerpt := range found.Excerpts {
					heading, lines, _ := strings.Cut(surgical.Render([]surgical.Excerpt{excerpt}), "\n")
					c.line(&c.out, cyan, heading)
					c.printf("%s", lines)
				}
				for _, note := range found.Notes {
					c.notice(note)
				}
				if len(found.Excerpts) > 0 {
					c.progress(fmt.Sprintf("· about %d tokens, out of %s", found.Tokens, text.Count(found.Files, "file")))
				}
			})
		}),
	}
	cmd.Flags().IntVar(&tokens, "tokens", surgical.DefaultTokens, "return at most about `N` tokens")
	return cmd
}
