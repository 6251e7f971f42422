package app

import (
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// obstacles says what stood in the way of a conversation that nobody watched, and of its subagents:
// each call that was not allowed, and a last call that was stopped or whose subagents did not finish.
// Without that, work that could not be done would look like work that found nothing to do.
func (a *App) obstacles(conversation string) (met []string, err error) {
	entries, err := a.Store.Entries(conversation, 0)
	if err != nil {
		return nil, err
	}
	var last string
	for _, entry := range entries {
		result, ok := entry.Body.(*journal.Result)
		if !ok {
			continue
		}
		for _, sub := range result.Subagents {
			theirs, err := a.obstacles(sub.Conversation)
			if err != nil {
				return nil, err
			}
			met = append(met, theirs...)
		}
		switch last = ""; {
		case result.Status == tool.StatusRefused && result.Class == "":
			met = append(met, result.Text)
		case result.Status == tool.StatusRefused:
			last = result.Text
		case result.Status == tool.StatusFailed && result.Denied:
			last = "The sandbox stopped a command: " + text.Line(text.Tail(result.Text, 600), 600)
		case result.Status == tool.StatusFailed && len(result.Subagents) > 0:
			last = "A subagent did not finish: " + text.Line(result.Text, 600)
		}
	}
	if last = strings.TrimSpace(last); last != "" {
		met = append(met, last)
	}
	return met, nil
}
