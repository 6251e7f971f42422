// Package trial finds out whether a skill helps: it replays cases in pairs, with
// a version of the skill and with another or none, and records each pair as evidence.
package trial

import (
	"cmp"
	"context"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/trust"
)

const (
	offers = 3 // as many as a request is offered

	// guessTokens stands for a case's work until some replay or turn has shown what it takes.
	guessTokens = 20_000
	guessSteps  = 6
)

// Kind is what a trial compares.
type Kind string

// The kinds.
const (
	Proposal Kind = "proposal" // a proposed version against the live one
	Repair   Kind = "repair"   // the live version against the one before it
	Baseline Kind = "baseline" // the live version against no skill
)

// Trial is one comparison, with the cases that it has yet to be tried on.
type Trial struct {
	Kind    Kind
	Live    ledger.Record
	With    ledger.Record
	Against *ledger.Record // nil for no skill

	Comparison trust.Comparison
	Pairs      []*journal.Pair // the first of each case
	Untried    []cases.Case
	Sources    int // the matching cases that the version was learned from or fitted to, which cannot speak for it
}

func (t Trial) against() string {
	if t.Against == nil {
		return ""
	}
	return t.Against.Version
}

// Bench plans and runs trials on one set of cases.
type Bench struct {
	Ledger ledger.Ledger
	Stage  replay.Stage
	Cases  []cases.Case
	Price  *llm.Price   // of the model, if it has one
	Crew   *replay.Crew // nil without workers

	offered map[string][]skill.Match // by case
}

// Matching returns the cases in which a skill was used, that name it, or for which recall offers it.
func (b *Bench) Matching(ctx context.Context, s skill.Skill) (matching []cases.Case, err error) {
	if b.offered == nil {
		b.offered = map[string][]skill.Match{}
	}
	for _, c := range b.Cases {
		offered, known := b.offered[c.ID]
		if !known {
			if offered, err = b.Ledger.Library.Recall(ctx, c.Task, offers); err != nil {
				return nil, err
			}
			b.offered[c.ID] = offered
		}
		if c.IsFor(s.Name, s.ID) || slices.ContainsFunc(offered, func(m skill.Match) bool { return m.ID == s.ID }) {
			matching = append(matching, c)
		}
	}
	return matching, nil
}

// Plan returns a skill's trials. Those that may replace the live version come first.
func (b *Bench) Plan(ctx context.Context, s skill.Skill) (trials []Trial, err error) {
	if s, err = s.Reread(); err != nil {
		return nil, err
	}
	if _, err := skill.Version(s); err != nil {
		return nil, err
	}
	live, err := b.Ledger.Open(s)
	if err != nil {
		return nil, err
	}
	kept, err := b.Ledger.At(s, live.Version) // the live files may change during a trial
	if err != nil {
		return nil, err
	}
	for _, p := range live.Waiting() {
		if proposed, err := b.Ledger.At(s, p.Wanted.Version); err == nil { // or it proposes archiving
			trials = append(trials, Trial{Kind: Proposal, With: proposed, Against: &kept})
		}
	}
	if made := live.Made; made != nil && made.By != journal.ByUser {
		if before, err := b.Ledger.At(s, made.Parent); err == nil { // or it is the first
			trials = append(trials, Trial{Kind: Repair, With: kept, Against: &before})
		}
	}
	trials = append(trials, Trial{Kind: Baseline, With: kept})

	matching, err := b.Matching(ctx, s)
	for i := 0; i < len(trials) && err == nil; i++ {
		t := &trials[i]
		t.Live, t.Untried = live, slices.DeleteFunc(slices.Clone(matching), func(c cases.Case) bool {
			return t.With.LearnedFrom(c.ID, c.From)
		})
		t.Sources = len(matching) - len(t.Untried)
		err = b.refresh(t)
	}
	return trials, err
}

// refresh takes in the pairs that any process has recorded.
func (b *Bench) refresh(t *Trial) error {
	facts, err := b.Ledger.Store.About(journal.SkillTopic(t.With.Name))
	tried := map[string]bool{}
	t.Pairs, t.Comparison = nil, trust.HeadToHead(t.With.Standing, t.against(), facts)
	for _, entry := range facts {
		if pair, ok := entry.Body.(*journal.Pair); ok && pair.Version == t.With.Version && pair.Against == t.against() && !tried[pair.Case] {
			t.Pairs, tried[pair.Case] = append(t.Pairs, pair), true
		}
	}
	t.Untried = slices.DeleteFunc(slices.Clone(t.Untried), func(c cases.Case) bool { return tried[c.ID] })
	return err
}

// Estimate is what the pairs on some cases are likely to cost.
func (b *Bench) Estimate(t Trial, on ...cases.Case) replay.Cost {
	earlier, total := 0, 0
	for _, pair := range t.Pairs {
		earlier += pair.With.Tokens + pair.Without.Tokens
	}
	text := len(t.With.Skill.Body)
	if t.Against != nil {
		text += len(t.Against.Skill.Body)
	}
	for _, c := range on {
		if c.Tokens == 0 && earlier > 0 {
			total += earlier / len(t.Pairs)
		} else {
			total += 2*cmp.Or(c.Tokens, guessTokens) + guessSteps*text/4
		}
	}
	output := total / 20 // each step sends the whole history again, so nearly all is input
	return replay.CostOf(total-output, output, b.Price)
}
