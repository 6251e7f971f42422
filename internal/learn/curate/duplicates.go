package curate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

const (
	mostNeighbours = 8 // whose bodies one skill's is compared with

	// Skills made from one template share their steps and not their purpose. They are reported, and never merged.
	mergePurpose = 0.55
)

// Duplicate is a skill that says much the same as another.
type Duplicate struct {
	ID     string `json:"id"`
	Of     string `json:"of"` // the ID of the one to keep
	Merge  bool   `json:"merge"`
	Reason string `json:"reason"`

	SamePurpose bool `json:"-"` // and not only the same template
}

// comparison goes through a library once, the skills most worth keeping first.
// Each is compared with the few before it that are nearest in purpose.
type comparison struct {
	skills    []Skill
	decisions []Decision

	purposes, steps []skill.Words
	holders         map[uint32][]int // of each word of purpose, among the skills that are no duplicates
	shared          []int            // scratch
}

func compare(skills []Skill, decisions []Decision) ([]Duplicate, []Conflict) {
	n := len(skills)
	c := comparison{skills, decisions, make([]skill.Words, n), make([]skill.Words, n), map[uint32][]int{}, make([]int, n)}
	subjects := newSubjects(skills)
	duplicates, conflicts, named := []Duplicate{}, []Conflict{}, map[string]int{}
	for _, i := range c.bestFirst() {
		c.purposes[i] = skills[i].PurposeWords()
		twin := false
		for _, j := range c.neighbours(i) {
			likeness := c.likeness(i, j)
			conflict := contradiction(skills[i], skills[j], likeness)
			if conflict == "" && !likeness.Twins() || subjects.areSiblings(i, j) {
				continue
			}
			if conflict != "" {
				conflicts = append(conflicts, Conflict{[2]string{skills[j].ID, skills[i].ID}, conflict})
			} else {
				twin = true
				duplicates = append(duplicates, c.duplicate(i, j, likeness))
				break
			}
		}
		if twin {
			continue
		}
		if j, taken := named[skills[i].Name]; taken {
			pair := [2]string{skills[j].ID, skills[i].ID}
			if !slices.ContainsFunc(conflicts, func(c Conflict) bool { return c.IDs == pair }) {
				conflicts = append(conflicts, Conflict{pair, "they have one name, and say different things"})
			}
		}
		named[skills[i].Name] = i
		for _, word := range c.purposes[i] {
			c.holders[word] = append(c.holders[word], i)
		}
	}
	return duplicates, conflicts
}

func (c *comparison) bestFirst() []int {
	order := make([]int, len(c.skills))
	for i := range order {
		order[i] = i
	}
	worth := func(i int) []int {
		s, d := c.skills[i], c.decisions[i]
		tier := slices.Index([]trust.Tier{trust.Experimental, trust.Recommended, trust.Core}, cmp.Or(s.Tier, trust.Experimental))
		return []int{count(d.Action != Archive), tier, count(d.shelter != ""), s.Loads, count(s.Owner != trust.OwnerAgent), d.AgeDays}
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(worth(b), worth(a)) })
	return order
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// neighbours returns the skills so far that are nearest in purpose, the nearest first.
func (c *comparison) neighbours(i int) []int {
	var met, near []int
	for _, word := range c.purposes[i] {
		for _, j := range c.holders[word] {
			if c.shared[j]++; c.shared[j] == 1 {
				met = append(met, j)
			}
		}
	}
	overlap := func(j int) float64 {
		return float64(c.shared[j]) / float64(len(c.purposes[i])+len(c.purposes[j])-c.shared[j])
	}
	for _, j := range met {
		if overlap(j) < skill.TwinPurpose || len(near) == mostNeighbours && overlap(j) <= overlap(near[mostNeighbours-1]) {
			continue
		}
		near = append(near, j)
		slices.SortStableFunc(near, func(a, b int) int { return cmp.Compare(overlap(b), overlap(a)) })
		near = near[:min(len(near), mostNeighbours)]
	}
	for _, j := range met {
		c.shared[j] = 0
	}
	return near
}

func (c *comparison) likeness(i, j int) skill.Likeness {
	for _, k := range []int{i, j} {
		if c.steps[k] == nil {
			c.steps[k] = c.skills[k].StepWords()
		}
	}
	return skill.Likeness{Purpose: c.purposes[i].Overlap(c.purposes[j]), Steps: c.steps[i].Overlap(c.steps[j])}
}

func (c *comparison) duplicate(i, keeper int, likeness skill.Likeness) Duplicate {
	s, kept := c.skills[i], c.skills[keeper]
	samePurpose := likeness.Purpose >= mergePurpose || s.Name == kept.Name || s.Body == kept.Body
	var obstacle string
	switch {
	case c.decisions[i].shelter != "":
		obstacle = c.decisions[i].shelter
	case c.decisions[i].Action == Archive:
		obstacle = "it is due for the archive"
	case kept.Pinned || kept.ReadOnly || kept.Owner == trust.OwnerBundled:
		obstacle = "the other is not to be changed"
	case s.Tier == trust.Quarantined || kept.Tier == trust.Quarantined:
		obstacle = "it is quarantined"
	case !slices.Equal(s.Platforms, kept.Platforms):
		obstacle = "they are for different systems"
	case !samePurpose:
		obstacle = "their purposes may differ"
	}
	reason := fmt.Sprintf("%.0f%% alike in purpose and %.0f%% in steps", 100*likeness.Purpose, 100*likeness.Steps)
	if obstacle != "" {
		reason += "; no merge, since " + obstacle
	}
	return Duplicate{ID: s.ID, Of: kept.ID, Merge: obstacle == "", Reason: reason, SamePurpose: samePurpose}
}
