package learn

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

var errOutage = errors.New("it rests on a passing fault, such as a time-out or a network error, and those teach nothing")

type outageWordings struct{ outage, warning, host *regexp.Regexp }

var outageWords = sync.OnceValue(func() outageWordings {
	return outageWordings{
		outage: regexp.MustCompile(`(?i)\btim(es?|ed)[- ]?outs?\b|\bconnection (refused|reset|fails|error)|\b(unreachable|outage|offline|flaky|unreliable|unavailable|dns|429|50[0234])\b|` +
			`\b(is|are|was|be) down\b|\brate[- ]limit|\b(not|never|n['’]t) (resolve|connect|reach)|\bnetwork (error|fail|is|access)|\bretry`),
		warning: regexp.MustCompile(`(?i)\b(never|do not|don['’]t|avoid|skip|instead|rather than|no longer|stop using)\b`),
		host:    regexp.MustCompile(`://([\w.-]+(?::\d+)?)`),
	}
})

// fromOutage objects to a lesson that a passing fault taught, whatever its words.
func (t testimony) fromOutage(lesson skills.Lesson, cites []int64) error {
	outages := t.outages()
	if t.showsOutage(lesson.Text+"\n"+lesson.Aside, cites) || len(outages) > 0 && t.worksRound(outages, lesson) {
		return errOutage
	}
	return nil
}

// showsOutage reports whether a text or its citations speak of a passing fault that the record holds.
func (t testimony) showsOutage(said string, cites []int64) bool {
	cited := func(is func(step) bool) bool {
		return slices.ContainsFunc(t.steps, func(s step) bool { return is(s) && slices.Contains(cites, s.Entry) })
	}
	return slices.ContainsFunc(t.steps, step.Transient) && (cited(step.Transient) && !cited(step.stumbled) ||
		outageWords().outage.MatchString(said) || !slices.ContainsFunc(t.steps, step.stumbled) && limitWords().claim.MatchString(said))
}

// outages returns the passing faults that the work never got past.
func (t testimony) outages() (outages []step) {
	for i, s := range t.steps {
		if s.Transient() && !slices.ContainsFunc(t.steps[i+1:], func(later step) bool {
			return !later.Transient() && (later.request() == s.request() || later.Worked() && s.hostIn(later.request()))
		}) {
			outages = append(outages, s)
		}
	}
	return outages
}

func (s step) hostIn(said string) bool {
	host := outageWords().host.FindStringSubmatch(s.request())
	return host != nil && strings.Contains(said, host[1])
}

// worksRound reports whether a lesson may be no more than the way round an outage. It is
// something else only if other trouble taught it, and it leaves alone what was out of reach.
func (t testimony) worksRound(outages []step, lesson skills.Lesson) bool {
	grounds, said := t.otherTrouble(), lesson.Text+"\n"+lesson.Aside
	if len(grounds) == 0 || slices.ContainsFunc(outages, func(s step) bool {
		return s.hostIn(said) || s.hostIn(lesson.Removed) || strings.Contains(said, s.request())
	}) {
		return true
	}
	for _, runs := range t.following(lesson.Removed) {
		if slices.ContainsFunc(runs, evidence.Run.Transient) {
			return true
		}
	}
	for line := range strings.Lines(said) {
		if outageWords().warning.MatchString(line) && !slices.ContainsFunc(longWords(line), func(word string) bool { return slices.Contains(grounds, word) }) {
			return true
		}
	}
	return false
}

// otherTrouble returns the words of the calls that failed for other reasons, and of the user's corrections.
func (t testimony) otherTrouble() (words []string) {
	for _, s := range t.steps {
		if s.stumbled() {
			words = append(append(words, s.call.Name), longWords(s.request())...)
		}
	}
	for _, entry := range t.entries {
		if t.isCorrection(entry) {
			words = append(words, longWords(outageWords().warning.ReplaceAllString(entry.Body.(*journal.Request).Text, ""))...)
		}
	}
	return words
}

// longWords leaves out the short ones, which any two texts share.
func longWords(said string) []string {
	words := strings.FieldsFunc(strings.ToLower(said), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(words, func(word string) bool { return len(word) < 4 })
}
