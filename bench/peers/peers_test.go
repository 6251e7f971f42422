package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func TestOnlyAnEchoThatRanCounts(t *testing.T) {
	command, _ := echo(2)
	output, err := exec.Command("sh", "-c", command).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		results []string
		ok      bool
	}{
		{[]string{"first", string(output)}, true},
		{[]string{"first", "refused: " + command}, false},
		{[]string{string(output)}, false}, // the history was cut
	} {
		var req mockapi.Request
		for _, text := range c.results {
			req.Messages = append(req.Messages, mockapi.Message{Role: mockapi.RoleTool, Text: text})
		}
		if err := checkEcho(&req, 2); (err == nil) != c.ok {
			t.Errorf("%q: got %v", c.results, err)
		}
	}
}

func TestTreeMemoryCountsDescendantsOnly(t *testing.T) {
	proc := fstest.MapFS{"14/status": {Data: []byte("Name:\tzombie\nPid:\t14\nPPid:\t10\n")}}
	for _, p := range []struct{ pid, parent, mib int }{{1, 0, 900}, {10, 1, 20}, {11, 10, 5}, {12, 11, 30}, {13, 1, 700}} {
		proc[fmt.Sprint(p.pid, "/status")] = &fstest.MapFile{
			Data: fmt.Appendf(nil, "Name:\tx\nPid:\t%d\nPPid:\t%d\nVmHWM:\t  %d kB\n", p.pid, p.parent, p.mib*1024),
		}
	}
	if got, err := treeMemory(proc, 10); err != nil || got != (memory{largest: 30, sum: 55}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := treeMemory(proc, 99); err == nil {
		t.Error("a process that is gone must not measure as 0 MiB")
	}
}

func steady(start, each time.Duration) results {
	run := func(steps int) []recording {
		return []recording{{start, 7000, slices.Repeat([]step{{each, each}}, steps), memory{20, 30}}}
	}
	return results{starts: run(0), firstStarts: run(0), steps: run(stepsPerRun), long: run(lateStep + windowRadius)}
}

func TestEachMissFailsTheReport(t *testing.T) {
	const ms = time.Millisecond
	for missed, spoil := range map[string]func([]results){
		"":                             func([]results) {},
		"Start, faster than Hermes":    func(all []results) { all[atHermes].starts[0].startup = 1490 * ms },
		"Start, faster than Codex":     func(all []results) { all[atCodex].starts[0].startup = 59 * ms },
		"One step, faster than Hermes": func(all []results) { all[atHermes] = steady(1500*ms, 39*ms) },
		"Peak RSS":                     func(all []results) { all[atAssay].steps[0].memory.largest = 33 },
		"First request":                func(all []results) { all[atAssay].starts[0].requestBytes = 8001 },
		"Step 500": func(all []results) {
			copy(all[atAssay].long[0].steps[lateStep-1:], steady(0, 9*ms).steps[0].steps)
		},
	} {
		all := []results{steady(10*ms, 4*ms), steady(1500*ms, 40*ms), steady(60*ms, 40*ms)}
		spoil(all)
		var out strings.Builder
		if met := report(&out, all); met != (missed == "") {
			t.Errorf("%q: met = %v in\n%s", missed, met, &out)
		}
		for line := range strings.Lines(out.String()) {
			if strings.Contains(line, "missed") && !strings.Contains(line, missed) {
				t.Errorf("%q: also %s", missed, line)
			}
		}
	}
}

func TestStockGivesEachCopyItsOwnName(t *testing.T) {
	source, dir := filepath.Join(t.TempDir(), "tidy", "SKILL.md"), t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Dir(source), 0o700), os.WriteFile(source, []byte("---\nname: tidy\n---\nname: body\n"), 0o600), stock(dir, []string{source}, 2)); err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join(dir, "group-1", "tidy-no1", "SKILL.md"))
	if string(got) != "---\nname: tidy-no1\n---\nname: body\n" || !stockedName.Match(got) {
		t.Errorf("got %q, %v", got, err)
	}
}
