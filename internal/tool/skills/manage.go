package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool"
)

// maxOperations is the most changes that one call may make.
const maxOperations = 20

type operation struct {
	Action      string  `json:"action,omitempty" enum:"create,patch,edit,delete,write_file,remove_file"`
	Name        string  `json:"name,omitempty" jsonschema:"lower-case-with-hyphens"`
	Description string  `json:"description,omitempty" jsonschema:"what it does and when to use it"`
	Content     string  `json:"content,omitempty" jsonschema:"create, edit: steps and pitfalls in Markdown"`
	Category    string  `json:"category,omitempty"`
	OldString   string  `json:"old_string,omitempty" jsonschema:"patch: exact text"`
	NewString   *string `json:"new_string,omitempty"`
	FilePath    string  `json:"file_path,omitempty" jsonschema:"a support file, such as scripts/x.sh"`
	FileContent *string `json:"file_content,omitempty"`
	ReplaceAll  bool    `json:"replace_all,omitempty" hidden:"true"`
}

type manageArgs struct {
	operation
	Operations []operation `json:"operations,omitempty" hidden:"true"`
}

// plan returns the call's operations, which all concern one skill: a result
// records one, and the user approves a change to one.
func (a manageArgs) plan() ([]operation, error) {
	ops := a.Operations
	switch {
	case len(ops) == 0:
		ops = []operation{a.operation}
	case a.Action != "":
		return nil, errors.New("give either action or operations, not both")
	case len(ops) > maxOperations:
		return nil, fmt.Errorf("one call can make at most %d operations", maxOperations)
	}
	for i := range ops {
		op := &ops[i]
		op.Name = cmp.Or(op.Name, a.Name, ops[0].Name)
		switch missing := op.missing(); {
		case missing != "":
			return nil, fmt.Errorf("%s needs %s", cmp.Or(op.Action, "skill_manage"), missing)
		case op.Name != ops[0].Name:
			return nil, errors.New("one call changes one skill; make a call for each")
		case op.Action == "create" && i > 0, op.Action == "delete" && len(ops) > 1:
			return nil, errors.New("create must come first, and delete must be alone in its call")
		}
	}
	return ops, nil
}

// missing names the argument that the action lacks.
func (op operation) missing() string {
	switch {
	case op.Action == "":
		return "action: create, patch, edit, delete, write_file or remove_file"
	case op.Name == "":
		return "name"
	case op.Action == "create" && op.Content == "", op.Action == "edit" && op.Content == "" && op.Description == "":
		return "content: the instructions in Markdown"
	case op.Action == "patch" && (op.OldString == "" || op.NewString == nil):
		return "old_string and new_string; to replace all the text, use edit"
	case strings.HasSuffix(op.Action, "_file") && op.FilePath == "":
		return "file_path"
	case op.Action == "write_file" && op.FileContent == nil && op.Content == "":
		return "file_content"
	}
	return ""
}

func (t toolbox) manageEffects(args manageArgs) tool.Effects {
	ops, err := args.plan()
	if err != nil || ops[0].Action == "create" {
		return tool.Effects{}
	}
	verb := "changes"
	if ops[0].Action == "delete" {
		verb = "archives"
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	s, err := t.lib.Get(ctx, ops[0].Name)
	if errors.Is(err, skill.ErrNotFound) || errors.Is(err, skill.ErrAmbiguous) {
		return tool.Effects{} // the call will fail and say why
	}
	if err == nil && t.opts.Owner != nil {
		if owner, err := t.opts.Owner(ctx, s.Path); err == nil && owner == OwnerAgent {
			return tool.Effects{}
		}
	}
	return tool.Effects{Confirm: fmt.Sprintf("%s the skill %s, which Assay did not write", verb, cmp.Or(s.Ref, ops[0].Name))}
}

func (t toolbox) manage(ctx context.Context, args manageArgs) tool.Result {
	ops, err := args.plan()
	if err != nil {
		return tool.Failf(tool.ClassLasting, "Nothing was changed: %v.", err)
	}
	if err := t.vet(ops); err != nil {
		return tool.Refusef("Nothing was changed: %v", err)
	}
	action := tool.SkillCreated
	var s skill.Skill
	if ops[0].Action != "create" {
		action = tool.SkillUpdated
		if s, err = t.lib.Get(ctx, ops[0].Name); err != nil {
			return failure(err)
		}
	}
	if ops[0].Action == "delete" {
		return t.archive(ctx, s)
	}

	result := tool.OK("")
	for i, op := range ops {
		file := op.file()
		before := contentOf(s, file)
		changed, err := t.apply(ctx, s, op)
		if err != nil && i == 0 {
			return failure(err)
		}
		if err != nil {
			failed := failure(err)
			result.Status, result.Class = failed.Status, failed.Class
			result.Text += fmt.Sprintf("Operation %d failed, and any after it were not tried: %s", i+1, failed.Text)
			break
		}
		s = changed
		result.Text += op.report(s)
		result.Paths = append(result.Paths, pathOf(s, file))
		result.Diff += udiff.Unified(file, file, before, contentOf(s, file))
	}
	result.Skill = use(action, s)
	return result
}

func (t toolbox) vet(ops []operation) error {
	for _, op := range ops {
		for _, text := range []*string{&op.Name, &op.Description, &op.Content, op.NewString, op.FileContent} {
			if text == nil || t.opts.Vet == nil {
				continue
			}
			if err := t.opts.Vet(*text); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t toolbox) apply(ctx context.Context, s skill.Skill, op operation) (skill.Skill, error) {
	switch op.Action {
	case "create":
		return t.lib.Create(ctx, skill.Draft{Name: op.Name, Category: op.Category, Description: op.Description, Content: op.Content})
	case "edit":
		if op.file() != skill.FileName {
			return s, errors.New("edit replaces the instructions; use write_file for a support file")
		}
		return t.lib.Edit(ctx, skill.Draft{Name: s.ID, Description: op.Description, Content: unexpand(s, op.Content)})
	case "patch":
		r := skill.Replacement{File: op.FilePath, Old: op.OldString, New: *op.NewString, All: op.ReplaceAll}
		if op.file() == skill.FileName {
			r.Old, r.New = unexpand(s, r.Old), unexpand(s, r.New)
		}
		return t.lib.Patch(ctx, s.ID, r)
	case "write_file":
		return t.lib.WriteFile(ctx, s.ID, op.FilePath, *cmp.Or(op.FileContent, &op.Content))
	default:
		return t.lib.RemoveFile(ctx, s.ID, op.FilePath)
	}
}

func (t toolbox) archive(ctx context.Context, s skill.Skill) tool.Result {
	archived := use(tool.SkillArchived, s)
	to, err := t.lib.Archive(ctx, s.ID)
	if err != nil {
		return failure(err)
	}
	result := tool.OK(fmt.Sprintf("Archived skill %s. Its files are now in %s.", s.Ref, to))
	result.Skill, result.Paths = archived, []string{s.Dir(), to}
	return result
}

// file is the file of the skill that op changes.
func (op operation) file() string {
	if op.Action == "create" || op.FilePath == "" || strings.EqualFold(op.FilePath, skill.FileName) {
		return skill.FileName
	}
	return op.FilePath
}

func (op operation) report(s skill.Skill) string {
	switch op.Action {
	case "create":
		return fmt.Sprintf("Created skill %s at %s.\n", s.Ref, s.Path)
	case "remove_file":
		return fmt.Sprintf("Removed %s from skill %s.\n", op.file(), s.Ref)
	}
	return fmt.Sprintf("Saved %s of skill %s.\n", op.file(), s.Ref)
}

func pathOf(s skill.Skill, file string) string {
	switch {
	case file == skill.FileName:
		return s.Path
	case filepath.IsAbs(file):
		return file
	}
	return filepath.Join(s.Dir(), file)
}

// contentOf is "" for a file that is not there or cannot be shown in a diff.
func contentOf(s skill.Skill, file string) string {
	if s.Path == "" {
		return ""
	}
	content, _ := skill.ReadFile(s, file)
	return content
}
