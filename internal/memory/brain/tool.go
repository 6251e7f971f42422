package brain

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
)

type toolArgs struct {
	Page       string   `json:"page" enum:"brief,decisions,timeline,questions"`
	Text       string   `json:"text,omitempty" jsonschema:"what to append; leave out to list the page's entries with their ids"`
	Reason     string   `json:"reason,omitempty" jsonschema:"why; a decision needs it"`
	Rejected   []string `json:"rejected,omitempty" jsonschema:"a decision's alternatives, each with why not"`
	Supersedes string   `json:"supersedes,omitempty" jsonschema:"id of the entry that this replaces, or of the question that it answers"`
	Project    string   `json:"project,omitempty" jsonschema:"only if not the working folder's"`
	Offset     int      `json:"offset,omitempty" hidden:"true"`
}

// Desk is a conversation's way to the brains. As a briefer it says where the project's is.
type Desk struct {
	Shelf  Shelf
	Folder string

	told bool
}

// Tool returns the tool that appends.
func (d *Desk) Tool() *tool.Tool {
	return tool.New(tool.Def[toolArgs]{
		Name:        "brain",
		Description: "Append to the project's lasting record, which other agents share: its brief, a decision, an event or an open question.",
		Keywords:    "project record decision adr timeline question brief log",
		Effects: func(args toolArgs) tool.Effects {
			page, _ := ParsePage(args.Page)
			return tool.Effects{Decides: page == Decisions && args.Text != "" && args.Reason != ""}
		},
		Run: d.run,
	})
}

func (d *Desk) run(ctx context.Context, args toolArgs) tool.Result {
	page, err := ParsePage(args.Page)
	if err != nil {
		return tool.Failf(tool.ClassLasting, "%v.", err)
	}
	brain, err := d.Shelf.Of(args.Project, d.Folder)
	if err != nil {
		return failure(err)
	}
	if args.Text+args.Reason+args.Supersedes == "" && len(args.Rejected) == 0 {
		entries, err := brain.Entries(page)
		if err != nil {
			return failure(err)
		}
		return tool.Page(ctx, cmp.Or(Render(entries), "That page is empty."), args.Offset)
	}
	receipt, err := brain.Append(ctx, Note{page, withSources(args.Text, agent.Untrusted(ctx)), args.Reason, args.Rejected, args.Supersedes})
	if err != nil {
		return failure(err)
	}
	result := tool.OK("Recorded as " + receipt.ID + " in " + receipt.Path)
	result.Paths = []string{receipt.Path}
	if !receipt.Committed {
		result.Notes = []tool.Note{{Kind: "brain_uncommitted", Text: receipt.Warning, TellUser: true}}
	}
	return result
}

func failure(err error) tool.Result {
	if errors.Is(err, ErrInvalid) {
		return tool.Failf(tool.ClassLasting, "%v.", err)
	}
	return tool.Failf(tool.ClassEnvironment, "%v.", err)
}

// Brief implements agent.Briefer.
func (d *Desk) Brief(context.Context, *agent.Turn) (string, error) {
	if d.told {
		return "", nil
	}
	line := d.Standing()
	d.told = line != ""
	return line, nil
}

// Standing implements agent.View.
func (d *Desk) Standing() string {
	brain, err := d.Shelf.Of("", d.Folder)
	if err != nil || !brain.Exists() {
		return ""
	}
	return "Project brain: " + brain.Dir + " (" + strings.Join(brain.Contents(), ", ") + "). Read by path; append with the brain tool."
}

// Apply implements agent.View.
func (*Desk) Apply(journal.Entry) {}

// Reset implements agent.View.
func (d *Desk) Reset() { d.told = false }
