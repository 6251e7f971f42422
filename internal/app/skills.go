package app

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/skill/starter"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust"
)

// Ledger is the library with its record.
func (a *App) Ledger() ledger.Ledger {
	return ledger.Ledger{Store: a.Store, Library: a.Library, Model: cmp.Or(a.Config.Model.Name, a.Config.Model.Provider), Bundled: starter.Bundled, Ungated: a.ungated}
}

// Skill finds a skill that the user named.
func (a *App) Skill(ctx context.Context, name string) (skill.Skill, error) {
	found, err := a.Library.Get(ctx, name)
	if errors.Is(err, skill.ErrNotFound) || errors.Is(err, skill.ErrAmbiguous) {
		return found, Usagef("`assay skills list` shows the names.", "%v", err)
	}
	return found, err
}

// SkillInfo is a skill with what the journal says of it. The figures that rest
// on evidence are null while there is none.
type SkillInfo struct {
	Name        string      `json:"name"`
	ID          string      `json:"id"`
	Description string      `json:"description"`
	Category    string      `json:"category"`
	Path        string      `json:"path"`
	Owner       trust.Owner `json:"owner"`
	Tier        trust.Tier  `json:"tier"`
	Stale       bool        `json:"stale"`
	Pinned      bool        `json:"pinned"`
	Loads       int         `json:"loads"`

	ExecutionCount   int        `json:"execution_count"`
	SuccessRate      *float64   `json:"success_rate"`
	LastVerifiedAt   *time.Time `json:"last_verified_at"`
	ModelCreated     bool       `json:"model_created"`
	ConsistencyScore *float64   `json:"consistency_score"`
	Proposals        int        `json:"proposals"`
	Untrusted        []string   `json:"untrusted,omitempty"` // the strangers whose text its writers had read

	Record ledger.Record `json:"-"`
}

// Describe adds the journal's knowledge to skills.
func (a *App) Describe(all ...skill.Skill) ([]SkillInfo, error) {
	usage, err := a.Ledger().Usage()
	if err != nil {
		return nil, err
	}
	opinions, err := a.Store.About(journal.TopicOpinions)
	if err != nil {
		return nil, err
	}
	records, err := a.Ledger().Judge(all...)
	infos := make([]SkillInfo, len(records))
	for i, r := range records {
		r.Evidence = withOpinions(r, opinions)
		infos[i] = SkillInfo{
			Name: r.Name, ID: r.ID, Description: r.Skill.Description, Category: r.Skill.Category, Path: r.Skill.Path,
			Owner: r.Owner, Tier: r.Tier, Stale: r.Stale != "", Pinned: r.Pinned, Loads: usage[r.ID].Loads,
			ExecutionCount: r.Executions, SuccessRate: rateOf(r.Recent), ModelCreated: r.ModelCreated, ConsistencyScore: rateOf(r.Repeats),
			Proposals: len(r.Proposals), Untrusted: r.Untrusted, Record: r,
		}
		if !r.LastVerified.IsZero() {
			infos[i].LastVerifiedAt = &r.LastVerified
		}
	}
	return infos, err
}

func rateOf(tally trust.Tally) *float64 {
	if tally.Total() == 0 {
		return nil
	}
	return new(tally.Rate())
}

func (a *App) skillTools(opts skills.Options) []*tool.Tool {
	opts.Vet = a.vetSkillText
	return skills.Tools(a.Ledger(), opts)
}

func (a *App) vetSkillText(text string) error {
	return scan.CheckSkillText(a.Home.secrets.Redactor, text)
}
