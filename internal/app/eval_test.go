package app

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/eval"
	"github.com/assay-agent/assay/internal/learn/eval/suite"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/sandbox"
)

var (
	evalSeeds   = flag.Int("eval-seeds", 0, "simulate the whole suite with this many seeds")
	evalRethink = flag.Float64("eval-rethink", 0.5, "the stand-in's chance of looking for itself once a skill has failed")
)

func evalApp(t *testing.T, step scripted.Step) *App {
	a := must(Open(ScratchHome(t.TempDir())))
	t.Cleanup(func() { _ = a.Close() })
	probe := a.Home.newHelper(a.Config, t.TempDir())
	defer probe.Close()
	if must(probe.Enforcement(t.Context())).Level == sandbox.None {
		t.Skip("an eval needs a sandbox, and this machine can enforce none")
	}
	a.StandIn = scripted.Always(step)
	return a
}

func runEval(t *testing.T, a *App, opts EvalOptions) EvalReport {
	opts.Steps = 20
	report := must(a.PlanEval(t.Context(), opts)).Run(t.Context(), func(string, Cost) {})
	if report.Status != journal.StatusDone || report.Overall.Cases != report.Cases {
		t.Fatalf("%s %s: %+v", report.Status, report.Error, report.Rows)
	}
	return report
}

func TestSimulatedGatedLearningEndsAhead(t *testing.T) {
	var runs []Suite
	for seed := range *evalSeeds {
		runs = append(runs, Suite{Seed: uint64(seed + 1), Variants: suite.Variants})
	}
	if len(runs) == 0 { // one family for each of three seeds
		for seed, family := range suite.Families()[:3] {
			runs = append(runs, Suite{uint64(seed + 1), []string{family}, suite.Variants})
		}
	}
	var all, ends []eval.Row
	for _, s := range runs {
		model := fallible{suite.Generate(s.Seed, s.Families, s.Variants), *evalRethink}
		report := runEval(t, evalApp(t, model.answer), EvalOptions{Suite: s, Parallel: 3})
		all, ends = append(all, report.Rows...), append(ends, report.Rows[len(report.Rows)-report.End.Cases:]...)
		t.Logf("seed %d, last third: %s", s.Seed, describeSpan(report.End))
	}
	whole, end := eval.Summarize(all, eval.Arms()).Overall, eval.Summarize(ends, eval.Arms()).Overall
	t.Logf("whole runs: %s", describeSpan(whole))
	t.Logf("last thirds: %s", describeSpan(end))
	for _, d := range end.Differences {
		if d.Arm == eval.Gated && d.Wins <= d.Losses {
			t.Errorf("against %s, gated learning won %d and lost %d of the last cases", d.Against, d.Wins, d.Losses)
		}
	}
}

func describeSpan(span *eval.Span) (said string) {
	for _, s := range span.Arms {
		said += fmt.Sprintf("\n%s: %d of %d, %.1f steps, %.0f tokens", s.Arm, s.Passes, span.Cases, s.Steps.Mean, s.Tokens.Mean)
	}
	for _, d := range span.Differences {
		said += fmt.Sprintf("\n%s - %s: %+.1f points (%.1f, %.1f)", d.Arm, d.Against, 100*d.Success.Mean, 100*d.Success.Interval[0], 100*d.Success.Interval[1])
	}
	return said
}

// teacher does the first task, saves a skill with a step that is wrong, and then only follows that skill.
func teacher(all []suite.Variant, wrongStep string) scripted.Step {
	return func(request llm.Request) (llm.Reply, error) {
		first, asked := errand{all[0]}, request.Messages[0].Text
		switch reflects := strings.HasPrefix(asked, "Review this record"); {
		case !strings.Contains(asked, first.Task) && !reflects:
			return fallible{suite: all}.answer(request)
		case !reflects:
			a := readAttempt(request.Messages)
			for _, commands := range [][]string{{wrongGuess}, first.Solution} {
				if step, _ := a.next(commands...); step != nil {
					return step(request)
				}
			}
		case strings.Contains(asked, first.Task) && len(request.Messages) == 1:
			content := fmt.Sprintf("1. Run `%s`\n2. Run `%s`\n", wrongStep, first.Solution[1])
			return callWith("skill_manage", map[string]string{"action": "create", "name": first.skillName(), "description": first.swap(first.Task, true), "content": content})(request)
		}
		return scripted.Say("That is all.")(request)
	}
}

func TestOnlyTheGatedArmScreensAndQuarantines(t *testing.T) {
	s := Suite{1, []string{"expenses"}, 3}
	for wrongStep, want := range map[string][]EvalSkill{
		wrongGuess:        {{eval.Ungated, "book-an-expense", "recommended"}},
		"./prepare --all": {{eval.Ungated, "book-an-expense", "recommended"}, {eval.Gated, "book-an-expense", "quarantined"}},
	} {
		a := evalApp(t, teacher(suite.Generate(s.Seed, s.Families, s.Variants), wrongStep))
		before := len(must(a.Library.List(t.Context())))
		report := runEval(t, a, EvalOptions{Suite: s})
		if !slices.Equal(report.Skills, want) {
			t.Errorf("with the step %s, the arms ended with %v", wrongStep, report.Skills)
		}
		for _, arm := range eval.Arms() {
			if first := report.Rows[0].Arms[arm]; !first.Pass || (first.ReflectionTokens > 0) != (arm != eval.Off) || first.Tokens <= first.ReflectionTokens {
				t.Errorf("%s: %+v", arm, first)
			}
		}
		if a.Ledger().Ungated || len(must(a.Library.List(t.Context()))) != before {
			t.Error("the user's library was touched")
		}
	}
}

func TestArmsAreSentTheSameUntilTheyLearn(t *testing.T) {
	a := evalApp(t, scripted.Say("No."))
	runEval(t, a, EvalOptions{Suite: Suite{1, []string{"retire"}, 1}})
	sent := map[string]int{}
	for _, request := range a.StandIn.(*scripted.Model).Requests() {
		_, asked, _ := strings.Cut(request.Messages[0].Text, "There is no network") // before it are the time and the copy's path
		sent[fmt.Sprint(request.System, request.Tools, asked, len(request.Messages))]++
	}
	for request, count := range sent {
		if count != 3 {
			t.Errorf("%d arms were sent %s", count, request)
		}
	}
}

func TestAnArmCanReadItsOwnSkillsAndNothingElseOfTheHomes(t *testing.T) {
	homes := filepath.Join(t.TempDir(), "homes")
	line := fmt.Sprintf("ls %[1]s/gated/skills && echo own-$?; cat %[1]s/off/config.toml %[1]s/gated/config.toml", homes)
	var results []string
	a := evalApp(t, func(request llm.Request) (llm.Reply, error) {
		if len(request.Messages) == 1 {
			return callWith("terminal", map[string]string{"command": line})(request)
		} else if len(request.Messages) == 3 {
			results = append(results, request.Messages[2].Text)
		}
		return scripted.Say("No.")(request)
	})
	runEval(t, a, EvalOptions{Suite: Suite{1, []string{"retire"}, 1}, Arms: []string{"gated", "off"}, Keep: homes})
	if len(results) != 2 || strings.Contains(results[0], "own-0") || !strings.Contains(results[1], "own-0") || strings.Contains(results[0]+results[1], "starter") {
		t.Errorf("the arms saw %q", results)
	}
}

func TestAHomeThatExistsCannotBecomeAnArm(t *testing.T) {
	a := must(Open(ScratchHome(t.TempDir())))
	defer a.Close()
	if _, err := openArm(eval.Ungated, a.Home.Dir, a.stage(), 1); !os.IsExist(err) {
		t.Errorf("got %v", err)
	}
}
