package app

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/trust"
)

const proposalsPerPage = 20

// ProposalCard is a change to a skill that waits for the user.
type ProposalCard struct {
	Number       int64         `json:"number"`
	ID           string        `json:"id"`
	Skill        string        `json:"skill"`
	Tier         trust.Tier    `json:"tier"`
	By           journal.Actor `json:"by"`
	Time         time.Time     `json:"time"`
	Reason       string        `json:"reason"`
	Conversation string        `json:"conversation"`
	Archives     []string      `json:"archives"`
	Diff         string        `json:"diff"`
	Problem      string        `json:"problem,omitempty"` // why it cannot be shown
}

// Proposals returns a page of those that are open.
func (d *Dashboard) Proposals(ctx context.Context, first int) (Page[ProposalCard], error) {
	open, err := d.app.FindProposals(ctx, nil)
	return mapPage(pageOf(open, first, proposalsPerPage), d.proposalCard), err
}

func (d *Dashboard) proposalCard(p ledger.Proposal) ProposalCard {
	card := ProposalCard{
		Number: p.Number, ID: p.ID, Skill: p.Skill.Ref, Tier: p.Tier, By: p.Wanted.By, Reason: p.Wanted.Reason, Conversation: p.Wanted.Source, Archives: []string{},
	}
	for _, absorbed := range p.Wanted.Absorbs {
		card.Archives = append(card.Archives, absorbed.ID)
	}
	entry, err := d.app.Store.Entry(p.Number)
	if card.Time = entry.Time; p.Wanted.Version == "" {
		card.Archives = append(card.Archives, p.ID)
	} else if err == nil {
		card.Diff, err = d.app.Library.Diff(p.Skill, p.Wanted.Parent, p.Wanted.Version)
	}
	if err != nil {
		card.Problem = err.Error()
	}
	return card
}

// Decision is the user's answer to a proposal, or to a question of the user model.
type Decision struct {
	Number int64 `json:"number"`
	Accept bool  `json:"accept"`
}

// Decide accepts or declines a proposal.
func (d *Dashboard) Decide(ctx context.Context, decision Decision) (Done, error) {
	chosen, err := d.app.FindProposals(ctx, []string{strconv.FormatInt(decision.Number, 10)})
	if err != nil {
		return Done{}, err
	}
	verb := map[bool]string{true: "Accepted", false: "Declined"}[decision.Accept]
	return Done{Said: fmt.Sprintf("%s the proposal for %s.", verb, chosen[0].Skill.Ref)}, d.app.Decide(ctx, chosen[0], decision.Accept)
}

// Evolutions lists every run, the latest first.
func (d *Dashboard) Evolutions() ([]EvolutionSummary, error) {
	all, err := d.app.Evolutions()
	return listed(all), err
}

// Evolution returns the report of a run.
func (d *Dashboard) Evolution(run string) (EvolutionReport, error) { return d.app.Evolution(run) }
