package evolve

import (
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
)

// Summary is a run's line in a list.
type Summary struct {
	Run      string        `json:"run"` // empty if it failed before it began
	Name     string        `json:"name"`
	Started  time.Time     `json:"started,omitzero"`
	Status   string        `json:"status"`
	Cause    string        `json:"cause"`
	Reason   string        `json:"reason"`
	Landed   bool          `json:"landed"`
	Proposal int64         `json:"proposal,omitempty"`
	Spent    journal.Spend `json:"spent"`
}

// Report is all that a run has shown.
type Report struct {
	Summary
	Model     string        `json:"model,omitempty"`
	Reflector string        `json:"reflector,omitempty"`
	Seed      uint64        `json:"seed"`
	Budget    journal.Spend `json:"budget"`
	Tokens    int           `json:"tokens"`
	Split     journal.Split `json:"split,omitzero"`

	Steps   []string `json:"steps"`
	Lineage []Member `json:"lineage"`
	Curve   []Point  `json:"curve"`
	Test    *Test    `json:"test"` // nil until the run has ended with a look
	Diff    string   `json:"diff"`
}

// Member is a candidate in the pool. The first is the old version.
type Member struct {
	Version  string `json:"version"`
	Parents  []int  `json:"parents"`
	Section  string `json:"section,omitempty"` // that it changed; a merge has none
	Passes   int    `json:"validation_passes"`
	Rollouts int    `json:"rollouts"` // that had been spent when it joined
	Finalist bool   `json:"finalist"`
}

// Point is the best validation score after a step.
type Point struct {
	Rollouts int     `json:"rollouts"`
	Best     float64 `json:"best"`
}

// Test is the look at the test set.
type Test struct {
	None Arm `json:"no_skill"`
	Old  Arm `json:"old"`
	New  Arm `json:"new"`

	NewOverOld  Paired `json:"new_vs_old"` // it decides
	NewOverNone Paired `json:"new_vs_no_skill"`
	OldOverNone Paired `json:"old_vs_no_skill"`

	Cases []TestCase `json:"cases"`
}

// Arm sums up one side's finished rollouts.
type Arm struct {
	Passes int `json:"passes"`
	Cases  int `json:"cases"`
	Steps  int `json:"steps"`
	Tokens int `json:"tokens"`
}

// TestCase is how each side did on a case. A nil is a rollout that was void.
type TestCase struct {
	Case string           `json:"case"`
	None *journal.Rollout `json:"no_skill"`
	Old  *journal.Rollout `json:"old"`
	New  *journal.Rollout `json:"new"`
}

// Report is that of a run which ended before it began.
func (e *Ending) Report(name string) Report {
	return Report{Summary: Summary{Name: name, Status: e.Status, Cause: e.Cause, Reason: e.Reason}, Steps: []string{}, Lineage: []Member{}, Curve: []Point{}}
}

// Summary says how the run stands.
func (r *Run) Summary() Summary {
	s := Summary{Run: r.Run, Name: r.Name, Started: r.Started, Spent: r.Spent(), Status: Unfinished}
	if s.Reason = "If it is not running, `assay skills evolve " + r.Name + "` resumes it."; r.End != nil {
		s.Status, s.Cause, s.Reason, s.Landed, s.Proposal = r.End.Status, r.End.Cause, r.End.Reason, r.End.Landed, r.End.Proposal
	}
	return s
}

// Report derives the run's report.
func (r *Run) Report(library *skill.Library) Report {
	report := new(Ending).Report(r.Name)
	report.Summary, report.Model, report.Reflector, report.Seed, report.Budget, report.Split = r.Summary(), r.Model, r.Reflector, r.Seed, r.Budget, r.Split
	for _, e := range r.Evaluations {
		report.Tokens += e.Tokens
	}
	for _, m := range r.Mutations {
		report.Tokens += m.Tokens
	}
	best := 0
	for i, step := range r.Steps {
		best = max(best, passes(step.Scores))
		report.Steps = append(report.Steps, describe(i, step))
		report.Curve = append(report.Curve, Point{step.Spent, float64(best) / float64(len(r.Split.Validation))})
	}
	for _, step := range r.members() {
		report.Lineage = append(report.Lineage, Member{
			Version: step.Version, Parents: append([]int{}, step.Parents...), Section: step.Heading, Passes: passes(step.Scores),
			Rollouts: step.Spent, Finalist: r.Finalist != nil && r.Finalist.Version == step.Version,
		})
	}
	if r.Finalist == nil {
		return report
	}
	if r.End != nil {
		report.Test = r.test()
	}
	var err error
	if report.Diff, err = library.Diff(skill.Skill{Name: r.Name}, r.Skill.Version, r.Finalist.Version); err != nil {
		report.Diff = "The diff cannot be shown: " + err.Error() + "\n"
	}
	return report
}

func (r *Run) test() *Test {
	old, finalist := r.Skill.Version, r.Finalist.Version
	t := &Test{NewOverOld: r.compare(finalist, old), NewOverNone: r.compare(finalist, ""), OldOverNone: r.compare(old, "")}
	for _, id := range r.Split.Test {
		t.Cases = append(t.Cases, TestCase{id, t.None.add(r.evaluation("", id)), t.Old.add(r.evaluation(old, id)), t.New.add(r.evaluation(finalist, id))})
	}
	return t
}

func (a *Arm) add(e *journal.Evaluation) *journal.Rollout {
	if e == nil || e.Void != "" {
		return nil
	}
	a.Passes, a.Cases, a.Steps, a.Tokens = a.Passes+int(score(e)), a.Cases+1, a.Steps+e.Steps, a.Tokens+e.Tokens
	return &e.Rollout
}
