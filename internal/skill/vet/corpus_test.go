package vet

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/skill/bundle"
)

// A scan that speaks up about most skills would teach people to pass over it.
func TestCorpusIsMostlyQuiet(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("ASSAY_CORPUS"), "skills/*/*/SKILL.md"))
	if len(paths) == 0 {
		t.Skip("set ASSAY_CORPUS to the unpacked public corpus to run this")
	}
	scanner := Scanner{redact.New(), policy.Approvals{Workspace: t.TempDir(), Home: t.TempDir()}}
	skills, flagged := map[Kind]int{}, 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		kinds := map[Kind]bool{}
		for _, f := range scanner.Files(bundle.Files{"SKILL.md": {Data: data}}) {
			if !kinds[f.Kind] {
				kinds[f.Kind] = true
				skills[f.Kind]++
				t.Logf("%s %s:%d %s", f.Kind, filepath.Base(filepath.Dir(path)), f.Line, f.Detail)
			}
		}
		flagged += min(len(kinds), 1)
	}
	if t.Logf("%d of %d skills have a finding: %v", flagged, len(paths), skills); flagged > len(paths)/4 {
		t.Error("that is over a quarter")
	}
}
