// Package skills gives a model the tools to find, load and write skills.
package skills

import (
	"context"
	"errors"
	"io/fs"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/tool"
)

// Options connects the tools to the rest of Assay.
type Options struct {
	// Conversation is the one that a change is learned from, and that ${HERMES_SESSION_ID} stands for.
	Conversation string

	// Vet returns why a text must not be written into a skill, or nil. It may be nil.
	Vet func(text string) error

	// Screen, if set, must find grounds for each change, and a new skill that is
	// the twin of an old one changes that one. It is for what nobody asked to be saved.
	Screen func(Lesson) (ledger.Basis, error)
}

// Lesson is what a change does to the library.
type Lesson struct {
	Text    string  // its new lines, under their headings
	Aside   string  // what else is new: a description, and support files with shell scripts in fences
	Removed string  // the lines that it takes out, under their headings
	Retires bool    // it takes out the whole skill
	Changes string  // the ID of the skill, unless that is new
	Cites   []int64 // the entries that the model says bear it out
}

// Tools returns skill_view, skills_list and skill_manage.
func Tools(book ledger.Ledger, opts Options) []*tool.Tool {
	t := toolbox{book, opts}
	manage := manageTool(func(ctx context.Context, args manageArgs) tool.Result { return t.manage(ctx, args, nil) })
	if opts.Screen != nil {
		manage = manageTool(func(ctx context.Context, args lessonArgs) tool.Result {
			return t.manage(ctx, args.manageArgs, args.Evidence)
		})
	}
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
		manage,
	}
}

func manageTool[A any](run func(context.Context, A) tool.Result) *tool.Tool {
	return tool.New(tool.Def[A]{
		Name:        "skill_manage",
		Description: "Save a procedure that worked as a skill, or correct one. patch changes a passage; edit replaces all the text.",
		Keywords:    "create write update delete archive learn",
		Run:         run,
	})
}

type toolbox struct {
	book ledger.Ledger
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

func use(action tool.SkillAction, s skill.Skill, version string) *tool.SkillUse {
	return &tool.SkillUse{Action: action, Name: s.Name, ID: s.ID, Path: s.Path, Version: version, Secrets: s.RequiredVariables()}
}
