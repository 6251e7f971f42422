package evolve

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

//go:embed prompt.md
var prompt string

// Purpose marks the conversations of evolution. They are asked for, so no daily allowance counts them.
const Purpose journal.Purpose = "evolution"

const (
	maxTraceBytes  = 120_000 // for one reflection
	reflectionTime = 10 * time.Minute
)

// brief is all that the reflection model is shown in a step.
type brief struct {
	parts     []string
	section   int
	tried     []*journal.Evaluation // on training cases
	refused   []string
	sizeLimit int
}

// bench is the real lab.
type bench struct {
	stage            replay.Stage
	old              ledger.Record // as it is kept, since the live files may change
	cases            map[string]cases.Case
	model, reflector llm.Model
}

func withBody(body string) ledger.Edit {
	return func(r *skill.Revision) error { return r.Edit(skill.Draft{Content: body}) }
}

func (b *bench) keep(body string) (string, error) {
	_, version, err := b.stage.Ledger.Library.Revise(b.old.Skill, withBody(body))
	return version, err
}

func (b *bench) rollout(ctx context.Context, version, caseID string) (*journal.Evaluation, error) {
	attempt := replay.Attempt{Model: b.model, Purpose: Purpose}
	if version != "" {
		kept, err := b.stage.Ledger.Library.At(b.old.Skill, version)
		if err != nil {
			return nil, err
		}
		record := b.old
		record.Skill, record.Version = kept, version
		attempt.Skill = &record
	}
	result, err := b.stage.Replay(ctx, b.cases[caseID], attempt)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, replay.ErrModel) && !errors.Is(err, replay.ErrBudget):
		result.Void = b.quote(err)
	case err != nil:
		return nil, err
	}
	return &journal.Evaluation{Rollout: result.Rollout, Output: result.Check.Output, Void: result.Void, USD: result.Usage.CostUSD}, nil
}

func (b *bench) quote(err error) string {
	return text.Line(b.stage.Maker.Secrets.Text(err.Error()), 300)
}

func (b *bench) reflect(ctx context.Context, about brief) (*journal.Mutation, error) {
	room := maxTraceBytes
	if window := b.reflector.Info(ctx).ContextWindow; window > 0 {
		room = min(room, window*5/4) // about a third of it
	}
	request, err := b.request(about, room)
	if err != nil {
		return nil, err
	}
	reflector := agent.Agent{
		Model: b.reflector, Door: &tool.Door{Tools: tool.NewSet(nil, nil)}, Limits: agent.Limits{Steps: 3, Time: reflectionTime},
		System: func(context.Context) (string, error) { return prompt, nil },
	}
	conversation := journal.NewConversation(Purpose, "", b.old.Skill.Dir())
	turn := reflector.Run(ctx, agent.Open(b.stage.Ledger.Store, conversation), journal.Request{Text: request}, func(agent.Event) {})
	mutation := &journal.Mutation{Reply: turn.Answer, Tokens: turn.End.Usage.Input + turn.End.Usage.Output, Conversation: conversation.ID}
	refusal, refused := errors.AsType[*llm.Error](turn.Err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case refused && isMissing(refusal):
		return nil, NoReflection(errors.New(b.stage.Maker.Secrets.Text(refusal.Error())))
	case refused:
		mutation.Problem = b.quote(refusal)
	case turn.Err != nil:
		return nil, turn.Err
	case turn.End.Diagnostic != nil:
		mutation.Problem = turn.End.Diagnostic.Reason
	}
	return mutation, nil
}

func isMissing(err *llm.Error) bool {
	return err.Kind == llm.ErrAuth || err.Kind == llm.ErrUnreachable || err.Kind == llm.ErrQuota || err.Status == http.StatusNotFound
}

// NoReflection is the ending of a run whose reflection model cannot be had.
func NoReflection(cause error) *Ending {
	why, advice, _ := strings.Cut(cause.Error(), "\n")
	why = strings.TrimSuffix(text.Line(why, 300), ".") + ". " + text.Line(advice, 300)
	return failure(NoReflector, "The reflection model is missing; it is [roles.reflect], or else [model]. The cause: "+strings.TrimSpace(why))
}

func (b *bench) request(about brief, room int) (string, error) {
	var r strings.Builder
	body := strings.Join(about.parts, "")
	fmt.Fprintf(&r, "<skill name=%q>\n%s\n</skill>\n", b.old.Name, strings.TrimSpace(body))
	for _, e := range about.tried {
		entries, err := b.stage.Ledger.Store.Entries(e.Conversation, 0)
		if err != nil {
			return "", err
		}
		c, verdict := b.cases[e.Case], "failed"
		if e.Pass {
			verdict = "passed"
		}
		trace := journal.Transcript(entries)
		if limit := room / len(about.tried); len(trace) > limit {
			trace = journal.Quote(entries, limit)
		}
		fmt.Fprintf(&r, "\n<record check=%q>\nTask:\n%s\n%sCheck:\n%s\nIts output:\n%s\n</record>\n",
			verdict, text.Indent(c.Task, "  "), trace, text.Indent(c.Check, "  "), text.Indent(e.Output, "  "))
	}
	for _, reason := range about.refused {
		fmt.Fprintf(&r, "\nAn earlier reply was refused: %s.", reason)
	}
	section := about.parts[about.section]
	fmt.Fprintf(&r, "\nRewrite this section, in at most %d bytes:\n<section>\n%s\n</section>", about.sizeLimit-len(body)+len(section), strings.TrimSpace(section))
	return r.String(), nil
}
