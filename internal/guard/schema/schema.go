// Package schema holds an answer to a JSON Schema: it asks for a repair once,
// and then fails. Users' tasks and Assay's own roles use it alike.
package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// MaxBytes bounds a schema, which is sent to the model whole.
const MaxBytes = 64 << 10

const nudgeReason = "schema"

// Schema is an agent.Briefer that states the schema, and an agent.Reviewer that enforces it.
type Schema struct {
	source   string
	resolved *jsonschema.Resolved
}

// Compile checks a schema of draft 2020-12 or 07. It fetches no remote reference.
func Compile(source string) (*Schema, error) {
	if len(source) > MaxBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", MaxBytes>>10)
	}
	var compact bytes.Buffer
	if err := json.Unmarshal([]byte(source), new(any)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not JSON: %w", 1+strings.Count(source[:syntax.Offset], "\n"), err)
		}
		return nil, errors.New("it holds a number that is out of range")
	}
	if err := json.Compact(&compact, unwrap([]byte(source))); err != nil {
		return nil, err
	}
	var document any
	if err := json.Unmarshal(compact.Bytes(), &document); err != nil {
		return nil, err
	}
	if err := vet(document); err != nil {
		return nil, err
	}
	// The library reads what was vetted: from the source it would merge repeated keys.
	vetted, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(vetted, &parsed); err != nil {
		return nil, fmt.Errorf("it is JSON, but not a schema: %w", err)
	}
	resolved, err := parsed.Resolve(&jsonschema.ResolveOptions{BaseURI: defaultBase})
	if err != nil {
		return nil, err
	}
	return &Schema{compact.String(), resolved}, nil
}

// unwrap takes a schema out of the envelopes that OpenAI's API puts it in.
func unwrap(source []byte) []byte {
	var envelope map[string]json.RawMessage
	if json.Unmarshal(source, &envelope) != nil || envelope["type"] != nil && string(envelope["type"]) != `"json_schema"` || envelope["properties"] != nil {
		return source
	}
	for _, key := range []string{"response_format", "json_schema", "schema"} {
		if inner := envelope[key]; bytes.HasPrefix(inner, []byte("{")) {
			return unwrap(inner)
		}
	}
	return source
}

// Brief implements agent.Briefer.
func (s *Schema) Brief(context.Context, *agent.Turn) (string, error) {
	return "Your final answer must be one JSON value and nothing else, valid under this JSON Schema:\n" + s.source, nil
}

// Review implements agent.Reviewer. It leaves only the JSON as the answer.
func (s *Schema) Review(_ context.Context, turn *agent.Turn) (*journal.Nudge, error) {
	value, err := s.extract(turn.Answer)
	if err == nil {
		turn.Answer = value
		return nil, nil
	}
	problem := text.Line(err.Error(), 600)
	if turn.Nudged(nudgeReason) > 0 {
		return nil, fmt.Errorf("the answer does not fit the schema, even after one repair: %s", problem)
	}
	return &journal.Nudge{Reason: nudgeReason, Text: "Your answer does not fit the schema: " + problem + "\nReply with the corrected JSON alone."}, nil
}

// extract forgives the wrappings that models add: a think block, a code fence.
func (s *Schema) extract(answer string) (string, error) {
	answer = strings.TrimSpace(answer)
	if _, rest, found := strings.Cut(answer, "</think>"); found && strings.HasPrefix(answer, "<think>") {
		answer = strings.TrimSpace(rest)
	}
	if pieces := strings.Split("\n"+answer, "\n```"); len(pieces) == 3 {
		_, fenced, _ := strings.Cut(pieces[1], "\n")
		answer = strings.TrimSpace(fenced)
	}
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return "", fmt.Errorf("it is not JSON (%w)", err)
	}
	return answer, s.resolved.Validate(value)
}
