package suite

import (
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/snapshot"
)

func TestEveryVariantIsRedUntilItsWholeSolutionHasRun(t *testing.T) {
	// Each seed has other conventions, so a few variants of several follow all of the first.
	all := Generate(1, nil, Variants)
	if len(all) != 180 {
		t.Fatalf("%d variants", len(all))
	}
	for seed := range uint64(6) {
		all = append(all, Generate(seed+2, nil, 2)...)
	}
	for _, v := range all {
		dir := t.TempDir()
		if omitted, err := (scratch.Maker{Secrets: redact.New()}).Export(t.Context(), v.Start, dir); err != nil || len(omitted) > 0 {
			t.Fatalf("%s: left out %v: %v", v.Title, omitted, err)
		}
		if err := goal.Validate(journal.Goal{Checks: []string{v.Check}}); err != nil {
			t.Fatal(err)
		}
		script := "set -e\n"
		for _, step := range v.Solution {
			script += "if " + v.Check + "; then echo green too soon; exit 1; fi\n" + step + "\n"
		}
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script+v.Check)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s\n%s", v.Title, err, script, out)
		}
	}
}

func whole(t *testing.T, v Variant) string {
	var b strings.Builder
	if err := v.Start(t.Context(), func(f snapshot.File) error {
		if _, _ = io.WriteString(&b, f.Path+"\n"); f.Mode.IsDir() {
			return nil
		}
		return f.Copy(&b)
	}); err != nil {
		t.Fatal(err)
	}
	return v.Task + v.Check + b.String()
}

func TestASeedFixesEachVariantWhateverElseIsChosen(t *testing.T) {
	all, other, seen := Generate(7, nil, Variants), Generate(8, nil, Variants), map[string]bool{}
	for _, name := range Families() {
		among := slices.DeleteFunc(slices.Clone(all), func(v Variant) bool { return v.Family != name })
		for i, alone := range Generate(7, []string{name}, Variants) {
			if whole(t, alone) != whole(t, among[i]) {
				t.Errorf("%s differs when its family runs alone", alone.Title)
			}
		}
	}
	for _, v := range slices.Concat(all, other) {
		if seen[v.Check] || strings.Contains(whole(t, v), "{{") {
			t.Errorf("%s repeats another, or has a blank left", v.Title)
		}
		seen[v.Check] = true
	}
}

func TestTheFlagsChangeOnceAndHalfway(t *testing.T) {
	for _, count := range []int{2, 7, Variants} {
		var flags []string
		for _, v := range Generate(3, []string{"deploy"}, count) {
			flags = append(flags, strings.Fields(v.Solution[0])[1])
		}
		if changed := slices.Index(flags, flags[count-1]); changed != (count+1)/2 || len(slices.Compact(flags)) != 2 {
			t.Errorf("of %d variants, the flags changed at %d", count, changed)
		}
	}
}
