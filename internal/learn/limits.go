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

// Claim is a clause that says, on no condition, that something does not work.
type Claim struct {
	Line                   int    // from 0
	Whole                  string // that line
	Before, Verdict, After string // the clause
}

// Claims finds those in the prose of a text, with no record to hold them against.
func Claims(text string) (claims []Claim) {
	says, conditional, fenced := limitWords(), false, false
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fenced = !fenced
		case fenced:
		case strings.HasPrefix(line, "#"):
			conditional = says.condition.MatchString(line)
		case !conditional && mayClaim(line):
			for _, clause := range says.clauseEnd.Split(line, -1) {
				if at := says.claim.FindStringIndex(clause); at != nil && !says.condition.MatchString(clause[:at[0]]) {
					claims = append(claims, Claim{i, line, clause[:at[0]], clause[at[0]:at[1]], clause[at[1]:]})
				}
			}
		}
	}
	return claims
}

// mayClaim spares most lines the pattern, which is slow. Each of its wordings has one of these.
func mayClaim(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{
		"t work", "never works", "t installed", "t available", "t supported", "t reachable", "cannot be used",
		" broken", " unavailable", "s missing", "e missing", "s down", "e down", " blocked", " unreachable",
	}, func(words string) bool { return strings.Contains(line, words) })
}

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
