package learn

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// limitLasts is how long "X does not work here" is believed.
const limitLasts = 14 * 24 * time.Hour

type limitWordings struct{ claim, denial, condition, clauseEnd *regexp.Regexp }

var limitWords = sync.OnceValue(func() limitWordings {
	return limitWordings{
		claim: regexp.MustCompile(`(?i)\b(does not|doesn['’]t|do not|don['’]t|will not|won['’]t) work\b|\b(is|are)(n['’]t| not) (installed|available|supported|reachable)\b|` +
			`\b(is|are) (broken|unavailable|missing|down|blocked|unreachable)\b|\bcannot be used\b|\bnever works\b`),
		denial:    regexp.MustCompile(`(?i)\b(no|not|never|cannot|avoid|missing|absent|lacks?|fails)\b|n['’]t\b`),
		condition: regexp.MustCompile(`(?i)\b(if|when|whenever|unless|until|whether)\b`),
		clauseEnd: regexp.MustCompile(`\.\s+|,? (since|because) `),
	}
})

// limits finds the clauses that say that something does not work, which must not be
// believed for ever. The step beside one stays, and so does "if it is missing".
func (t testimony) limits(lesson string, now time.Time) (limits []journal.Limitation) {
	says, conditional := limitWords(), false
	for line := range strings.Lines(lesson) {
		if strings.HasPrefix(line, "#") {
			conditional = says.condition.MatchString(line)
			continue
		}
		for _, clause := range says.clauseEnd.Split(strings.TrimSpace(line), -1) {
			program, claim := t.missingProgramIn(clause), says.claim.FindStringIndex(clause)
			if claim == nil && program != "" {
				claim = says.denial.FindStringIndex(clause)
			}
			if claim != nil && !conditional && !says.condition.MatchString(clause[:claim[0]]) {
				limits = append(limits, journal.Limitation{Text: clause, Program: program, Expires: now.Add(limitLasts)})
			}
		}
	}
	return limits
}

func (t testimony) missingProgramIn(clause string) string {
	words := strings.FieldsFunc(clause, func(r rune) bool { return strings.ContainsRune(" `'\"*(),:;", r) })
	for _, run := range t.runs {
		if program := evidence.MissingProgram(run.Result.Text); program != "" && (slices.Contains(words, program) || slices.Contains(words, program+".")) {
			return program
		}
	}
	return ""
}
