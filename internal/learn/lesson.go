package learn

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// limitLasts is how long "X does not work here" is believed.
const limitLasts = 14 * 24 * time.Hour

const maxCites = 20

type beliefs struct{ limit, outage *regexp.Regexp }

var belief = sync.OnceValue(func() beliefs {
	return beliefs{
		limit: regexp.MustCompile(`(?i)\b(does not|doesn['’]t|do not|don['’]t|will not|won['’]t) work\b|\b(is|are)(n['’]t| not) (installed|available|supported|reachable)\b|` +
			`\b(is|are) (broken|unavailable|missing|down|blocked|unreachable)\b|\bcannot be used\b|\bnever works\b`),
		outage: regexp.MustCompile(`(?i)\btim(es?|ed)[- ]?outs?\b|\bconnection (refused|reset|fails|error)|\b(unreachable|outage|offline|flaky|unreliable|unavailable|dns|429|50[0234])\b|` +
			`\b(is|are|was|be) down\b|\brate[- ]limit|\b(not|never|n['’]t) (resolve|connect|reach)|\bnetwork (error|fail|is|access)|\bretry`),
	}
})

// Screen holds a lesson against the entries that it was drawn from, and returns
// the grounds on which it may be saved. Its errors are for the model to read.
func Screen(entries []journal.Entry, lesson skills.Lesson, now time.Time) (ledger.Basis, error) {
	t := newTestimony(entries)
	followed := evidence.Following(evidence.Skill{Lines: lines.Of(skill.Skill{Body: lesson.Text})}, t.runs)
	cites, err := t.resolve(lesson.Cites)
	if err != nil {
		return ledger.Basis{}, err
	}
	if len(cites) == 0 {
		cites = t.infer(lesson, followed)
	}
	for _, objection := range []error{t.fromOutage(lesson, cites), neverWorked(followed), t.unproven(lesson, cites)} {
		if objection != nil {
			return ledger.Basis{}, objection
		}
	}
	slices.Sort(cites)
	cites = slices.Compact(cites)
	return ledger.Basis{Cites: cites[max(0, len(cites)-maxCites):], Limits: t.limits(lesson.Text, now)}, nil
}

// testimony is the record, as far as it can bear a lesson out.
type testimony struct {
	entries []journal.Entry
	runs    []evidence.Run
	results map[int64]*journal.Result
}

func newTestimony(entries []journal.Entry) testimony {
	t := testimony{entries: entries, runs: evidence.Runs(entries), results: map[int64]*journal.Result{}}
	for _, entry := range entries {
		if result, ok := entry.Body.(*journal.Result); ok && result.Skill == nil {
			t.results[entry.Seq] = result
		}
	}
	return t
}

// resolve checks citations. That of a call stands for its result.
func (t testimony) resolve(cites []int64) ([]int64, error) {
	var resolved []int64
	for _, seq := range cites {
		at := slices.IndexFunc(t.entries, func(e journal.Entry) bool { return e.Seq == seq })
		if at < 0 {
			return nil, fmt.Errorf("the record has no entry #%d; cite the numbers of results that it shows", seq)
		}
		switch body := t.entries[at].Body.(type) {
		case *journal.Call:
			if next := slices.IndexFunc(t.entries[at:], func(e journal.Entry) bool {
				result, ok := e.Body.(*journal.Result)
				return ok && result.CallID == body.ID
			}); next >= 0 {
				resolved = append(resolved, t.entries[at+next].Seq)
			}
		case *journal.Result, *journal.Request, *journal.Check, *journal.SideCheck, *journal.LineRun:
			resolved = append(resolved, seq)
		default:
			return nil, fmt.Errorf("entry #%d is not a result, a check or the user's words, so it shows nothing", seq)
		}
	}
	return resolved, nil
}

// infer finds the entries that a lesson speaks of, for a model that cited none.
func (t testimony) infer(lesson skills.Lesson, followed map[string][]evidence.Run) (cites []int64) {
	for _, runs := range followed {
		for _, run := range runs {
			if !run.Transient() {
				cites = append(cites, run.Entry)
			}
		}
	}
	for _, run := range t.runs {
		if !run.Transient() && strings.Contains(lesson.Text, strings.TrimSpace(run.Command)) {
			cites = append(cites, run.Entry)
		}
	}
	for _, entry := range t.entries {
		switch body := entry.Body.(type) {
		case *journal.Result:
			if slices.ContainsFunc(body.Paths, func(path string) bool { return strings.Contains(lesson.Text, filepath.Base(path)) }) && body.Skill == nil {
				cites = append(cites, entry.Seq)
			}
		case *journal.LineRun:
			if body.Fault != "" && body.ID == lesson.Changes {
				cites = append(cites, entry.Seq)
			}
		}
		if t.isCorrection(entry) {
			cites = append(cites, entry.Seq)
		}
	}
	// Advice in words alone rests on the work as a whole.
	if len(cites) == 0 && len(commandsIn(lesson.Text)) == 0 {
		for seq, result := range t.results {
			if (evidence.Run{Result: result.Result}).Worked() {
				cites = append(cites, seq)
			}
		}
	}
	return cites
}

func (t testimony) isCorrection(entry journal.Entry) bool {
	request, ok := entry.Body.(*journal.Request)
	answered := func(e journal.Entry) bool { _, ended := e.Body.(*journal.TurnEnd); return ended && e.Seq < entry.Seq }
	return ok && Corrects(request.Text) && slices.ContainsFunc(t.entries, answered)
}

func (t testimony) failures(among func(int64) bool) (transient, other int) {
	for seq, result := range t.results {
		switch run := (evidence.Run{Result: result.Result}); {
		case !among(seq) || run.Worked():
		case run.Transient():
			transient++
		case result.Status == tool.StatusFailed || result.Class != "":
			other++
		}
	}
	return transient, other
}

func (t testimony) fromOutage(lesson skills.Lesson, cites []int64) error {
	transient, other := t.failures(func(int64) bool { return true })
	citedTransient, citedOther := t.failures(func(seq int64) bool { return slices.Contains(cites, seq) })
	if citedTransient > 0 && citedOther == 0 || transient > 0 && (belief().outage.MatchString(lesson.Text) || other == 0 && belief().limit.MatchString(lesson.Text)) {
		return errors.New("it rests on a passing fault, such as a time-out or a network error, and those teach nothing")
	}
	return nil
}

func neverWorked(followed map[string][]evidence.Run) error {
	for line, runs := range followed {
		// A test may be meant to be red, and grep's or diff's "no" is an answer.
		if !slices.ContainsFunc(runs, func(r evidence.Run) bool { return r.Worked() || answers(r) }) {
			return fmt.Errorf("it says to run `%s`, which never worked in the record; a command that failed belongs under Pitfalls", text.Line(line, 120))
		}
	}
	return nil
}

func answers(run evidence.Run) bool {
	return run.Result.ExitCode != nil && *run.Result.ExitCode == 1 && !run.Transient() && anyCommand(run, func(c shellscan.Command) bool {
		return inspect.ProofOf(c) != 0 || shellscan.Among(c.Program(), "grep rg diff cmp test [")
	})
}

func anyCommand(run evidence.Run, is func(shellscan.Command) bool) bool {
	script, err := shellscan.Parse(run.Command)
	return err == nil && slices.ContainsFunc(script.Commands, is)
}

func (t testimony) unproven(lesson skills.Lesson, cites []int64) error {
	var success, blame, correction bool
	for _, entry := range t.entries {
		if !slices.Contains(cites, entry.Seq) {
			continue
		}
		switch body := entry.Body.(type) {
		case *journal.Result:
			success = success || body.Skill == nil && evidence.Run{Result: body.Result}.Worked()
			blame = blame || slices.ContainsFunc(body.Notes, func(n tool.Note) bool { return n.Kind == "blame" })
		case *journal.Check:
			success = success || body.Verdict == journal.CheckPass
		case *journal.LineRun:
			blame = blame || body.Fault != ""
		}
		correction = correction || t.isCorrection(entry)
	}
	switch repairs := blame && lesson.Changes != ""; {
	case len(cites) == 0:
		return errors.New("nothing in the record bears it out; give the numbers of the entries that do as evidence")
	case repairs && (success || len(commandsIn(lesson.Text)) == 0), correction && t.ending() == "":
		return nil
	case t.ending() != "":
		return fmt.Errorf("the task never worked (%s), so it holds no procedure", t.ending())
	case !success:
		return errors.New("none of the entries that it rests on shows it working")
	}
	return nil
}

func commandsIn(body string) []lines.Line {
	return slices.DeleteFunc(lines.Of(skill.Skill{Body: body}), func(l lines.Line) bool {
		return len(l.Commands) == 0 || l.Form == lines.Inline && len(l.Commands[0].Words) < 2 // a name
	})
}

// ending says how the work was left failing, or returns "" if it was not.
func (t testimony) ending() string {
	latest := map[string]*journal.Check{}
	for _, entry := range t.entries {
		switch body := entry.Body.(type) {
		case *journal.Request:
			clear(latest)
		case *journal.Check:
			latest[body.Command] = body
		case *journal.SideCheck:
			latest[body.Command] = &body.Check
		}
	}
	passed := false
	for command, check := range latest {
		if check.Verdict == journal.CheckFail || check.Verdict == journal.CheckAltered {
			return fmt.Sprintf("the check `%s` did not pass", command)
		}
		passed = passed || check.Verdict == journal.CheckPass
	}
	if end, ok := t.entries[len(t.entries)-1].Body.(*journal.TurnEnd); ok && end.Status != journal.StatusDone {
		return "the turn ended as " + string(end.Status)
	}
	for _, least := range []func(shellscan.Command) bool{
		func(c shellscan.Command) bool { return inspect.ProofOf(c)&inspect.Tests != 0 },
		func(c shellscan.Command) bool { return inspect.ActOf(c) > inspect.Waits },
	} {
		for _, run := range slices.Backward(t.runs) {
			if !anyCommand(run, least) {
				continue
			}
			if !run.Worked() && !passed {
				return fmt.Sprintf("`%s` was left failing", text.Line(run.Command, 80))
			}
			break
		}
	}
	return ""
}

// limits finds the lines that say that something does not work, which must not be believed for ever.
func (t testimony) limits(lesson string, now time.Time) (limits []journal.Limitation) {
	for line := range strings.Lines(lesson) {
		if !belief().limit.MatchString(line) {
			continue
		}
		limit := journal.Limitation{Text: strings.TrimSpace(line), Expires: now.Add(limitLasts)}
		for _, run := range t.runs {
			if program := evidence.MissingProgram(run.Result.Text); program != "" && strings.Contains(line, program) {
				limit.Program = program
			}
		}
		limits = append(limits, limit)
	}
	return limits
}
