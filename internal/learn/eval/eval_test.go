package eval

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/replay"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

// asker sends one request for a task and one to reflect, and passes if it is answered.
type asker struct{ gaveUp error }

func (a asker) Work(ctx context.Context, _ cases.Case, model llm.Model) (replay.Result, error) {
	_, err := model.Stream(ctx, llm.Request{}, func(llm.Delta) {})
	err = errors.Join(err, a.gaveUp)
	return replay.Result{Rollout: journal.Rollout{Pass: err == nil}}, err
}

// Reflect keeps the model's failure to itself, as the real one does.
func (asker) Reflect(ctx context.Context, model llm.Model) error {
	_, _ = model.Stream(ctx, llm.Request{}, func(llm.Delta) {})
	return nil
}

func costing(tokens int) scripted.Step {
	return func(llm.Request) (llm.Reply, error) { return llm.Reply{Usage: llm.Usage{Input: tokens}}, nil }
}

func play(t *testing.T, learner Learner, main, reflect llm.Model, budget int) ([]Row, error) {
	return Run{
		Learners: map[Arm]Learner{Ungated: learner, Gated: learner}, Main: main, Reflect: reflect,
		Meter: &replay.Meter{Budget: replay.Cost{Tokens: budget}}, Begin: func(cases.Case) {},
	}.Play(t.Context(), make([]cases.Case, 4))
}

func TestAProvidersErrorLeavesTheCaseOutOfEveryArm(t *testing.T) {
	ok, down := costing(100), scripted.Fail(&llm.Error{Message: "overloaded"})
	rows, err := play(t, asker{}, scripted.New(ok, ok, ok, down, ok, ok, ok, ok), scripted.Always(costing(10)), 1e6)
	all := Summarize(rows, []Arm{Ungated, Gated}).Overall
	if err != nil || rows[1].Arms[Gated].Error != "overloaded" || all.Cases != 3 {
		t.Fatalf("%+v, %v", rows, err)
	}
	for _, score := range all.Arms {
		if score.Passes != 3 || score.Tokens.Mean != 110 {
			t.Errorf("%+v", score)
		}
	}
}

// fixed has the same result on every case.
type fixed struct {
	asker
	result replay.Result
}

func (f fixed) Work(context.Context, cases.Case, llm.Model) (replay.Result, error) {
	return f.result, nil
}

func TestAnArmCannotShedALossAsAPassingFault(t *testing.T) {
	for _, otherPasses := range []bool{true, false} {
		var other fixed
		other.result.Pass = otherPasses
		ok := scripted.Always(costing(1))
		rows, _ := Run{
			Learners: map[Arm]Learner{Off: other, Gated: fixed{result: replay.Result{Void: "the work needed the network"}}}, Main: ok, Reflect: ok,
			Meter: &replay.Meter{Budget: replay.Cost{Tokens: 1e6}}, Begin: func(cases.Case) {},
		}.Play(t.Context(), make([]cases.Case, 1))
		if rows[0].Counts != otherPasses {
			t.Errorf("%+v", rows[0])
		}
	}
}

func TestARunGivesUpOnEitherModelThatKeepsFailing(t *testing.T) {
	ok, down := scripted.Always(costing(100)), scripted.Always(scripted.Fail(&llm.Error{Message: "no such model"}))
	for _, models := range [][2]llm.Model{{down, ok}, {ok, down}} {
		if rows, err := play(t, asker{}, models[0], models[1], 1e6); len(rows) != 3 || err == nil || !strings.Contains(err.Error(), "no such model") {
			t.Errorf("%d rows, %v", len(rows), err)
		}
	}
}

func TestUselessRepliesFailTheTaskAndOtherErrorsEndTheRun(t *testing.T) {
	ok := scripted.Always(costing(100))
	rows, err := play(t, asker{&llm.Error{Message: "sent an empty reply"}}, ok, ok, 1e6)
	if err != nil || len(rows) != 4 || !rows[0].Counts || rows[0].Arms[Gated].Pass || rows[0].Arms[Gated].Failure == "" {
		t.Errorf("%+v, %v", rows, err)
	}
	full := errors.New("the disk is full")
	if rows, err := play(t, asker{full}, ok, ok, 1e6); len(rows) != 0 || !errors.Is(err, full) {
		t.Errorf("%+v, %v", rows, err)
	}
}

func TestTheBudgetCoversBothModelsAndKeepsOnlyWholeRows(t *testing.T) {
	for budget, want := range map[int]int{100: 0, 300: 0, 400: 1, 600: 1, 700: 1, 800: 2} {
		model := scripted.Always(costing(100))
		if rows, err := play(t, asker{}, model, model, budget); len(rows) != want || !errors.Is(err, replay.ErrBudget) || len(model.Requests()) != budget/100 {
			t.Errorf("with %d tokens: %d rows, %d requests, %v", budget, len(rows), len(model.Requests()), err)
		}
	}
}

func TestStudentAgreesWithItsTable(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706, 6: 2.447, 10: 2.228, 30: 2.042, 120: 1.980} {
		if got := student(freedom); math.Abs(got-want) > 0.002 {
			t.Errorf("with %d degrees: %.4f", freedom, got)
		}
	}
}

func TestIntervalsHoldTheTruthAboutNineteenTimesInTwenty(t *testing.T) {
	const runs = 2000
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{12, 60} {
		held := map[string]int{}
		for range runs {
			rows := make([]Row, size)
			for i := range rows {
				hardness := random.IntN(20) // which pairing must take out
				rows[i].Arms = map[Arm]Outcome{
					Off:   {Pass: random.Float64() < 0.5, Steps: hardness + random.IntN(5)},
					Gated: {Pass: random.Float64() < 0.7, Steps: hardness + random.IntN(3)},
				}
			}
			s := span(rows, []Arm{Off, Gated})
			for name, f := range map[string]struct {
				Figure
				truth float64
			}{"rate": {s.Arms[1].Success, 0.7}, "steps": {s.Arms[0].Steps, 11.5}, "lift": {s.Differences[0].Success, 0.2}, "saving": {s.Differences[0].Steps, -1}} {
				if held[name] += 0; f.Interval[0] <= f.truth && f.truth <= f.Interval[1] {
					held[name]++
				}
			}
		}
		for name, count := range held {
			if share := float64(count) / runs; share < 0.92 || share > 0.98 {
				t.Errorf("with %d cases, the interval of %s held %.3f", size, name, share)
			}
		}
	}
}

func TestPeriodsCoverEachCaseOnce(t *testing.T) {
	for n := 1; n < 40; n++ {
		rows := make([]Row, n)
		for i := range rows {
			rows[i] = Row{Counts: true, Arms: map[Arm]Outcome{Off: {Pass: i == n-1}}}
		}
		summary, covered := Summarize(rows, []Arm{Off}), 0
		for _, period := range summary.Curve {
			covered += period.Cases
		}
		if covered != n || summary.End.Cases != (n+2)/3 || summary.End.Arms[0].Passes != 1 {
			t.Errorf("of %d cases, the curve has %d and the end %+v", n, covered, summary.End)
		}
	}
}
