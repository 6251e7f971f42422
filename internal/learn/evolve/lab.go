package evolve

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
	stage     replay.Stage
	sitting   *replay.Sitting
	old       ledger.Record // as it is kept, since the live files may change
	cases     map[string]cases.Case
	reflector llm.Model
}

func withBody(body string) ledger.Edit {
	return func(r *skill.Revision) error { return r.Edit(skill.Draft{Content: body}) }
}

func (b *bench) keep(body string) (string, error) {
	_, version, err := b.stage.Ledger.Library.Revise(b.old.Skill, withBody(body))
	return version, err
}

func (b *bench) rollout(ctx context.Context, blank journal.Evaluation, likelyUSD float64) (*journal.Evaluation, error) {
	round := replay.Round{Case: b.cases[blank.Case], Sides: []*ledger.Record{nil}, Purpose: Purpose, Vetted: true}
	if blank.Version != "" {
		kept, err := b.stage.Ledger.Library.At(b.old.Skill, blank.Version)
		if err != nil {
			return nil, err
		}
		record := b.old
		record.Skill, record.Version = kept, blank.Version
		round.Sides[0] = &record
	}
	score, err := b.sitting.Score(ctx, replay.Entry{
		Round: round, Errand: journal.Errand{Evaluation: &blank}, Likely: replay.Cost{USD: likelyUSD},
		Facts: func(score replay.Score) []journal.Body { return facts(blank, score) },
	})
	if err == nil && score.OverBudget {
		err = replay.ErrBudget
	}
	return evaluationOf(blank, score), err
}

func evaluationOf(e journal.Evaluation, score replay.Score) *journal.Evaluation {
	result := score.Last()
	e.Rollout, e.Output, e.Void, e.USD = result.Rollout, result.Check.Output, result.Void, result.Usage.CostUSD
	if err := score.Err(); err != nil {
		e.Void = text.Line(err.Error(), 300)
	}
	return &e
}

// facts are what a rollout adds to its run. At home the purse has charged each request already.
func facts(blank journal.Evaluation, score replay.Score) (all []journal.Body) {
	if score.Worker != "" && score.Spent.USD > 0 {
		all = append(all, &journal.Charge{RunRef: blank.RunRef, USD: score.Spent.USD, Held: score.Held})
	}
	if score.Refusal == "" && !score.OverBudget {
		all = append(all, evaluationOf(blank, score))
	}
	return all
}

// LateFacts are those of a worker's rollout that has outlived its sitting. If the run has no more use for it, only its cost counts.
func LateFacts(store *journal.Store, blank journal.Evaluation, score replay.Score) ([]journal.Body, error) {
	entries, err := store.About(journal.EvolutionTopic(blank.Name))
	if !slices.ContainsFunc(Runs(entries), func(r *Run) bool {
		return r.Run == blank.Run && r.End == nil && r.evaluation(blank.Version, blank.Case) == nil && blank.Test == (r.Finalist != nil)
	}) {
		score.Refusal = "it came too late"
	}
	return facts(blank, score), err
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
