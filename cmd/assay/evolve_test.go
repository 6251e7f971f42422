package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

const parcelSkill = "---\nname: parcels\ndescription: Label a parcel.\n---\n## Steps\n\nMind rule-0.\n\n## Finish\n\nSay so.\n"

// nursery is a machine with parcels of four kinds. Its model labels one only if the skill has that kind's rule.
type nursery struct {
	*machine
	reflect func(request, section string) mockapi.Reply

	mu       sync.Mutex
	shown    string // to the reflection model
	rollouts int    // that have begun
	hangAt   int    // the rollout from which the model stops answering, if not 0
	down     bool
}

func teach(request, section string) mockapi.Reply {
	for _, lack := range regexp.MustCompile(`it breaks (rule-\d)`).FindAllStringSubmatch(request, -1) {
		if !strings.Contains(section, lack[1]) {
			section += "\nMind " + lack[1] + "."
		}
	}
	return rewrite(section)
}

func rewrite(section string) mockapi.Reply {
	return mockapi.Reply{Text: "<new_section>\n" + section + "\n</new_section>"}
}

func newNursery(t *testing.T, cases int, agentsOwn bool) *nursery {
	n := &nursery{reflect: teach}
	n.machine = newMachine(t, "chat", n.respond)
	n.needScratchCopies()
	n.ok("config", "set", "roles.reflect.name", "reflector")
	if agentsOwn {
		n.run("--yes", "save the skill")
	} else {
		n.write(n.skillFile(), parcelSkill)
	}
	for i := range cases {
		dir := filepath.Join(n.home, "cases", fmt.Sprint(i))
		n.write(filepath.Join(dir, "case.toml"), fmt.Sprintf("task = 'Label item-%d.'\ncheck = 'sh check.sh'\nskills = ['parcels']\n", i))
		n.write(filepath.Join(dir, "files/check.sh"), fmt.Sprintf("test -f label || { echo 'FAIL: it breaks rule-%d, want %d'; exit 1; }\n", i%4, 7000+i))
	}
	return n
}

func (n *nursery) skillFile() string { return filepath.Join(n.home, "skills/parcels/SKILL.md") }

func (n *nursery) liveText() string {
	data, _ := os.ReadFile(n.skillFile())
	return string(data)
}

func (n *nursery) respond(request *mockapi.Request) mockapi.Reply {
	n.mu.Lock()
	defer n.mu.Unlock()
	asked := request.Messages[0].Text
	switch {
	case request.Model == "reflector":
		n.shown += asked
		_, section, _ := strings.Cut(asked, "<section>\n")
		return n.reflect(asked, strings.TrimSuffix(section, "\n</section>"))
	case len(request.Messages) > 1:
		return mockapi.Reply{Text: "That is all."}
	case strings.Contains(asked, "save the skill"):
		return call("skill_manage", map[string]string{"action": "create", "name": "parcels", "content": parcelSkill})
	case n.down:
		return mockapi.Reply{Status: 400, Body: `{"error":{"message":"out of order"}}`}
	}
	if n.rollouts++; n.hangAt > 0 && n.rollouts >= n.hangAt {
		return mockapi.Reply{Hang: true}
	}
	var item int
	_, after, _ := strings.Cut(asked, "Label item-")
	if _, _ = fmt.Sscanf(after, "%d", &item); strings.Contains(asked, fmt.Sprint("Mind rule-", item%4)) {
		return shell("touch label")
	}
	return mockapi.Reply{Text: "I cannot."}
}

func (n *nursery) set(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

func (n *nursery) evolve(code int, cause string, flags ...string) app.EvolutionReport {
	n.Helper()
	before := n.liveText()
	result := capture(n.command(append([]string{"skills", "evolve", "parcels", "--yes", "--json"}, flags...)...))
	if result.code != code {
		n.Fatalf("exit %d, want %d\n%s\n%s", result.code, code, result.stderr, result.stdout)
	}
	report := decode[app.EvolutionReport](n.T, result.stdout)
	if changed := n.liveText() != before; report.Cause != cause || changed != report.Landed || changed && code != 0 {
		n.Fatalf("%s, want %s; landed %t, changed %t: %s", report.Cause, cause, report.Landed, changed, report.Reason)
	}
	return report
}

func TestEvolutionRaisesTheTestScoreAndLands(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 24, true)
	report := n.evolve(0, "won_test")
	if test := report.Test; !report.Landed || test.None.Passes != 0 || test.New.Passes < test.Old.Passes+5 {
		t.Errorf("landed %t: %+v", report.Landed, *test)
	}
	n.wantText(report.Diff, "+Mind rule-")
	for _, c := range n.cases() {
		if strings.Contains(n.shown, c.Task) && !slices.Contains(report.Split.Train, c.ID) {
			t.Errorf("the reflection model saw %q, which is not a training case", c.Task)
		}
	}
	n.wantText(n.shown, "FAIL: it breaks", "I cannot.")

	// Only the test set is evidence, now and after trials of all the cases.
	for range 2 {
		if got := n.skillNamed("parcels").ExecutionCount; got != len(report.Split.Test) {
			t.Errorf("%d outcomes from %d test cases", got, len(report.Split.Test))
		}
		n.ok("skills", "trial", "parcels", "--yes", "--only", "baseline")
	}
	again := n.evolve(6, "too_few_cases")
	n.wantText(again.Reason, "needs 5 more cases", "only once", "assay cases add")

	shown := n.ok("skills", "evolutions", "parcels")
	n.wantText(shown, "finalist", "BEST ON VALIDATION", "new against old", "parcels: improved (won test)", "went live")
	for line := range strings.Lines(shown + n.ok("skills", "evolutions")) {
		if len([]rune(line)) > 81 {
			t.Errorf("too wide: %s", line)
		}
	}
	t.Log(shown)
}

func TestAWinnerWaitsForTheUserUnlessItIsTheAgentsToChange(t *testing.T) {
	t.Parallel()
	for name, agentsOwn := range map[string]bool{"the user's": false, "pinned": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNursery(t, 24, agentsOwn)
			if agentsOwn {
				n.ok("skills", "pin", "parcels")
			}
			report := n.evolve(0, "won_test", "--rollouts", "70")
			if report.Landed || report.Spent.Rollouts > 70 || report.Spent.Rollouts != n.rollouts {
				t.Errorf("%+v, and the model met %d rollouts", report.Summary, n.rollouts)
			}
			n.ok("skills", "proposals", "accept", fmt.Sprint(report.Proposal))
			n.wantText(n.liveText(), "Mind rule-1", "description: Label a parcel.")
		})
	}
}

func TestABadReflectionModelChangesNothingAndIsNamed(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 12, true)
	n.set(func() { n.down = true })
	n.wantText(n.evolve(6, "rollouts_erred").Reason, "out of order")
	n.set(func() { n.down = false })

	always := func(reply mockapi.Reply) func(string, string) mockapi.Reply {
		return func(string, string) mockapi.Reply { return reply }
	}
	paste := func(request, _ string) mockapi.Reply {
		return rewrite("Write " + regexp.MustCompile(`want (\d+)`).FindStringSubmatch(request)[1])
	}
	for _, test := range []struct {
		reflect      func(request, section string) mockapi.Reply
		code         int
		cause, words string
	}{
		{func(_, section string) mockapi.Reply { return rewrite(section) }, 6, "identical_candidates", "unchanged"},
		{always(mockapi.Reply{Text: "}{ zzz"}), 6, "no_mutation", "no text between"},
		{always(mockapi.Reply{}), 6, "no_mutation", "empty reply"},
		{paste, 6, "no_mutation", "pastes in"},
		{always(rewrite("Never label anything.")), 5, "no_better_candidate", "0 won a minibatch"},
		{always(mockapi.Reply{Status: 404, Body: `{"error":{"message":"no such model"}}`}), 6, "no_reflection_model", "no such model"},
	} {
		n.set(func() { n.reflect = test.reflect })
		n.wantText(n.evolve(test.code, test.cause).Reason, test.words)
	}
	n.ok("config", "set", "roles.reflect.key_env", "NO_SUCH_KEY")
	n.wantText(n.evolve(6, "no_reflection_model").Reason, "NO_SUCH_KEY")
	if count := n.skillNamed("parcels").ExecutionCount; count != 0 || n.ok("skills", "proposals", "--json") != "[]\n" {
		t.Errorf("failed runs left %d outcomes, or a proposal", count)
	}
}

func TestAWinOnValidationAloneIsDeclined(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 11, true)
	n.reflect = func(string, string) mockapi.Reply { return rewrite("Mind rule-0. Mind rule-1. Mind rule-2.") }
	if report := n.evolve(5, "not_significant"); report.Diff == "" || report.Test.NewOverOld.Pairs != 5 || n.ok("skills", "proposals", "--json") != "[]\n" {
		t.Errorf("%+v", report)
	}
}

func TestAKilledEvolutionResumesWithoutPayingTwice(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 24, true)
	const kills = 3
	for range kills {
		n.set(func() { n.hangAt = n.rollouts + 15 })
		cmd := n.command("skills", "evolve", "parcels", "--yes", "--parallel", "1")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		n.eventually("a rollout hangs", func() (hangs bool) {
			n.set(func() { hangs = n.rollouts >= n.hangAt })
			return hangs
		})
		n.wantText(capture(n.command("skills", "evolve", "parcels", "--yes")).stderr, "another process is evolving")
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	n.set(func() { n.hangAt = 0 })
	n.wantText(capture(n.command("skills", "evolve", "parcels", "--yes", "--rollouts", "99")).stderr, "--restart")
	report := n.evolve(0, "won_test")
	if runs := decode[[]app.EvolutionSummary](t, n.ok("skills", "evolutions", "--json")); len(runs) != 1 || n.rollouts != report.Spent.Rollouts+kills {
		t.Errorf("%d runs; the model met %d rollouts, and %d were recorded", len(runs), n.rollouts, report.Spent.Rollouts)
	}
}

func TestEvolutionKeepsToItsMoney(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 24, false)
	n.ok("config", "set", "model.input_price", "1")
	n.ok("config", "set", "model.output_price", "1")
	if report := n.evolve(6, "budget_spent", "--budget", "0.001"); report.Spent.USD != 0 || n.rollouts != 0 {
		t.Errorf("%+v", report.Spent)
	}
	if report := n.evolve(6, "budget_spent", "--budget", "0.06"); report.Spent.USD > 0.06 || report.Spent.USD == 0 || report.Test != nil {
		t.Errorf("%+v", report.Spent)
	}
	report := n.evolve(0, "won_test", "--budget", "0.3")
	if report.Spent.USD > 0.3 || report.Test.NewOverOld.Pairs != len(report.Split.Test) {
		t.Errorf("%+v", report.Spent)
	}
	t.Log(report.Spent)
}

func TestEvolveAsksBeforeItSpends(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 11, false)
	for line, words := range map[string]string{
		"parcels":                    "Add --yes",
		"":                           "either",
		"parcels --top 1":            "either",
		"--top 0":                    "1 or more",
		"--top 1":                    "no skill has been used",
		"nothing":                    "no skill is named",
		"parcels --yes --rollouts 9": "can take 27 rollouts",
		"parcels --yes --budget NaN": "above 0",
		"parcels --yes --budget 1":   "price is unknown",
		"parcels --yes --parallel 0": "from 1 to",
	} {
		if result := capture(n.command(append([]string{"skills", "evolve"}, strings.Fields(line)...)...)); result.code != 2 || !strings.Contains(result.stderr, words) {
			t.Errorf("%s: exit %d\n%s", line, result.code, result.stderr)
		}
	}
	screen := n.open("skills", "evolve", "parcels")
	screen.await("Estimate: about", "")
	screen.await("Start?", "n\n")
	screen.await("Nothing was run", "")
	if n.rollouts != 0 || n.ok("skills", "evolutions", "--json") != "[]\n" {
		t.Errorf("%d rollouts were run", n.rollouts)
	}

	n.write(filepath.Join(n.home, "skills/unused/SKILL.md"), "---\nname: unused\ndescription: Water ferns.\n---\nPour.\n")
	n.run("-s", "parcels", "Label item-1.")
	top := decode[[]app.EvolveEstimate](t, n.ok("skills", "evolve", "--top", "5", "--dry-run", "--json"))
	if len(top) != 1 || top[0].Name != "parcels" || top[0].TestRollouts != 15 || top[0].Cost.Tokens == 0 {
		t.Errorf("%+v", top)
	}
}

func TestAnEditDuringEvolutionIsKept(t *testing.T) {
	t.Parallel()
	n := newNursery(t, 11, true)
	const edited = parcelSkill + "Mine.\n"
	n.reflect = func(string, string) mockapi.Reply {
		_ = os.WriteFile(n.skillFile(), []byte(edited), 0o644)
		return rewrite("Mind rule-0. Mind rule-1. Mind rule-2. Mind rule-3.")
	}
	result := capture(n.command("skills", "evolve", "parcels", "--yes"))
	if n.wantText(result.stdout, "failed (skill changed)"); result.code != 6 || n.liveText() != edited {
		t.Errorf("exit %d, and the skill is:\n%s", result.code, n.liveText())
	}
	t.Log(result.stderr)
}
