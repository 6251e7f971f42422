package curate

import (
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/skill"
)

// subjects knows how often each skill's steps use the words that skills are named by.
type subjects struct {
	skills   []Skill
	names    [][]int32         // each skill's name, as numbers of words
	numbers  map[string]int32  // of each word in any name
	mentions []map[int32]int32 // counted when first needed
}

func newSubjects(skills []Skill) *subjects {
	s := &subjects{skills, make([][]int32, len(skills)), map[string]int32{}, make([]map[int32]int32, len(skills))}
	for i := range skills {
		for word := range strings.SplitSeq(skill.Slug(skills[i].Name), "-") {
			if _, known := s.numbers[word]; !known {
				s.numbers[word] = int32(len(s.numbers))
			}
			s.names[i] = append(s.names[i], s.numbers[word])
		}
	}
	return s
}

// areSiblings tells one job done for two subjects, as by deploy-staging and deploy-prod, from one skill written twice.
func (s *subjects) areSiblings(i, j int) bool { return s.hasOwn(i, j) && s.hasOwn(j, i) }

// hasOwn reports whether a word of a skill's name fills its steps and not the other's.
func (s *subjects) hasOwn(i, other int) bool {
	const ratio = 3
	return slices.ContainsFunc(s.names[i], func(word int32) bool {
		return !slices.Contains(s.names[other], word) && s.mentionsIn(i)[word] > ratio*s.mentionsIn(other)[word]
	})
}

func (s *subjects) mentionsIn(i int) map[int32]int32 {
	if s.mentions[i] == nil {
		s.mentions[i] = map[int32]int32{}
		for word := range strings.FieldsFuncSeq(strings.ToLower(s.skills[i].Body), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if number, known := s.numbers[word]; known {
				s.mentions[i][number]++
			}
		}
	}
	return s.mentions[i]
}
