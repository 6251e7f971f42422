package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/review"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
)

// skillCheckpoint marks a review in the log of consultations.
const skillCheckpoint = "skill"

// ReviewSkill has the auditor read the live version of a skill, and returns what follows from that.
func (a *App) ReviewSkill(ctx context.Context, s skill.Skill) (read *journal.SkillReview, news []string, err error) {
	if !a.Config.Roles.Auditor.IsSet() {
		return nil, nil, Usagef("Choose one with `assay config set roles.auditor.name MODEL`.", "no auditor is set up")
	}
	model, err := a.reviewer()
	if err != nil {
		return nil, nil, err
	}
	return a.reviewSkill(ctx, model, s)
}

func (a *App) reviewer() (llm.Model, error) {
	if err := a.Home.unlock(); err != nil {
		return nil, err
	}
	return a.model("roles.auditor", a.Config.Roles.Auditor)
}

func (a *App) reviewSkill(ctx context.Context, model llm.Model, s skill.Skill) (*journal.SkillReview, []string, error) {
	if _, err := skill.Version(s); err != nil {
		return nil, nil, err
	}
	record, err := a.Ledger().Open(s)
	if err != nil {
		return nil, nil, err
	}
	kept, err := a.Library.At(s, record.Version) // which cannot change while it is read
	if err != nil {
		return nil, nil, err
	}
	read, receipt, err := review.Ask(ctx, opinion.Source{Store: a.Store, Model: model}, kept, record.SkillRef)
	logged := &journal.Consultation{Checkpoint: skillCheckpoint, Trigger: reviewTrigger(record), Verdict: journal.VerdictAgree, Record: receipt.Conversation, Usage: receipt.Usage}
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case err != nil:
		logged.Verdict, logged.Reasons = journal.VerdictFailed, []string{err.Error()}
		return nil, nil, errors.Join(fmt.Errorf("the review of %s failed, so it has had none: %w", s.Ref, err), a.Store.AppendToHome(logged))
	case read.Holds:
		logged.Verdict = "disagree"
	}
	logged.Reasons = read.Reasons
	if err := a.Store.AppendToHome(read, logged); err != nil {
		return nil, nil, err
	}
	news, err := a.Ledger().Settle(ctx, s)
	return read, news, err
}

func reviewTrigger(r ledger.Record) string {
	return fmt.Sprintf("the skill %s at %.8s", r.ID, r.Version)
}

// reviewPromoted reviews a few of the skills that evidence alone has promoted.
func (a *App) reviewPromoted(ctx context.Context, news func(string)) error {
	if !a.Config.Roles.Auditor.IsSet() {
		return nil
	}
	release, err := a.Store.Claim("skill-reviews")
	if errors.Is(err, journal.ErrClaimed) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	due, err := a.reviewsDue(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	model, err := a.reviewer()
	if err != nil {
		return err
	}
	const mostAtOnce = 2
	for _, r := range due[:min(len(due), mostAtOnce)] {
		if left, err := a.mayReview(ctx, model); !left || err != nil {
			return err
		}
		read, settled, err := a.reviewSkill(ctx, model, r.Skill)
		switch {
		case err != nil:
			return err
		case !read.Holds:
			news(fmt.Sprintf("The auditor read the skill %s, and has no objection.", r.Skill.Ref))
		case len(settled) == 0:
			news(fmt.Sprintf("The auditor holds the promotion of the skill %s: %s", r.Skill.Ref, strings.Join(read.Reasons, "; ")))
		}
		for _, item := range settled {
			news(item)
		}
	}
	return nil
}

// reviewsDue leaves out a version whose review has failed within a day.
func (a *App) reviewsDue(ctx context.Context) ([]ledger.Record, error) {
	const recent = 200
	ids, idsErr := a.Store.SkillsWithOutcomes()
	records, judgeErr := a.judgeByID(ctx, ids)
	consulted, logErr := a.Store.Latest(journal.TopicConsultations, recent)
	return slices.DeleteFunc(records, func(r ledger.Record) bool {
		return !r.Tier.Trusted() || r.Approved || r.Reviewed || slices.ContainsFunc(consulted, func(e journal.Entry) bool {
			c, ok := e.Body.(*journal.Consultation)
			return ok && c.Trigger == reviewTrigger(r) && a.Store.Now().Sub(e.Time) < 24*time.Hour
		})
	}), errors.Join(idsErr, judgeErr, logErr)
}

func (a *App) mayReview(ctx context.Context, model llm.Model) (bool, error) {
	today, err := a.Store.SpentUnaskedToday()
	if err != nil {
		return false, err
	}
	usd, tokens := a.Config.Budget.BackgroundDailyUSD-today.USD, a.Config.Budget.BackgroundDailyTokens-today.Unpriced
	if model.Info(ctx).Price != nil {
		return usd > 0, nil
	}
	return tokens > 0, nil
}
