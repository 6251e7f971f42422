// Package transcribe turns a voice note into text, through an API like OpenAI's /audio/transcriptions.
package transcribe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/gateway/chat"
	"github.com/assay-agent/assay/internal/gateway/chat/rest"
)

// Endpoint is such an API.
type Endpoint struct {
	BaseURL, Model string
	Key            string // may be empty
}

// Transcribe returns the words in a recording, whose name must end in its format.
func (e Endpoint) Transcribe(ctx context.Context, note chat.File) (string, error) {
	client := rest.Client{Base: strings.TrimSuffix(e.BaseURL, "/"), Advice: "check transcription.key_env"}
	if e.Key != "" {
		client.Header, client.Secrets = rest.Bearer(e.Key), []string{e.Key}
	}
	if name, isOgg := strings.CutSuffix(note.Name, ".opus"); isOgg { // OpenAI refuses that ending
		note.Name = name + ".ogg"
	}
	var answer struct {
		Text *string `json:"text"`
	}
	err := client.Do(ctx, rest.Request{Path: "/audio/transcriptions", Upload: &rest.Upload{Fields: map[string]string{"model": e.Model, "response_format": "json"}, Field: "file", File: &note}}, &answer)
	if err == nil && answer.Text == nil {
		err = errors.New("its answer has no text")
	}
	if err != nil {
		return "", fmt.Errorf("the transcription endpoint failed: %w", err)
	}
	return strings.TrimSpace(*answer.Text), nil
}
