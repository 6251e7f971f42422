package evolve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/trust"
)

// Run takes the plan to its end, and returns the report and what else the user is
// to be told. With an error the run is unfinished, and the next plan resumes it.
func (p *Plan) Run(ctx context.Context, progress func(Progress)) (report Report, news []string, err error) {
	book := p.Stage.Ledger
	s, err := p.begin(ctx, progress)
	if err != nil {
		return report, nil, err
	}
	ending, err := s.toEnd(ctx)
	if err != nil {
		return report, nil, err
	}
	end := &journal.EvolutionEnd{RunRef: p.run.RunRef, Status: ending.Status, Cause: ending.Cause, Reason: ending.Reason}
	var pairs []journal.Body
	if ending.Cause == WonTest || ending.Cause == NotSignificant {
		pairs = p.pairs()
		if err := p.propose(ctx, s.finalBody(), end); errors.Is(err, skill.ErrChanged) {
			pairs, end.Status, end.Cause = nil, Failed, Changed
			end.Reason = "The skill was changed during the run, so nothing was proposed. " + end.Reason
		} else if err != nil {
			return report, nil, err
		}
	}
	// In one transaction, so that a kill cannot make a pair count twice.
	if err := book.Store.AppendToHome(append(pairs, end)...); err != nil {
		return report, nil, err
	}
	if p.run.apply(end); len(pairs) > 0 {
		news, err = book.Settle(ctx, p.live)
	}
	return p.run.Report(book.Library), news, err
}

func (p *Plan) begin(ctx context.Context, progress func(Progress)) (s *search, err error) {
	s = &search{
		store: p.Stage.Ledger.Store.AppendToHome, progress: progress, parallel: p.parallel, secrets: p.Stage.Maker.Secrets,
		seed: sections(p.old.Skill.Body), answers: map[string][]answer{}, run: p.run,
	}
	s.purse = newPurse(p.run.USD, s.charge)
	sitting := &replay.Sitting{
		Stage: p.Stage, Model: paying{p.Model, s.purse},
		Crew: p.Crew, Here: p.parallel, ReplyCap: p.Model.MaxOutput, Left: s.purse.left, Landed: s.landed,
	}
	if p.Crew != nil {
		p.Crew.Lanes = p.parallel
	}
	s.lab = &bench{stage: p.Stage, sitting: sitting, old: p.old, cases: p.cases, reflector: paying{p.Reflector, s.purse}}
	s.fillCache(p.earlier)
	for _, id := range p.run.fitted() {
		if s.answers[id], err = answersOf(ctx, p.cases[id]); err != nil {
			return nil, fmt.Errorf("cannot read the case %s: %w", id, err)
		}
	}
	switch {
	case p.resumed:
		return s, nil
	case p.dropped != nil:
		return s, s.store(p.dropped, &p.run.Evolution)
	}
	return s, s.store(&p.run.Evolution)
}

func (s *search) finalBody() string {
	pool := s.pool()
	return strings.Join(pool[pool.Best()].Parts, "")
}

// fitted are the cases that the search may meet.
func (r *Run) fitted() []string { return slices.Concat(r.Split.Train, r.Split.Validation) }

// pairs are the test's results as evidence. Nothing else of a run is any.
func (p *Plan) pairs() (pairs []journal.Body) {
	old, finalist := p.run.Skill.Version, p.run.Finalist.Version
	for _, id := range p.run.Split.Test {
		for _, sides := range [][2]string{{finalist, old}, {finalist, ""}, {old, ""}} {
			if with, without := p.run.evaluation(sides[0], id), p.run.evaluation(sides[1], id); with.Void == "" && without.Void == "" {
				pairs = append(pairs, &journal.Pair{
					SkillRef: ledger.Ref(p.live, sides[0]), Against: sides[1], Case: id, Title: p.cases[id].Title, From: p.cases[id].From,
					With: with.Rollout, Without: without.Rollout, Model: p.Stage.Ledger.Model,
				})
			}
		}
	}
	return pairs
}

// propose files the finalist. A loser is declined, and a winner lands or waits. It may be taken up again after a kill.
func (p *Plan) propose(ctx context.Context, body string, end *journal.EvolutionEnd) error {
	book, finalist := p.Stage.Ledger, p.run.Finalist.Version
	paired := p.run.compare(finalist, p.old.Version)
	basis := ledger.Basis{By: journal.ByAssay, Reason: fmt.Sprintf("in evolution %s it won %d and lost %d of %d test cases", p.run.Run, paired.Wins, paired.Losses, paired.Pairs)}
	live, err := book.Open(p.live)
	switch {
	case err != nil:
		return err
	case live.Version == finalist && end.Status == Improved:
		end.Landed = true
		return nil
	case live.Version != p.old.Version:
		return skill.ErrChanged
	}
	grounds := basis
	grounds.Fitted = p.run.fitted()
	if _, err := book.Propose(p.live, withBody(body), grounds); err != nil {
		return err
	}
	if live, err = book.Open(p.live); err != nil {
		return err
	}
	waiting := live.Waiting()
	i := slices.IndexFunc(waiting, func(open ledger.Proposal) bool { return open.Wanted.Version == finalist })
	if i < 0 {
		return skill.ErrChanged
	}
	switch end.Proposal = waiting[i].Number; {
	case end.Status != Improved:
		return book.Decline(waiting[i], basis)
	case live.Owner == trust.OwnerAgent && !live.Pinned && !live.Skill.External():
		err = book.Accept(ctx, waiting[i], basis)
		end.Landed = err == nil
	}
	return err
}
