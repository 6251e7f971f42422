package learn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// neverWorked objects to a step that the record shows only failing, and to an untried variation on one.
func (t testimony) neverWorked(body string) error {
	const objection = "it says to run `%s`, which never worked in the record; a command that failed belongs under Pitfalls"
	// A test may be meant to be red, and grep's or diff's "no" is an answer.
	works := func(r evidence.Run) bool { return r.Worked() || answers(r) }
	followed := t.following(body)
	for _, line := range slices.Sorted(maps.Keys(followed)) {
		if !slices.ContainsFunc(followed[line], works) {
			return fmt.Errorf(objection, text.Line(line, 120))
		}
	}
	for _, line := range commandsIn(body) {
		for _, written := range line.Commands {
			alike := slices.DeleteFunc(slices.Clone(t.runs), func(r evidence.Run) bool {
				return !anyCommand(r, func(c shellscan.Command) bool { return stem(c) == stem(written) })
			})
			if len(alike) > 0 && inspect.ActOf(written) > inspect.Waits && !slices.ContainsFunc(alike, works) {
				return fmt.Errorf(objection, text.Line(line.Text, 120))
			}
		}
	}
	return nil
}

// stem is a program with its subcommand or script.
func stem(c shellscan.Command) string {
	if args := c.Args(); len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		return c.Program() + " " + args[0]
	}
	return c.Program()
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
	case lesson.Retires && !t.blames(lesson.Changes) && !correction:
		return errors.New("nothing in the record shows that the skill is wrong; the curator retires those that are unused")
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

func (t testimony) blames(id string) bool {
	return slices.ContainsFunc(t.entries, func(e journal.Entry) bool {
		line, ok := e.Body.(*journal.LineRun)
		return ok && line.Fault != "" && line.ID == id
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
