package evolve

import (
	"fmt"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// The sizes of the sets. Five wins and no loss is the least that passes the sign test.
const (
	minTrain, minValidation, minTest = minibatch, 3, 5
	maxValidation, maxTest           = 20, 40
)

// deal splits cases. Each keeps the set that an earlier run gave it, except that a
// test case which has been looked at becomes a validation case: it is never a test
// again, and the reflection model still never sees it. New ones, in the order of
// their hashes, go to the set that is furthest below its share. Those that shaped
// the skill can only be training cases.
func deal(ids []string, shaped func(id string) bool, earlier []*Run) (split journal.Split) {
	home := map[string]*[]string{}
	for _, run := range earlier {
		for set, members := range map[*[]string][]string{&split.Train: run.Split.Train, &split.Validation: run.Split.Validation, &split.Test: run.Split.Test} {
			for _, id := range members {
				home[id] = set
			}
		}
		for _, e := range run.Evaluations {
			if e.Test && e.Void == "" {
				home[e.Case] = &split.Validation
			}
		}
	}
	var fresh []string
	for _, id := range slices.Sorted(slices.Values(ids)) {
		switch set := home[id]; {
		case set == &split.Test && shaped(id):
			split.Validation = append(split.Validation, id)
		case set != nil:
			*set = append(*set, id)
		case shaped(id):
			split.Train = append(split.Train, id)
		default:
			fresh = append(fresh, id)
		}
	}
	for _, id := range fresh {
		set := neediest(&split)
		*set = append(*set, id)
	}
	split.Validation = split.Validation[:min(len(split.Validation), maxValidation)]
	return split
}

func neediest(s *journal.Split) *[]string {
	const trainShare, validationShare, testShare = 7, 5, 8
	train, validation, test := len(s.Train), len(s.Validation), len(s.Test)
	switch {
	case test < minTest:
		return &s.Test
	case validation < minValidation:
		return &s.Validation
	case train < minTrain:
		return &s.Train
	case test < maxTest && test*trainShare <= train*testShare && test*validationShare <= validation*testShare:
		return &s.Test
	case validation < maxValidation && validation*trainShare <= train*validationShare:
		return &s.Validation
	}
	return &s.Train
}

// missing is how many new cases would make a split large enough.
func missing(s journal.Split) int {
	return max(minTrain-len(s.Train), 0) + max(minValidation-len(s.Validation), 0) + max(minTest-len(s.Test), 0)
}

func tooFew(name string, s journal.Split, looked bool) *Ending {
	reason := fmt.Sprintf("Too few cases: %s needs %s. It has %d of %d for training, %d of %d for validation and %d of %d for the test.",
		name, text.Count(missing(s), "more case"), len(s.Train), minTrain, len(s.Validation), minValidation, len(s.Test), minTest)
	if looked {
		reason += " An earlier run used its test cases, and each can be a test only once."
	}
	return failure(TooFewCases, reason+fmt.Sprintf(" Assay keeps a case whenever a turn with the skill ends in a pass, as with `assay run -s %s --check CMD TASK`."+
		" You can also write cases, with skills = [%q] in each case.toml, and add them with `assay cases add DIR`.", name, name))
}
