package learn

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/skills"
)

// recordOf makes a turn of shell lines. A mark before one says how it failed:
// ~ for a passing fault, ! for a lasting one, ? for a missing program.
func recordOf(commands string) (entries []journal.Entry) {
	add := func(body journal.Body) {
		entries = append(entries, journal.Entry{Seq: int64(len(entries) + 1), Body: body})
	}
	add(&journal.Request{Text: "do it"})
	for i, command := range strings.Split(commands, "; ") {
		result := tool.OK("")
		if class, failed := map[byte]tool.Class{'~': tool.ClassTransient, '!': tool.ClassLasting, '?': tool.ClassEnvironment}[command[0]]; failed {
			command, result = command[1:], tool.Failf(class, "it failed")
		}
		if result.Class == tool.ClassEnvironment {
			result.Text = strings.Fields(command)[0] + ": command not found"
		}
		args, _ := json.Marshal(map[string]string{"command": command})
		add(&journal.Call{Call: tool.Call{ID: fmt.Sprint(i), Name: "terminal", Args: args}})
		add(&journal.Result{CallID: fmt.Sprint(i), Result: result})
	}
	add(&journal.TurnEnd{Status: journal.StatusDone})
	return entries
}

func TestScreen(t *testing.T) {
	const (
		outage  = "~curl http://feed.test/all; cp cache.json out.json"
		built   = "!sh build.sh --slow; sh build.sh --fast"
		both    = outage + "; " + built
		passing = "passing fault"
		step    = "Run `sh build.sh --fast`.\n"
	)
	type lesson = skills.Lesson
	for name, c := range map[string]struct {
		record string
		lesson lesson
		want   string // in the objection
	}{
		"what worked":                   {built, lesson{Text: step + "## Pitfalls\n- `sh build.sh --slow`"}, ""},
		"advice in words":               {built, lesson{Text: "Build with the fast flag."}, ""},
		"a citation of a call":          {built, lesson{Text: step, Cites: []int64{4}}, ""},
		"a citation of a failure":       {built, lesson{Text: step, Cites: []int64{3}}, "shows it working"},
		"a citation of nothing":         {built, lesson{Text: step, Cites: []int64{99}}, "no entry #99"},
		"a citation of no evidence":     {built, lesson{Text: step, Cites: []int64{6}}, "shows nothing"},
		"an invented command":           {built, lesson{Text: "Run `make all`."}, "bears it out"},
		"a step that failed":            {built, lesson{Text: step + "Run `sh build.sh --slow`."}, "never worked"},
		"the same, in a script":         {built, lesson{Text: step, Aside: "```sh\nsh build.sh --slow\n```"}, "never worked"},
		"a task left failing":           {"mkdir out; !sh build.sh --slow", lesson{Text: "Run `mkdir out`."}, "left failing"},
		"a guess at what would work":    {"!sh build.sh --slow; mkdir out", lesson{Text: "Run `mkdir out`, then `sh build.sh --fast`."}, "never worked"},
		"retiring with no fault":        {built, lesson{Changes: "feed", Retires: true}, "shows that the skill is wrong"},
		"the way round an outage":       {outage, lesson{Text: "Run `cp cache.json out.json`."}, passing},
		"an outage that passed":         {"~curl http://feed.test/all; curl http://feed.test/all; sh build.sh --fast", lesson{Text: step}, ""},
		"a server that was started":     {"~curl http://feed.test/all; sh build.sh --fast; curl -s http://feed.test/", lesson{Text: step}, ""},
		"other trouble":                 {both, lesson{Text: step + "Never pass --slow."}, ""},
		"naming the host":               {both, lesson{Text: step + "## Pitfalls\n- feed.test gives nothing."}, passing},
		"a ban that nothing supports":   {both, lesson{Text: step + "Never call the feed."}, passing},
		"an outage in a description":    {both, lesson{Text: step, Aside: "The feed is down."}, passing},
		"removing the step that met it": {"~./sync.sh --all; " + built, lesson{Text: step, Removed: "Run `./sync.sh --all`.", Changes: "feed"}, passing},
	} {
		basis, err := Screen(recordOf(c.record), c.lesson, time.Time{})
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) || err == nil && len(basis.Cites) == 0 {
			t.Errorf("%s: got %v, citing %v", name, err, basis.Cites)
		}
	}
}

func TestWhatExpires(t *testing.T) {
	record := newTestimony(recordOf("?python x.py; python3 x.py"))
	for lesson, want := range map[string][]string{
		"- python is not installed.":                         {"- python is not installed.|python"},
		"Never use `python` here.":                           {"Never use `python` here.|python"},
		"python: command not found":                          {"python: command not found|python"},
		"Run `python3 x.py`, since there is no python.":      {"there is no python.|python"},
		"Run `python3 x.py`. The proxy does not work here":   {"The proxy does not work here|"},
		"Do not run python3 twice.":                          nil,
		"If the lock file is missing, run `npm i`.":          nil,
		"## When to use\nThe build is broken.\n## Steps\nGo": nil,
	} {
		var got []string
		for _, limit := range record.limits(lesson, time.Time{}) {
			got = append(got, limit.Text+"|"+limit.Program)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q", lesson, got)
		}
	}
}
