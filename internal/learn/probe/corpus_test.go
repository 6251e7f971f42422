package probe

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/skill"
)

// TestCorpus lists, with -v, each need of the public skills. It looks at no machine and no network.
func TestCorpus(t *testing.T) {
	corpus := os.Getenv("ASSAY_CORPUS")
	if corpus == "" {
		t.Skip("set ASSAY_CORPUS to the folder of public skills")
	}
	library := skill.Open(filepath.Join(corpus, "skills"), "")
	defer library.Close()
	all, err := library.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	counts, needy := map[string]int{}, 0
	for _, s := range all {
		if s, err = s.Whole(); err != nil {
			t.Fatal(err)
		}
		needs, rows := Needs(s), strings.Split(s.Body, "\n")
		needy += min(1, len(needs))
		for _, need := range needs {
			counts[need.What]++
			source := "(declared)"
			if need.Line > 0 {
				source = strings.TrimSpace(rows[need.Line-s.BodyLine])
			}
			t.Logf("%s\t%s\t%s:%d\t%.150s", need.What, need.Name, s.ID, need.Line, source)
		}
	}
	t.Logf("%d of %d skills have needs: %v", needy, len(all), counts)
	if counts[Program] == 0 || counts[Path] == 0 || counts[Variable] == 0 || counts[Endpoint] == 0 {
		t.Errorf("a kind of need was never found: %v", counts)
	}
}
