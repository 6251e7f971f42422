package policy

import (
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

// The lines here are only analysed.
func TestOnlySureReadersChangeNothing(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"ls -la *.go", "cd src && grep -rn x . 2>/dev/null | sort -u | uniq -c | head", `echo "$(pwd)" >&2`, "wc -l < a",
			"sed -n 1,20p a", "git status && git diff --stat", "find . -name '*.go'", "sleep 1",
		},
		false: {
			"sort -o a a", "sort --out=a a", "uniq a b", "ls &> a", "ls 2> a", "{ ls; } > a", "(ls) >> a", "for f in a; do ls; done > a", "> a", "cat <> a",
			`awk '{print > "a"}' b`, "sed -n 'w a' b", "sed -n 1p -i a", "sed -ni 1p a", "yq -i . a", "xxd -r a b", "tree -o a", "mktemp -p .",
			"find . -fprint a", "find . -exec ./x {} +", "find . $opts", "rg --pre ./x a", "git diff --output=a", "git -c x=y status", "git stash",
			"./ls", "PATH=. ls", "env ./x", "ls() { ./x; }; ls", "echo $(./x)", "cat <(./x)", "./build.sh --help", "make -h", "go env -w A=b",
			"curl --remote-name x", "$cmd", "eval ls", "source x", "ls '", "echo a > /dev/../work/a", "[[ -n $(./x) ]]", "cat <<E\n$(./x)\nE",
		},
	} {
		for _, line := range lines {
			if got := ChangesNothing(tool.Effects{Command: line}); got != want {
				t.Errorf("%s: got %t", line, got)
			}
		}
	}
}
