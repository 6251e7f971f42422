package app

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/agent/prompt"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/window"
)

// ContextReport is what fills the window of a conversation's next request.
type ContextReport struct {
	TotalBytes      int           `json:"total_bytes"`
	Parts           []window.Part `json:"parts"`
	EstimatedTokens int           `json:"estimated_tokens"`
	Window          int           `json:"window"` // in tokens, or 0 if nobody knows
	LowSignalBytes  int           `json:"low_signal_bytes"`
	Advice          []string      `json:"advice"`
	Conversation    string        `json:"conversation,omitempty"`
}

// Context measures a conversation, which may be a new one. It needs no model.
func (a *App) Context(ctx context.Context, record *journal.Conversation, warn func(string)) (ContextReport, error) {
	models, err := a.models()
	if err != nil {
		models.main = keyless{a.Config.Model, err}
	}
	session := a.assemble(record, User{}, models)
	defer session.Close()
	return session.Context(ctx, warn)
}

// Context measures the fixed prefix and the messages so far.
func (s *Session) Context(ctx context.Context, warn func(string)) (ContextReport, error) {
	if err := s.conversation.Refresh(); err != nil {
		return ContextReport{}, err
	}
	report, request := ContextReport{Window: s.Model(ctx).ContextWindow}, s.conversation.Request()
	prefix, err := s.prefixParts(ctx, request, report.Window, warn)
	if err != nil {
		return report, err
	}
	var tally window.Tally
	tally.Update(request.Messages)
	report.Parts, report.LowSignalBytes, report.Advice = append(report.Parts, prefix...), tally.LowSignalBytes, window.Advise(prefix, &tally)
	report.Parts = append(report.Parts, tally.Parts...)
	for _, part := range report.Parts {
		report.TotalBytes += part.Bytes
	}
	if report.EstimatedTokens = agent.EstimateTokens(report.TotalBytes); len(request.Messages) > 0 {
		report.Conversation, report.EstimatedTokens = s.ID(), s.conversation.Tokens()
	}
	return report, nil
}

// prefixParts measures the prefix of a request or, if it has none yet, the one that it would get.
func (s *Session) prefixParts(ctx context.Context, request llm.Request, tokens int, warn func(string)) (parts []window.Part, err error) {
	sources, err := s.promptParts(ctx, func() int { return tokens }, warn)
	if err != nil {
		return nil, err
	}
	if request.System == "" {
		request.System, request.Tools = prompt.Join(sources), s.agent.Door.Tools.Specs()
	}
	for _, source := range sources {
		if before, after, found := strings.Cut(request.System, source.Text); found {
			parts, request.System = append(parts, window.Part{Name: source.Name, Bytes: len(source.Text)}), before+after
		}
	}
	if rest := strings.TrimSpace(request.System); rest != "" {
		parts = append(parts, window.Part{Name: "prompt, since edited", Bytes: len(rest)})
	}
	for _, spec := range request.Tools {
		encoded, err := json.Marshal(spec)
		if err != nil {
			return nil, err
		}
		parts = append(parts, window.Part{Name: "tool " + spec.Name, Bytes: len(encoded)})
	}
	return parts, nil
}

// Compress summarises the conversation now. Focus, if any, is what to keep most of.
func (s *Session) Compress(ctx context.Context, focus string, emit func(agent.Event)) (agent.Compressed, error) {
	compressed, err := s.agent.Compress(ctx, s.conversation, s.app.Home.secrets.Text(focus), emit)
	if errors.Is(err, agent.ErrNothingToCompress) && s.IsNew() {
		return compressed, Usagef("To compress this folder's latest conversation: assay run --continue /compress", "%v in a new conversation", err)
	} else if errors.Is(err, agent.ErrNothingToCompress) {
		emit(agent.Event{Delta: llm.Delta{Kind: llm.DeltaNotice, Text: "There is nothing new to compress."}})
		return agent.Compressed{Before: s.conversation.Tokens(), After: s.conversation.Tokens()}, nil
	}
	return compressed, err
}

// essentials are what the model is told again when its context is diluted.
func (s *Session) essentials() (string, error) {
	rules, err := s.app.renderDirectives()
	return strings.TrimSpace(rules + "\n" + s.goal.Standing()), err
}

// IdleReport is the report of work that took no turn.
func (s *Session) IdleReport(answer string, usage llm.Usage) Report {
	return Report{Conversation: s.ID(), Status: journal.StatusDone, Answer: answer, Usage: usage, Skills: []string{}, Unverified: []string{}}
}
