package lines

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/skill"
)

func TestOf(t *testing.T) {
	body := strings.ReplaceAll(`# Avoid downtime
1. Run ´ship <tag> [--dry]´ instead of ´ship-old´; ´ship2´ fails.
´´´bash
# a comment
cat <<EOF >x
text
EOF
${HERMES_SKILL_DIR}/go.sh {{name}} \
  --now
for f in a; do
  gzip $f
done
´´´
´´´python
print(1)
´´´
## Pitfalls
### More
´bad´
## After
´´´
$ good ...
its output
`, "´", "`")
	var got []string
	for _, line := range Of(skill.Skill{Path: "/my skills/x/SKILL.md", Body: body, BodyLine: 5}) {
		got = append(got, fmt.Sprint(line.Number, " ", line.Commands[0]))
	}
	if want := []string{"6 ship …", "9 cat", "12 /my skills/x/go.sh … --now", "14 gzip a", "26 good"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWarningsAreNoSteps(t *testing.T) {
	for _, warning := range []string{
		"# Pitfalls\n- `bad`\n# Then", "**Pitfalls**\n- `bad`\n**Steps:**", "Gotchas:\n- `bad`\n### Then", "## Failed attempts\n`bad`\n## Then",
		"## What to avoid\n`bad`\n## Steps to avoid downtime", "- **Pitfall:** `bad` exits with 2.",
	} {
		if got := Of(skill.Skill{Body: warning + "\n`good`"}); len(got) != 1 || got[0].Text != "good" {
			t.Errorf("%q: got %+v", warning, got)
		}
	}
}
