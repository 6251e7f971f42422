package failure

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

// captured is one line of a fixture that testdata/capture.sh wrote.
type captured struct {
	Class    tool.Class `json:"class"`
	Command  string     `json:"command"`
	ExitCode int        `json:"exit_code"`
	Output   string     `json:"output"`
}

func TestCapturedOutputs(t *testing.T) {
	for batch, least := range map[string]int{"first": 150, "second": 150, "third": 100, "fourth": 100} {
		t.Run(batch, func(t *testing.T) {
			data, err := os.ReadFile("testdata/" + batch + ".jsonl")
			if err != nil {
				t.Fatal(err)
			}
			total, right := 0, 0
			for line := range strings.Lines(string(data)) {
				var c captured
				if err := json.Unmarshal([]byte(line), &c); err != nil {
					t.Fatal(err)
				}
				total++
				switch got := Classify(c.Output, c.ExitCode); {
				case got == c.Class:
					right++
				case c.Class == tool.ClassTransient && got == tool.ClassLasting, c.Class == tool.ClassLasting && got == tool.ClassTransient:
					t.Errorf("%s: classed %s, want %s\n%s", c.Command, got, c.Class, c.Output)
				default:
					t.Logf("%s: classed %s, want %s\n%s", c.Command, got, c.Class, c.Output)
				}
			}
			t.Logf("%d of %d right", right, total)
			if total < least || right*100 < total*95 {
				t.Errorf("want at least 95%% of at least %d", least)
			}
		})
	}
}
