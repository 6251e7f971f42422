package checkup

import (
	"context"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

// ReadFolder reads a skill, a folder of them, or a project that keeps some for its agents.
func (s *Subject) ReadFolder(ctx context.Context) {
	if exists(s.Dir, skill.FileName) {
		if one, err := skill.Read(s.Dir); err != nil {
			s.Problems = append(s.Problems, skill.Problem{Path: filepath.Join(s.Dir, skill.FileName), Reason: err.Error()})
		} else {
			s.Skills = append(s.Skills, curate.Skill{Skill: one, Owner: trust.OwnerUser, ReadOnly: true})
		}
	} else {
		s.addSkillsIn(ctx, s.Dir, existing(s.Dir, sharedDirs...))
	}
	for _, k := range s.Skills {
		s.Scripts = append(s.Scripts, k.Dir())
	}
	for _, p := range s.Problems {
		if info, err := os.Stat(p.Path); err == nil && info.Mode().IsRegular() {
			s.Scripts = append(s.Scripts, p.Path)
		}
	}
	listing := 0
	for _, k := range s.Skills {
		listing += len("- : \n") + len(k.Name) + len(k.Description)
	}
	s.Prefixes = append(s.Prefixes, newPrefix("An agent that lists all", "each skill's name and description, before its own prompt and tools", []Part{{Name: skillIndex, Bytes: listing}}))
	s.Notes = append(s.Notes, "A folder has no history, so use and past failures were not checked.")
}

// addSkillsIn adds the skills of folders that no record says anything about. dir may be "".
func (s *Subject) addSkillsIn(ctx context.Context, dir string, others []string) {
	skills, problems, err := skill.Survey(ctx, dir, others)
	s.Missed("skills", err)
	for _, k := range skills {
		s.Skills = append(s.Skills, curate.Skill{Skill: k, Owner: trust.OwnerUser, ReadOnly: true})
	}
	s.Problems = append(s.Problems, problems...)
}
