package files

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

func noisyTree() tree {
	var dump strings.Builder
	for _, table := range []string{"teams", "users"} {
		fmt.Fprintf(&dump, "CREATE TABLE %s (\n  id int\n);\n%s", table, strings.Repeat("INSERT INTO "+table+" VALUES (1, 'login');\n", 400))
	}
	return tree{
		"a.sql":           dump.String(),
		"locales/de.json": "{\n  \"login\": \"Anmelden\",\n  \"login.again\": \"Nochmal\"\n}\n",
		"z.js":            "function login() {}\n",
	}
}

func TestReadOutlinesLongNoise(t *testing.T) {
	f := newFixture(t, noisyTree())
	outline := f.call("read_file", args{"path": "a.sql"}, tool.StatusOK, "holds dumped data (806 lines", "404|CREATE TABLE users", "give offset and limit")
	if strings.Count(outline.Text, "INSERT") != 2 || !outline.Truncated {
		t.Errorf("got %+v", outline)
	}
	f.call("read_file", args{"path": "a.sql", "offset": 1}, tool.StatusOK, "4|INSERT", "5|INSERT")
	f.call("read_file", args{"path": "locales/de.json"}, tool.StatusOK, "3|  \"login.again\"")
}

func TestSearchPutsNoiseLastAndCountsIt(t *testing.T) {
	f := newFixture(t, noisyTree())
	f.says("search_files", args{"pattern": "login"}, `z.js:1:function login() {}
a.sql:4:INSERT INTO teams VALUES (1, 'login'); [dumped data, 1 of 800]
locales/de.json:2:  "login": "Anmelden", [translations, 1 of 2]
[For all matches in a file marked like that, give it as path.]`)
	f.call("search_files", args{"pattern": "login", "limit": 1, "offset": 1}, tool.StatusOK, "a.sql:4:", "offset=2")
	f.call("search_files", args{"pattern": "login", "path": "a.sql"}, tool.StatusOK, "a.sql:5:")
	f.says("search_files", args{"pattern": "login", "output_mode": "count"}, "z.js:1\na.sql:800\nlocales/de.json:2")
}

func TestFindSeesNoMoreThanSearch(t *testing.T) {
	f := newFixture(t, tree{
		"src/open.js": "function unlock() {}\n", "assay.db": "unlock hidden", ".env": "UNLOCK=hidden",
		".gitignore": "out/\n", "out/a.js": "unlock hidden", "huge.js": strings.Repeat("unlock hidden\n", 100_000),
	})
	f.must(os.Symlink(f.path("assay.db"), f.path("soft.js")))
	f.must(os.Link(f.path("assay.db"), f.path("hard.js")))
	f.says("find_context", args{"query": "unlock\n at x (" + f.path("assay.db") + ":1:1)"},
		"== src/open.js:1-1 (matches)\n1|function unlock() {}\n[Not read: 1 file, unreadable or beyond the size limits.]")
	f.call("find_context", args{"query": "unlock", "path": "src", "tokens": -1}, tool.StatusOK, "== src/open.js")
	f.call("find_context", args{"query": "zebra"}, tool.StatusOK, "Nothing in 2 files matches")
	f.call("find_context", args{"query": "unlock", "path": "assay.db"}, tool.StatusRefused)
	f.call("find_context", args{"query": "unlock", "path": "src/open.js"}, tool.StatusFailed, "is a file")
	f.call("find_context", args{}, tool.StatusFailed, "no stack trace")
}
