package app

import (
	"context"
	"encoding/json"

	"github.com/assay-agent/assay/internal/agent"
)

// ContextReport is the size of what a new conversation sends before the user's words.
type ContextReport struct {
	TotalBytes      int           `json:"total_bytes"`
	Parts           []ContextPart `json:"parts"`
	EstimatedTokens int           `json:"estimated_tokens"`
}

// ContextPart is one piece of the fixed prefix.
type ContextPart struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

// Context measures the fixed prefix of a new conversation in folder. It needs no model.
func (a *App) Context(ctx context.Context, folder string, warn func(string)) (ContextReport, error) {
	models, err := a.models()
	if err != nil {
		models.main = keyless{a.Config.Model, err}
	}
	session := a.assemble(NewConversation(folder), User{}, models)
	defer session.Close()

	var report ContextReport
	add := func(name string, bytes int) {
		report.Parts = append(report.Parts, ContextPart{name, bytes})
		report.TotalBytes += bytes
	}
	parts, err := session.promptParts(func() int { return models.main.Info(ctx).ContextWindow }, warn)
	if err != nil {
		return report, err
	}
	for _, part := range parts {
		add(part.Name, len(part.Text))
	}
	for _, spec := range session.agent.Door.Tools.Specs() {
		encoded, err := json.Marshal(spec)
		if err != nil {
			return report, err
		}
		add("tool "+spec.Name, len(encoded))
	}
	report.EstimatedTokens = agent.EstimateTokens(report.TotalBytes)
	return report, nil
}
