// Package skills gives a model the tools to find, load and write skills.
package skills

import (
	"context"
	"errors"
	"io/fs"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
)

// The owners that Options.Owner reports.
const (
	OwnerAgent = "agent"
	OwnerUser  = "user"
)

// Options connects the tools to the rest of Assay.
type Options struct {
	// Conversation returns the id that ${HERMES_SESSION_ID} stands for.
	Conversation func() string

	// Owner says who owns the skill whose SKILL.md is at path. If it is nil or
	// fails, the skill is not taken to be the agent's.
	Owner func(ctx context.Context, path string) (string, error)

	// Vet returns why a text must not be written into a skill, or nil. It may be nil.
	Vet func(text string) error
}

// Tools returns skill_view, skills_list and skill_manage.
func Tools(lib *skill.Library, opts Options) []*tool.Tool {
	t := toolbox{lib, opts}
	return []*tool.Tool{
		tool.New(tool.Def[viewArgs]{
			Name:        "skill_view",
			Description: "Load a skill's instructions, or one of its files.",
			Keywords:    "read open procedure",
			Run:         t.view,
		}),
		tool.New(tool.Def[listArgs]{
			Name:        "skills_list",
			Aliases:     []string{"skill_list", "skills_search", "skill_search"},
			Description: "Search or list the saved skills.",
			Keywords:    "find library procedure category",
			Run:         t.list,
		}),
		tool.New(tool.Def[manageArgs]{
			Name:        "skill_manage",
			Description: "Save a procedure that worked as a skill, or correct one. patch changes a passage; edit replaces all the text.",
			Keywords:    "create write update delete archive learn",
			Effects:     t.manageEffects,
			Run:         t.manage,
		}),
	}
}

type toolbox struct {
	lib  *skill.Library
	opts Options
}

func failure(err error) tool.Result {
	switch {
	case errors.Is(err, skill.ErrNotFound):
		return tool.Failf(tool.ClassLasting, "%v\nskills_list shows what there is.", err)
	case errors.Is(err, skill.ErrAmbiguous), errors.Is(err, skill.ErrExists), errors.Is(err, fs.ErrNotExist):
		return tool.Failf(tool.ClassLasting, "%v", err)
	case errors.Is(err, fs.ErrPermission):
		return tool.Failf(tool.ClassEnvironment, "%v", err)
	}
	return tool.Failf(tool.ClassUnknown, "%v", err)
}

// use records an action. A folder too large to hash has no version.
func use(action tool.SkillAction, s skill.Skill) *tool.SkillUse {
	version, _ := skill.Version(s)
	return &tool.SkillUse{Action: action, Name: s.Name, Path: s.Path, Version: version, Secrets: s.RequiredVariables()}
}
