package directive

import (
	"cmp"
	"context"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	noteKind = "directives"
	changed  = "The user's directives have changed. These replace any earlier list:\n"
	none     = opening + "None.\n" + closing
)

// Keeper keeps one conversation told of the rules. The system prompt holds
// those from when it was frozen, and a later change goes with the next message.
type Keeper struct {
	Book Book

	system string
	update string // the latest change that the model was told of
}

// Apply notes what the model has been told.
func (k *Keeper) Apply(entry journal.Entry) {
	switch body := entry.Body.(type) {
	case *journal.Prefix:
		k.system = body.System
	case *journal.Request:
		if strings.Contains(body.Context, changed) {
			k.update = body.Context
		}
	case *journal.Result:
		for _, note := range body.Notes {
			if note.Kind == noteKind {
				k.update = note.Text
			}
		}
	}
}

// Reset implements agent.View.
func (k *Keeper) Reset() { k.system, k.update = "", "" }

// Standing is empty: after a compaction the new system prompt holds the rules.
func (*Keeper) Standing() string { return "" }

// Brief attaches a change to a request.
func (k *Keeper) Brief(context.Context, *agent.Turn) (string, error) {
	if k.system == "" {
		return "", nil // the prompt is being made now
	}
	return k.news()
}

// Inspect attaches a change that was made during a turn to its next result.
func (k *Keeper) Inspect(_ context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	// A store that cannot be read ends the turn when this result is written.
	if news, _ := k.news(); news != "" {
		result.Notes = append(result.Notes, tool.Note{Kind: noteKind, Text: news})
	}
}

func (k *Keeper) news() (string, error) {
	rules, err := k.Book.List()
	if err != nil {
		return "", err
	}
	told, current := cmp.Or(k.update, k.system), cmp.Or(Render(rules), none)
	if strings.Contains(told, current) || len(rules) == 0 && !strings.Contains(told, opening) {
		return "", nil
	}
	return changed + current, nil
}
