package learn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

func TestWorthReflecting(t *testing.T) {
	results := map[rune]tool.Result{
		'.': tool.OK(""),
		'x': tool.Failf(tool.ClassLasting, ""),
		't': tool.Failf(tool.ClassTransient, ""),
		'r': tool.Refusef(""),
		's': {Status: tool.StatusOK, Skill: &tool.SkillUse{Action: tool.SkillCreated}},
	}
	for _, c := range []struct {
		request string
		follows bool
		steps   string
		want    string
	}{
		{"hi", false, "", ""},
		{"hi", false, "....", ""},
		{"hi", false, ".....", ReasonWorked},
		{"hi", false, "xxxxx", ""},
		{"hi", false, "x.", ReasonRecovered},
		{"hi", false, ".x", ""},
		{"hi", false, "t.", ""},
		{"hi", false, "r.", ""},
		{"hi", false, "x.s", ""},
		{"No, use tabs", true, "", ReasonCorrected},
		{"That’s not what I wanted", true, ".", ReasonCorrected},
		{"use pnpm instead", true, ".", ReasonCorrected},
		{"No, use tabs", false, "", ""},
		{"Now add notes", true, "", ""},
		{"Nothing more, thanks", true, "", ""},
	} {
		var steps []tool.Step
		for _, mark := range c.steps {
			steps = append(steps, tool.Step{Result: results[mark]})
		}
		if got := worthReflecting(c.request, c.follows, steps); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLongRecordSaysWhereToReadOn(t *testing.T) {
	r := record{text: "earlier\n" + strings.Repeat("a", 3413) + "MIDDLE" + strings.Repeat("b", 50_000) + "the end", focus: len("earlier\n")}
	opening := r.opening(8192)
	var hidden, offset int
	if _, err := fmt.Sscanf(opening[strings.LastIndex(opening, "\n[")+1:], "[%d bytes are not shown: read_record from offset %d.]", &hidden, &offset); err != nil {
		t.Fatal(err)
	}
	if len(opening) > 11_000 || !strings.Contains(opening, "the end") || !strings.HasPrefix(r.text[offset:], "MIDDLE") {
		t.Errorf("an opening of %d bytes that points to offset %d", len(opening), offset)
	}
}
