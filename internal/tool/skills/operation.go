package skills

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/skill"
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
	Check       string  `json:"check,omitempty" jsonschema:"command that exits 0 only once the task is done"`
	Reason      string  `json:"reason,omitempty" hidden:"true"`
	ReplaceAll  bool    `json:"replace_all,omitempty" hidden:"true"`
}

type manageArgs struct {
	operation
	Operations []operation `json:"operations,omitempty" hidden:"true"`
}

// plan returns the call's operations, which all concern one skill: together
// they make one version.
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
	case op.Action == "create" && op.Content == "", op.Action == "edit" && op.Content == "" && op.Description == "" && op.Check == "":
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

// file is the file of the skill that op changes.
func (op operation) file() string {
	if op.Action == "create" || op.FilePath == "" || strings.EqualFold(op.FilePath, skill.FileName) {
		return skill.FileName
	}
	return op.FilePath
}

func (op operation) draft() skill.Draft {
	return skill.Draft{Name: op.Name, Category: op.Category, Description: op.Description, Content: op.Content, Metadata: map[string]string{"check": op.Check}}
}

// applyAll makes the operations on a copy of s.
func applyAll(r *skill.Revision, s skill.Skill, ops []operation) error {
	for i, op := range ops {
		if err := op.apply(r, s); err != nil && len(ops) > 1 {
			return fmt.Errorf("operation %d failed, so nothing was changed: %w", i+1, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (op operation) apply(r *skill.Revision, s skill.Skill) error {
	switch op.Action {
	case "create":
		return nil // the copy starts as its draft
	case "edit":
		if op.file() != skill.FileName {
			return errors.New("edit replaces the instructions; use write_file for a support file")
		}
		op.Content = unexpand(s, op.Content)
		return r.Edit(op.draft())
	case "patch":
		replacement := skill.Replacement{File: op.FilePath, Old: op.OldString, New: *op.NewString, All: op.ReplaceAll}
		if op.file() == skill.FileName {
			replacement.Old, replacement.New = unexpand(s, replacement.Old), unexpand(s, replacement.New)
		}
		if err := r.Patch(replacement); err != nil || op.Check == "" {
			return err
		}
		return r.Edit(skill.Draft{Metadata: op.draft().Metadata})
	case "write_file":
		return r.WriteFile(op.FilePath, *cmp.Or(op.FileContent, &op.Content))
	}
	return r.RemoveFile(op.FilePath)
}
