package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/sandbox/disk"
	"github.com/assay-agent/assay/internal/surgical"
	"github.com/assay-agent/assay/internal/surgical/trace"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const findToolName = "find_context"

type findArgs struct {
	Query  string `json:"query,omitempty" jsonschema:"A question or a stack trace; leave out to use this turn's latest trace"`
	Path   string `json:"path,omitempty" jsonschema:"The project's folder"`
	Tokens int    `json:"tokens,omitempty" jsonschema:"Size of the result, 2000 by default"`
}

func (f *files) findTool() *tool.Tool {
	root := func(args findArgs) string { return f.helper.Resolve(cmp.Or(args.Path, f.helper.Workspace())) }
	return tool.New(tool.Def[findArgs]{
		Name:        findToolName,
		Description: "Get the few parts of a project that bear on a question or a stack trace: the failing code, its definitions and schema, their callers and writers.",
		Keywords:    "surgical relevant code bug crash error traceback exception panic where repository locate",
		Effects:     func(args findArgs) tool.Effects { return tool.Effects{Reads: []string{root(args)}} },
		Run: func(ctx context.Context, args findArgs) tool.Result {
			query := cmp.Or(strings.TrimSpace(args.Query), latestTrace(agent.TurnOf(ctx)))
			if query == "" {
				return failure(ctx, errors.New(`"query" is empty and this turn has no stack trace; give a question or a trace`))
			}
			tokens := min(max(cmp.Or(args.Tokens, surgical.DefaultTokens), surgical.MinTokens), surgical.Tokens(tool.OutputLimit(ctx)))
			found, err := f.find(ctx, root(args), query, tokens)
			if err != nil {
				return failure(ctx, err)
			}
			return tool.OK(fit(ctx, strings.TrimSpace(surgical.Render(found.Excerpts)+strings.Join(found.Notes, "\n"))))
		},
	})
}

// Found is what find_context returns.
type Found struct {
	Excerpts []surgical.Excerpt `json:"excerpts"`
	Tokens   int                `json:"estimated_tokens"`
	Files    int                `json:"files_read"`
	Notes    []string           `json:"notes,omitempty"`
}

// Find does the work of find_context in the helper's workspace.
func Find(ctx context.Context, h *sandbox.Helper, query string, tokens int) (Found, error) {
	return (&files{helper: h}).find(ctx, h.Resolve("."), query, tokens)
}

func (f *files) find(ctx context.Context, root, query string, tokens int) (Found, error) {
	const notesRoom = 150
	limited, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	bytes := surgical.Bytes(tokens) - notesRoom
	answer, err := f.helper.Focus(limited, disk.Question{Root: root, Text: text.Clip(query, surgical.MaxQueryBytes), Bytes: bytes})
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		return Found{}, fmt.Errorf("timed out after %v; search a smaller folder", searchTimeout)
	} else if err != nil {
		return Found{}, err
	}
	found, name := Found{Excerpts: []surgical.Excerpt{}, Files: answer.Read}, f.namer()
	for _, excerpt := range answer.Excerpts {
		// From another folder the paths are longer than those that were measured.
		excerpt.Path = name(filepath.Join(root, excerpt.Path))
		if longer := append(found.Excerpts, excerpt); len(surgical.Render(longer)) <= bytes { //nolint:gocritic // kept only if it fits
			found.Excerpts = longer
		}
	}
	found.Tokens = surgical.Tokens(len(surgical.Render(found.Excerpts)))
	if len(found.Excerpts) == 0 {
		found.Notes = append(found.Notes, fmt.Sprintf("Nothing in %s matches. Try a name from the code, or an error's words.", text.Count(answer.Read, "file")))
	}
	if answer.Partial {
		found.Notes = append(found.Notes, "[Only part of this tree was listed. Search a smaller folder.]")
	} else if answer.Unread > 0 {
		found.Notes = append(found.Notes, fmt.Sprintf("[Not read: %s, unreadable or beyond the size limits.]", text.Count(answer.Unread, "file")))
	}
	return found, nil
}

// latestTrace is a turn's latest stack trace, with the request that explains it.
func latestTrace(turn *agent.Turn) string {
	if turn == nil {
		return ""
	}
	for _, step := range slices.Backward(turn.Steps()) {
		if failedWithTrace(step.Result) {
			return turn.Request.Text + "\n" + step.Result.Text
		}
	}
	if request := turn.Request.Whole(); holdsTrace(request) {
		return request
	}
	return ""
}

func holdsTrace(s string) bool { return trace.Holds(text.Clip(s, surgical.MaxQueryBytes)) }

func failedWithTrace(result tool.Result) bool {
	return result.Status == tool.StatusFailed && holdsTrace(result.Text)
}

// Pointer tells the model of find_context when it meets a stack trace, once a
// turn. That way the tool's description need not be in every request.
type Pointer struct{ told *agent.Turn }

const pointer = `To see the code behind this stack trace, with its schema, callers and writers, use tool_call({"name": "` + findToolName + `", "arguments": {}}).`

// Brief implements agent.Briefer.
func (p *Pointer) Brief(_ context.Context, turn *agent.Turn) (string, error) {
	if !holdsTrace(turn.Request.Whole()) {
		return "", nil
	}
	p.told = turn
	return pointer, nil
}

// Inspect implements tool.Inspector.
func (p *Pointer) Inspect(ctx context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	if turn := agent.TurnOf(ctx); turn != p.told && failedWithTrace(*result) {
		p.told, result.Notes = turn, append(result.Notes, tool.Note{Kind: findToolName, Text: pointer})
	}
}
