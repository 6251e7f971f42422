package curate

import (
	"cmp"
	"path"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/trust"
)

// leastSuite is how many skills must share the first word of their names to be a suite.
const leastSuite = 3

// notSuites are first words that unrelated skills share.
const notSuites = `add analyze build check convert create debug deploy find fix generate get how make manage my new
	review run set setup skill test update use using write writing`

// shelters says of each skill why it is left alone, or "".
func shelters(skills []Skill, calendar Calendar) []string {
	needers, suites := needers(skills), suitesInUse(skills, calendar)
	why := make([]string, len(skills))
	for i, s := range skills {
		switch {
		case s.Pinned:
			why[i] = "it is pinned"
		case s.Owner == trust.OwnerBundled:
			why[i] = "it is bundled"
		case s.ReadOnly:
			why[i] = "its folder is only read"
		case len(s.NeededBy) > 0:
			why[i] = s.NeededBy[0] + " needs it"
		case needers[i] != "":
			why[i] = "the skill " + needers[i] + " needs it"
		case suites[suiteOf(s)] != "":
			why[i] = "its suite is in use (" + suites[suiteOf(s)] + ")"
		}
	}
	return why
}

type suite struct{ declared, category, prefix string }

func suiteOf(s Skill) suite {
	if declared := s.Metadata["suite"]; declared != "" {
		return suite{declared: declared}
	}
	prefix, _, _ := strings.Cut(strings.ToLower(s.Name), "-")
	return suite{category: s.Category, prefix: prefix}
}

// suitesInUse gives each such suite a member that was lately loaded.
func suitesInUse(skills []Skill, calendar Calendar) map[suite]string {
	sizes, inUse := map[suite]int{}, map[suite]string{}
	for _, s := range skills {
		sizes[suiteOf(s)]++
	}
	for _, s := range skills {
		of := suiteOf(s)
		isSuite := of.declared != "" || sizes[of] >= leastSuite && !shellscan.Among(of.prefix, notSuites)
		if isSuite && s.Loads > 0 && calendar.Since(s.LastLoad) < CandidateAfter {
			inUse[of] = cmp.Or(inUse[of], s.Name)
		}
	}
	return inUse
}

// needers names, for each skill, another that refers to it.
func needers(skills []Skill) []string {
	byName := map[string][]int{}
	for i, s := range skills {
		name, folder := strings.ToLower(s.Name), strings.ToLower(path.Base(s.ID))
		if byName[name] = append(byName[name], i); folder != name {
			byName[folder] = append(byName[folder], i)
		}
	}
	found := make([]string, len(skills))
	for _, s := range skills {
		references(s, func(name string) {
			for _, i := range byName[name] {
				if found[i] == "" && !strings.EqualFold(skills[i].Name, s.Name) && skills[i].ID != s.ID {
					found[i] = s.Name
				}
			}
		})
	}
	return found
}

// references yields what may be the names of other skills. A name of one word,
// such as pdf, counts only in a list of skills or beside the word "skill".
func references(s Skill, yield func(string)) {
	words := func(text string) []string {
		return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	_, related, _ := strings.Cut(s.Metadata["hermes"], `"related_skills"`)
	related, _, _ = strings.Cut(related, "]")
	for _, name := range words(strings.Join([]string{related, s.Metadata["related_skills"], s.Metadata["requires"], s.Metadata["depends_on"], s.Metadata["dependencies"], s.Metadata["skills"]}, " ")) {
		yield(name)
	}
	body := words(s.Body)
	is := func(i int, word string) bool { return i >= 0 && i < len(body) && body[i] == word }
	for i, word := range body {
		if strings.ContainsAny(word, "-_") || is(i+1, "skill") || is(i-1, "skill") || is(i-1, "skills") || is(i-1, "skill_view") || is(i-2, "skill_view") {
			yield(word)
		}
	}
}
