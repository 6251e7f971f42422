package app

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn"
	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
)

// tierExperimental is the tier of a skill that no check has vouched for.
const tierExperimental = "experimental"

// SkillInfo is a skill with what the journal says of it. The figures that rest
// on evidence are null while there is none.
type SkillInfo struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Category    string `json:"category"`
	Path        string `json:"path"`
	Owner       string `json:"owner"`
	Tier        string `json:"tier"`
	Stale       bool   `json:"stale"`
	Pinned      bool   `json:"pinned"`
	Loads       int    `json:"loads"`

	ExecutionCount   int        `json:"execution_count"`
	SuccessRate      *float64   `json:"success_rate"`
	LastVerifiedAt   *time.Time `json:"last_verified_at"`
	ModelCreated     bool       `json:"model_created"`
	ConsistencyScore *float64   `json:"consistency_score"`
}

// Describe adds the journal's knowledge to skills.
func (a *App) Describe(all ...skill.Skill) ([]SkillInfo, error) {
	pasts, err := a.skillPasts()
	infos := make([]SkillInfo, len(all))
	for i, s := range all {
		past := pasts[skillKey(s.Path)]
		infos[i] = SkillInfo{
			Name: s.Name, Description: s.Description, Category: s.Category, Path: s.Path,
			Owner: past.owner(s.Path), Tier: tierExperimental, Loads: past.loads, ModelCreated: past.modelCreated,
		}
	}
	return infos, err
}

type skillPast struct {
	loads        int
	modelCreated bool
	written      string // the version that the agent last wrote
}

// owner is the agent only while the files are as it left them: a skill that the
// user has edited or replaced holds the user's words.
func (p skillPast) owner(path string) string {
	if p.modelCreated {
		if version, err := skill.Version(skill.Skill{Path: path}); err == nil && version == p.written {
			return skills.OwnerAgent
		}
	}
	return skills.OwnerUser
}

func (a *App) skillPasts() (map[string]skillPast, error) {
	events, err := a.Store.SkillEvents()
	pasts := map[string]skillPast{}
	for _, event := range events {
		key := skillKey(event.Path)
		past := pasts[key]
		switch event.Action {
		case tool.SkillLoaded:
			if event.Purpose == journal.PurposeChat {
				past.loads++
			}
		case tool.SkillCreated:
			past = skillPast{modelCreated: true, written: event.Version}
		case tool.SkillUpdated:
			past.written = event.Version
		case tool.SkillArchived:
			past = skillPast{}
		}
		pasts[key] = past
	}
	return pasts, err
}

// skillKey is a skill's place in the library, which stays the same when the home is moved.
func skillKey(path string) string {
	folder := filepath.ToSlash(filepath.Dir(path))
	return folder[strings.LastIndex(folder, "/skills/")+1:]
}

func (a *App) skillTools(conversation string) []*tool.Tool {
	return skills.Tools(a.Library, skills.Options{
		Conversation: func() string { return conversation },
		Vet:          func(text string) error { return scan.CheckSkillText(a.Home.secrets.Redactor, text) },
		Owner: func(_ context.Context, path string) (string, error) {
			pasts, err := a.skillPasts()
			return pasts[skillKey(path)].owner(path), err
		},
	})
}

func (a *App) reflects() bool { return a.Config.Memory.Enabled && a.Config.Memory.SkillGeneration }

// Reflect runs the reflective phase on the turns that wait for it.
func (a *App) Reflect(ctx context.Context, notify func(string)) error {
	if !a.reflects() {
		return nil
	}
	model, err := a.model("roles.reflect", a.Config.Roles.Reflect)
	if err != nil {
		return err
	}
	if err := a.Home.unlock(); err != nil {
		return err
	}
	reflector := learn.Reflector{
		Store:      a.Store,
		Model:      model,
		SkillTools: a.skillTools,
		Guards:     []tool.Guard{policy.Approvals{Home: a.Home.Dir}},
		Related: func(ctx context.Context, request string) (string, error) {
			matches, err := a.Library.Search(ctx, request, 5)
			if len(matches) == 0 {
				return "No existing skill is related.", err
			}
			return "The existing skills that are most related:\n" + listSkills(matches), err
		},
		Since:     a.opened,
		Allowance: learn.Allowance{USD: a.Config.Budget.BackgroundDailyUSD, Tokens: a.Config.Budget.BackgroundDailyTokens},
	}
	return reflector.CatchUp(ctx, notify)
}
