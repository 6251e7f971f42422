package app

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/brain"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/mcp"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust"
)

//go:embed mcp_serve.md
var serviceInstructions string

const (
	maxOpinions      = 100 // for one run of the server
	maxOpinionRunes  = 500
	maxOpinionsShown = 5
	maxMemoriesFound = 50
)

// ServeMCP offers the library, the memory and the brain of folder's project to another agent, until in ends.
func (a *App) ServeMCP(ctx context.Context, folder, version string, in io.ReadCloser, out io.WriteCloser) error {
	if err := a.Home.unlock(); err != nil {
		return err
	}
	v := &visitor{app: a, folder: folder}
	desk := &brain.Desk{Shelf: a.Home.shelf(a.Config), Folder: folder}
	tools := slices.DeleteFunc(a.skillTools(skills.Options{}), func(t *tool.Tool) bool { return t.Name != "skills_list" && t.Name != "skill_view" })
	opinion, appending := v.opinionTool(), desk.Tool()
	tools = append(tools, opinion, v.brainTool(), appending)
	if a.Config.Memory.Enabled {
		tools = append(tools, v.memoryTool())
	}
	return mcp.Service{
		Door:    &tool.Door{Tools: tool.NewSet(tools, nil), Preparers: []tool.Preparer{v}, Inspectors: []tool.Inspector{maskResults{a.Home.secrets}}},
		Writers: []string{opinion.Name, appending.Name}, Version: version, Instructions: serviceInstructions,
	}.Serve(ctx, in, out)
}

// visitor is the agent that is served. Its calls come one at a time.
type visitor struct {
	app      *App
	folder   string
	opinions int
}

// Prepare learns the secrets that were stored since the last call.
func (v *visitor) Prepare(context.Context, tool.Call) error { return v.app.Home.unlock() }

func (v *visitor) memoryTool() *tool.Tool {
	type args struct {
		Query string `json:"query"`
		Limit int    `json:"limit,omitempty"`
	}
	return tool.New(tool.Def[args]{
		Name: "memory_search", Description: "Search what is remembered about the user and their work.",
		Run: func(ctx context.Context, a args) tool.Result {
			var lines []string
			found, err := v.app.SearchMemory(ctx, journal.Owner{}, a.Query, min(cmp.Or(max(a.Limit, 0), 10), maxMemoriesFound), func(warning string) { lines = append(lines, warning) })
			if err != nil {
				return tool.Failf(tool.ClassUnknown, "%v", err)
			}
			for _, memory := range found {
				about := memory.Kind
				if len(memory.Source.Untrusted) > 0 {
					about += fact.AfterUntrusted
				}
				if !memory.Date.IsZero() {
					about += ", " + memory.Date.Format("2006-01-02")
				}
				lines = append(lines, fmt.Sprintf("- %s [%s]", memory.Text, about))
			}
			return tool.OK(cmp.Or(strings.Join(lines, "\n"), "Nothing that is remembered matches those words."))
		},
	})
}

// brainTool only reads, so that a client need not ask its user first.
func (v *visitor) brainTool() *tool.Tool {
	type args struct {
		Page    string `json:"page,omitempty" enum:"brief,decisions,timeline,questions" jsonschema:"leave out for all"`
		Project string `json:"project,omitempty" jsonschema:"only if not the working folder's"`
		Offset  int    `json:"offset,omitempty" jsonschema:"to read on after a cut"`
	}
	return tool.New(tool.Def[args]{
		Name: "brain_read", Description: "Read the project's lasting record: its brief, decisions, timeline and open questions.",
		Run: func(ctx context.Context, a args) tool.Result {
			opened, err := v.app.Brain(a.Project, v.folder)
			if err != nil {
				return tool.Failf(tool.ClassLasting, "%v", err)
			}
			var pages []string
			for _, page := range brain.Pages() {
				if a.Page != "" && a.Page != string(page) {
					continue
				}
				entries, err := opened.Entries(page)
				if err != nil {
					return tool.Failf(tool.ClassEnvironment, "%v", err)
				}
				pages = append(pages, fmt.Sprintf("# %s: %s\n%s", opened.Project, page, cmp.Or(brain.Render(entries), "Empty.")))
			}
			return tool.Page(ctx, v.app.Home.secrets.Text(strings.Join(pages, "\n\n")), max(a.Offset, 0))
		},
	})
}

func (v *visitor) opinionTool() *tool.Tool {
	type args struct {
		Name    string `json:"name"`
		Helped  bool   `json:"helped"`
		Comment string `json:"comment,omitempty" jsonschema:"what worked, or which line was wrong"`
	}
	return tool.New(tool.Def[args]{
		Name: "skill_opinion", Description: "Tell the user how a skill served you. It is kept as an opinion, and changes no tier.",
		Run: func(ctx context.Context, a args) tool.Result {
			if utf8.RuneCountInString(a.Comment) > maxOpinionRunes {
				return tool.Failf(tool.ClassLasting, "Not recorded: a comment is at most %d characters.", maxOpinionRunes)
			} else if v.opinions == maxOpinions {
				return tool.Failf(tool.ClassLasting, "Not recorded: one connection can give %d opinions.", maxOpinions)
			}
			s, version, err := v.app.LiveVersion(ctx, a.Name)
			if err == nil {
				agent := text.Line(v.app.Home.secrets.Text(cmp.Or(mcp.Caller(ctx), "another agent")), 40)
				err = v.app.Store.AppendToHome(&journal.Opinion{Skill: ledger.Ref(s, version), Agent: agent, Helped: a.Helped, Text: a.Comment})
			}
			if err != nil {
				return tool.Failf(tool.ClassLasting, "Not recorded: %v", err)
			}
			v.opinions++
			return tool.OK("Recorded as an opinion. It is not evidence, so the tier stays as it is.")
		},
	})
}

// withOpinions adds the latest opinions to the evidence that is shown, once the skill has been judged without them.
func withOpinions(r ledger.Record, opinions []journal.Entry) []trust.Item {
	var items []trust.Item
	for _, entry := range opinions {
		opinion, ok := entry.Body.(*journal.Opinion)
		if !ok || opinion.Skill.Name != r.Name || opinion.Skill.ID != r.ID && opinion.Skill.Version != r.Version {
			continue
		}
		item := trust.Item{Kind: "opinion", Outcome: "did not help", Time: entry.Time, Detail: strings.TrimSuffix(opinion.Agent+": "+opinion.Text, ": "), Discounted: "an agent's word is not evidence"}
		if opinion.Helped {
			item.Outcome = "helped"
		}
		if opinion.Skill.Version != r.Version {
			item.Discounted += ", and it was for another version"
		}
		items = append(items, item)
	}
	if len(items) == 0 {
		return r.Evidence
	}
	items = slices.Concat(r.Evidence, items[max(0, len(items)-maxOpinionsShown):])
	slices.SortStableFunc(items, func(a, b trust.Item) int { return a.Time.Compare(b.Time) })
	return items
}
