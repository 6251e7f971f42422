package app

import (
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/surgical"
	"github.com/assay-agent/assay/internal/tool/files"
)

// FindContext picks from folder what bears on a query. It sees and shows only what the agent's tool would.
func (a *App) FindContext(ctx context.Context, folder, query string, tokens int) (files.Found, error) {
	switch {
	case strings.TrimSpace(query) == "":
		return files.Found{}, Usagef("Give a question, or pipe in a stack trace.", "there is no query")
	case tokens < surgical.MinTokens || tokens > surgical.MaxTokens:
		return files.Found{}, Usagef("", "--tokens must be from %d to %d, not %d", surgical.MinTokens, surgical.MaxTokens, tokens)
	}
	if err := a.Home.unlock(); err != nil {
		return files.Found{}, err
	}
	studyAround(ctx, a.Home.secrets, folder)
	helper := a.Home.newHelper(a.Config, folder)
	defer helper.Close()
	found, err := files.Find(ctx, helper, query, tokens)
	for i, excerpt := range found.Excerpts {
		found.Excerpts[i].Text = a.Home.secrets.Text(excerpt.Text)
	}
	return found, err
}
