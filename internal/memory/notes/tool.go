package notes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// ToolName is the name of the tool that writes notes.
const ToolName = "memory"

const maxFound = 10

type operation struct {
	Action  string `json:"action,omitempty" enum:"add,replace,remove,search"`
	Content string `json:"content,omitempty" jsonschema:"one sentence, in the user's exact words if they said it; or the query"`
	OldText string `json:"old_text,omitempty" jsonschema:"a part of the note to replace or remove"`
}

type memoryArgs struct {
	Target string `json:"target,omitempty" enum:"user,memory"`
	operation
	Operations []operation `json:"operations,omitempty" hidden:"true"`
}

// Tool lets the agent change the notes and search the facts.
func (b Book) Tool(rules func() (fact.Rules, error)) *tool.Tool {
	return tool.New(tool.Def[memoryArgs]{
		Name:        ToolName,
		Description: "Keep a lasting fact about the user or their work for later conversations.",
		Keywords:    "remember note fact preference recall",
		Run: func(ctx context.Context, args memoryArgs) tool.Result {
			inForce, err := rules()
			if err != nil {
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			if args.Action == "search" {
				return b.search(ctx, args.Content, inForce)
			}
			return b.change(ctx, args, inForce)
		},
	})
}

func (b Book) change(ctx context.Context, args memoryArgs, rules fact.Rules) tool.Result {
	entries, err := agent.TurnOf(ctx).Conversation().Entries(0)
	if err != nil {
		return tool.Failf(tool.ClassUnknown, "%v", err)
	}
	if args.operation != (operation{}) || len(args.Operations) == 0 {
		args.Operations = slices.Insert(args.Operations, 0, args.operation)
	}
	changes := make([]Change, len(args.Operations))
	for i, op := range args.Operations {
		if changes[i], err = op.change(entries); err != nil {
			return tool.Failf(tool.ClassLasting, "Nothing was saved: %v.", err)
		}
		if !changes[i].Stated {
			changes[i].Source.Untrusted = agent.Untrusted(ctx)
		}
		if err := rules.Reworded(changes[i].Text); err != nil {
			return tool.Refusef("Not saved: %v. Only the user can change one, with `assay directives`.", err)
		}
	}
	file := Memory
	if args.Target == "user" {
		file = User
	}
	switch news, err := b.Apply(file, changes...); {
	case errors.Is(err, fact.ErrStated):
		return tool.Refusef("Not saved: %v. To replace it, give the user's own newer sentence as content. To erase it, they can run `assay memory forget` with its number.", err)
	case errors.Is(err, fact.ErrInvalid):
		return tool.Failf(tool.ClassLasting, "%v.", err)
	case err != nil:
		return tool.Failf(tool.ClassUnknown, "%v", err)
	default:
		result := tool.OK("Done.")
		result.Notes = []tool.Note{{Kind: "memory", TellUser: true, Text: text.Clip(strings.Join(news, "\n"), tool.OutputLimit(ctx)/2)}}
		return result
	}
}

func (op operation) change(entries []journal.Entry) (Change, error) {
	change := Change{Text: strings.TrimSpace(op.Content), Old: strings.TrimSpace(op.OldText), Source: journal.FactSource{Kind: fact.FromConversation}}
	switch {
	case op.Action == "search":
		return change, errors.New("a search cannot be one of several operations")
	case op.Action == "remove":
		if change.Old, change.Text = cmp.Or(change.Old, change.Text), ""; change.Old == "" {
			return change, errors.New("remove needs old_text")
		}
	case change.Text == "":
		return change, fmt.Errorf("%s needs content", cmp.Or(op.Action, "add"))
	case op.Action == "replace" && change.Old == "":
		return change, errors.New("replace needs old_text")
	case op.Action == "add":
		change.Old = ""
	}
	cited, stated := fact.Quotes(entries, change.Text)
	for _, entry := range entries {
		if _, ok := entry.Body.(*journal.Request); ok && !stated {
			cited = fact.Cite(entry) // the turn in which it was inferred
		}
	}
	change.Stated, change.Source.Evidence = stated, []journal.Citation{cited}
	return change, nil
}

func (b Book) search(ctx context.Context, query string, rules fact.Rules) tool.Result {
	matches, err := b.Facts.Search(ctx, query, maxFound)
	if err != nil {
		return tool.Failf(tool.ClassUnknown, "%v", err)
	}
	var found string
	for _, match := range matches {
		if line := fact.Line(match.Fact); rules.Reworded(match.Text) == nil && len(found)+len(line) <= tool.OutputLimit(ctx) {
			found += line
		}
	}
	return tool.OK(cmp.Or(found, "No fact matches. "+journal.SearchTool+" searches past conversations."))
}
