package evolve

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/evolve/gepa"
)

// mutate has the reflection model rewrite one section of a parent, from how it did on a minibatch.
func (s *search) mutate(ctx context.Context, pool gepa.Pool, parent int) (*journal.EvolutionStep, error) {
	step, mutations := &journal.EvolutionStep{Parents: []int{parent}}, 0
	for _, earlier := range s.run.Steps {
		if len(earlier.Parents) == 1 {
			mutations++
		}
	}
	batch := pick(s.run.Split.Train, gepa.Minibatch(s.run.Seed, len(s.run.Split.Train), minibatch, mutations))
	before, err := s.evaluate(ctx, "Running the parent", jobs(s.run.members()[parent].Version, batch))
	if err != nil {
		return nil, err
	} else if why := allVoid(before); why != "" {
		return ended(step, journal.StepVoid, why)
	}
	before = slices.DeleteFunc(before, func(e *journal.Evaluation) bool { return e.Void != "" })
	if passes(scores(before)) == len(before) {
		return ended(step, journal.StepSkipped, "the parent passed the minibatch")
	}

	parts := slices.Clone(pool[parent].Parts)
	step.Section = s.nextSection(parent)
	old := parts[step.Section]
	step.Heading = heading(s.seed[step.Section])
	reply, err := s.mutation(ctx, brief{parts: parts, section: step.Section, tried: before, refused: s.refusals(), sizeLimit: s.sizeLimit()})
	if err != nil {
		return nil, err
	}
	section, marked := extract(reply.Reply)
	switch said := squeezed(reply.Reply); {
	case reply.Problem != "":
		return ended(step, journal.StepUnusable, reply.Problem)
	case !marked && (said == squeezed(old) || strings.HasSuffix(said, squeezed(parts...))), marked && squeezed(section) == squeezed(parts...):
		return ended(step, journal.StepIdentical, "it is the text that the model was given")
	case !marked:
		return ended(step, journal.StepUnusable, "the reply has no text between new_section tags")
	}
	if err := s.screenSection(section, old); err != nil {
		return ended(step, journal.StepUnusable, err.Error())
	}
	parts[step.Section] = inPlaceOf(section, old)
	if err := s.admit(step, pool, parts); err != nil || step.Result != "" {
		return step, err
	}

	batch = batch[:0]
	for _, e := range before {
		batch = append(batch, e.Case)
	}
	after, err := s.evaluate(ctx, "Running the child", jobs(step.Version, batch))
	if err != nil {
		return nil, err
	} else if why := allVoid(after); why != "" {
		return ended(step, journal.StepVoid, why)
	}
	step.Why = fmt.Sprintf("minibatch %d to %d of %d", passes(scores(before)), passes(scores(after)), len(batch))
	if !gepa.Accepts(scores(before), scores(after)) {
		return ended(step, journal.StepRejected, step.Why)
	}
	step.Text = parts[step.Section]
	return s.validate(ctx, step)
}

// nextSection goes round the sections. A child carries on from where its parents were.
func (s *search) nextSection(of int) int {
	var next []int
	for _, step := range s.run.Steps {
		if step.Heading != "" {
			next[step.Parents[0]] = (step.Section + 1) % len(s.seed)
		}
		if step.Scores != nil {
			next = append(next, slices.Max(append(pick(next, step.Parents), 0)))
		}
	}
	return next[of]
}

// mutation asks the reflection model, unless it answered this step before a kill.
func (s *search) mutation(ctx context.Context, b brief) (*journal.Mutation, error) {
	if last := len(s.run.Mutations) - 1; last >= 0 && s.run.Mutations[last].Step == len(s.run.Steps) {
		return s.run.Mutations[last], nil
	}
	s.tell(Progress{Text: "Reflecting", Total: 1})
	reply, err := s.lab.reflect(ctx, b)
	if err != nil {
		return nil, err
	}
	reply.RunRef, reply.Step = s.run.RunRef, len(s.run.Steps)
	return reply, s.record(reply)
}

// refusals are the reasons for which the latest replies could not be used.
func (s *search) refusals() (reasons []string) {
	for _, step := range s.run.Steps[max(len(s.run.Steps)-maxBarren, 0):] {
		if (step.Result == journal.StepUnusable || step.Result == journal.StepIdentical) && !slices.Contains(reasons, step.Why) {
			reasons = append(reasons, step.Why)
		}
	}
	return reasons
}

// admit gives a step its version, or else its result.
func (s *search) admit(step *journal.EvolutionStep, pool gepa.Pool, parts []string) (err error) {
	whole := squeezed(parts...)
	if twin := slices.IndexFunc(pool, func(c gepa.Candidate) bool { return squeezed(c.Parts...) == whole }); twin >= 0 {
		step.Result, step.Why = journal.StepIdentical, fmt.Sprintf("it is the same as candidate %d", twin)
	} else if refusal := s.screenWhole(parts); refusal != nil {
		step.Result, step.Why = journal.StepUnusable, refusal.Error()
	} else {
		step.Version, err = s.lab.keep(strings.Join(parts, ""))
	}
	return err
}

// validate adds a candidate to the pool, however it does. A void rollout scores nothing.
func (s *search) validate(ctx context.Context, step *journal.EvolutionStep) (*journal.EvolutionStep, error) {
	results, err := s.evaluate(ctx, "Validating the child", jobs(step.Version, s.run.Split.Validation))
	if err != nil {
		return nil, err
	} else if why := allVoid(results); why != "" {
		return ended(step, journal.StepVoid, why)
	}
	step.Result, step.Scores = journal.StepAccepted, scores(results)
	return step, nil
}

// mergeDue draws a merge if the last step was an accepted mutation.
func (s *search) mergeDue(pool gepa.Pool, random *rand.Rand) (gepa.Triple, bool) {
	var tried []gepa.Triple
	accepted := 0
	for _, step := range s.run.Steps {
		if step.Donors != nil {
			if tried = append(tried, gepa.Triple{Left: step.Parents[0], Right: step.Parents[1], Ancestor: step.Ancestor}); step.Scores != nil {
				accepted++
			}
		}
	}
	if last := s.run.Steps[len(s.run.Steps)-1]; last.Result != journal.StepAccepted || last.Donors != nil || accepted >= maxMerges {
		return gepa.Triple{}, false
	}
	return pool.DrawMerge(random, tried)
}

func (s *search) merge(ctx context.Context, pool gepa.Pool, t gepa.Triple, random *rand.Rand) (*journal.EvolutionStep, error) {
	step := &journal.EvolutionStep{Parents: []int{t.Left, t.Right}, Ancestor: t.Ancestor, Donors: pool.Merge(random, t)}
	if err := s.admit(step, pool, pool.Assemble(step.Donors)); err != nil || step.Result != "" {
		return step, err
	}
	batch := pool.MergeBatch(random, t)
	results, err := s.evaluate(ctx, "Running the merge", jobs(step.Version, pick(s.run.Split.Validation, batch)))
	if err != nil {
		return nil, err
	}
	left, right := pick(pool[t.Left].Scores, batch), pick(pool[t.Right].Scores, batch)
	step.Why = fmt.Sprintf("sample %d to %d of %d", max(passes(left), passes(right)), passes(scores(results)), len(batch))
	if !gepa.AcceptsMerge(left, right, scores(results)) {
		return ended(step, journal.StepRejected, step.Why)
	}
	return s.validate(ctx, step)
}

func ended(step *journal.EvolutionStep, result journal.StepResult, why string) (*journal.EvolutionStep, error) {
	step.Result, step.Why = result, why
	return step, nil
}

func describe(number int, step *journal.EvolutionStep) string {
	validation := fmt.Sprintf("validation %d of %d", passes(step.Scores), len(step.Scores))
	switch step.Result {
	case journal.StepSeed:
		return "The old version: " + validation
	case journal.StepAccepted:
		return fmt.Sprintf("Step %d accepted: %s, %s", number, step.Why, validation)
	}
	return fmt.Sprintf("Step %d %s: %s", number, step.Result, step.Why)
}
