package surgical_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/surgical"
	"github.com/assay-agent/assay/internal/surgical/surgicaltest"
)

func filesOf(tree map[string]string) (files []surgical.File) {
	for _, path := range slices.Sorted(maps.Keys(tree)) {
		files = append(files, surgical.File{Path: path, Text: tree[path]})
	}
	return files
}

// find also checks what must hold of every result.
func find(t *testing.T, tree map[string]string, query string, tokens int) []surgical.Excerpt {
	t.Helper()
	excerpts, err := surgical.Find(t.Context(), filesOf(tree), query, surgical.Bytes(tokens))
	if out := surgical.Render(excerpts); err != nil || len(out) > surgical.Bytes(tokens) || !utf8.ValidString(out) {
		t.Fatalf("%d bytes for %d tokens, error %v", len(out), tokens, err)
	}
	return excerpts
}

func holds(excerpts []surgical.Excerpt, path, line string) bool {
	return slices.ContainsFunc(excerpts, func(e surgical.Excerpt) bool { return e.Path == path && strings.Contains(e.Text, line) })
}

func TestFindsTheDanglingKeyUnderNoise(t *testing.T) {
	for seed := range uint64(40) {
		service := surgicaltest.Generate(seed)
		if service.NoiseBytes < 4*192_000 {
			t.Fatalf("seed %d: only %d bytes of noise", seed, service.NoiseBytes)
		}
		excerpts := find(t, service.Files, service.Report, surgical.DefaultTokens)
		for what, place := range service.Needed {
			if !holds(excerpts, place.Path, place.Line) {
				t.Errorf("seed %d: no %s %v for\n%s\nin\n%s", seed, what, place, service.Report, surgical.Render(excerpts))
			}
		}
		for _, e := range excerpts {
			if strings.HasSuffix(e.Path, ".json") || strings.Contains(e.Text, "INSERT INTO") || strings.HasPrefix(e.Path, "node_modules") || e.Why == "schema of Export" {
				t.Errorf("seed %d: noise from %s", seed, e.Path)
			}
		}
	}
}

// Each project has the same bug in another language. Its files share no word with the error.
func TestFollowsATraceInAnyLanguage(t *testing.T) {
	for language, project := range map[string]struct {
		trace                  string
		fails, schema, deletes [2]string // a path and its text
	}{
		"python": {
			"Traceback (most recent call last):\n  File \"/usr/lib/python3/site-packages/django/core/views.py\", line 2, in inner\n  File \"/srv/shop/views.py\", line 3, in badge\nAttributeError: 'NoneType' object has no attribute 'colour'",
			[2]string{"shop/views.py", "def badge(request):\n    club = request.club\n    return club.colour\n"},
			[2]string{"shop/models.py", "class Club(models.Model):\n    tint = models.TextField()\n"},
			[2]string{"shop/jobs.py", "def tidy(pk):\n    Club.objects.filter(pk=pk).delete()\n"},
		},
		"go": {
			"panic: runtime error: invalid memory address or nil pointer dereference\n\ngoroutine 1 [running]:\nexample.com/shop/web.(*Server).badge(0x0)\n\t/build/web/badge.go:5 +0x1d",
			[2]string{"web/badge.go", "package web\n\nfunc (s *Server) badge(id int) string {\n\tclub := s.db.Find(id)\n\treturn club.Colour\n}\n"},
			[2]string{"db/schema.sql", "CREATE TABLE clubs (\n  colour TEXT\n);\n"},
			[2]string{"db/tidy.go", "package db\n\nfunc (d *DB) Tidy() {\n\td.Exec(`DELETE FROM clubs WHERE old`)\n}\n"},
		},
		"java": {
			"java.lang.RuntimeException: wrapped\n\tat org.web.Filter.run(Filter.java:2)\nCaused by: java.lang.NullPointerException\n\tat com.shop.Badge.draw(Badge.java:3)",
			[2]string{"src/main/java/com/shop/Badge.java", "class Badge {\n  String draw(Club club) {\n    return club.getColour();\n  }\n}\n"},
			[2]string{"src/main/java/com/shop/Club.java", "@Entity\npublic class Club {\n  private String tint;\n}\n"},
			[2]string{"src/main/java/com/shop/Tidy.java", "class Tidy {\n  void sweep(long id) {\n    clubRepository.deleteById(id);\n  }\n}\n"},
		},
		"rust": {
			"thread 'main' panicked at src/badge.rs:2:24:\ncalled `Option::unwrap()` on a `None` value",
			[2]string{"crates/shop/src/badge.rs", "pub fn draw(db: &Db) -> u8 {\n    db.get_club(1).unwrap().colour\n}\n"},
			[2]string{"crates/shop/src/model.rs", "#[derive(Debug)]\npub struct Club {\n    pub tint: u8,\n}\n"},
			[2]string{"crates/shop/src/tidy.rs", "pub fn sweep(db: &mut Db) {\n    db.clubs.remove(&1);\n}\n"},
		},
		"ruby": {
			"/rails/app/helpers/badge.rb:3:in 'Badge#draw': undefined method 'colour' for nil (NoMethodError)",
			[2]string{"app/helpers/badge.rb", "class Badge\n  def draw(person)\n    person.club.colour\n  end\nend\n"},
			[2]string{"db/schema.rb", "# This file is auto-generated from the current state of the database.\n\ncreate_table \"clubs\" do |t|\n  t.string \"tint\"\nend\n"},
			[2]string{"app/jobs/tidy.rb", "class Tidy\n  def sweep\n    Club.destroy_all\n  end\nend\n"},
		},
	} {
		tree := map[string]string{"other/views.py": "def inner():\n    pass\n"}
		for _, file := range [][2]string{project.fails, project.schema, project.deletes} {
			tree[file[0]] = file[1]
		}
		excerpts := find(t, tree, project.trace, surgical.DefaultTokens)
		if len(excerpts) != 3 || excerpts[0].Path != project.fails[0] || !strings.HasPrefix(excerpts[0].Why, "fails at") ||
			!holds(excerpts, project.schema[0], "lub") || !holds(excerpts, project.deletes[0], "lub") {
			t.Errorf("%s:\n%s", language, surgical.Render(excerpts))
		}
	}
}

func TestNamesakesAreNoCallers(t *testing.T) {
	excerpts := find(t, map[string]string{
		"a.py": "def scan():\n    boom()\n",
		"b.py": "def scan():\n    pass\n\ndef own():\n    scan()\n",
		"c.py": "from a import scan\n\ndef other():\n    scan()\n",
	}, `File "/srv/a.py", line 9, in scan`, surgical.DefaultTokens)
	if len(excerpts) != 2 || excerpts[0].Why != "fails about here; the trace's line differs" || !holds(excerpts, "c.py", "def other") {
		t.Errorf("got\n%s", surgical.Render(excerpts))
	}
}

func TestNoiseIsFoundOnlyWhereNothingElseIs(t *testing.T) {
	tree := map[string]string{
		"locales/de.json": "{\n" + strings.Repeat("  \"reset.password\": \"Passwort vergessen\",\n", 500) + "}\n",
		"src/reset.js":    "function resetPassword() {}\n",
	}
	if excerpts := find(t, tree, "reset password", 2000); excerpts[0].Path != "src/reset.js" {
		t.Errorf("noise came first:\n%s", surgical.Render(excerpts))
	}
	if excerpts := find(t, tree, "Passwort vergessen", 2000); len(excerpts) == 0 || len(excerpts) > 3 || excerpts[0].Why != "matches; translations" {
		t.Errorf("for words that only noise holds:\n%s", surgical.Render(excerpts))
	}
}

func TestRandomTextGivesTrueLinesWithinBudget(t *testing.T) {
	pieces := strings.Split("\n|\n|\n|\n  |\n    |\n\t|\r\n|{|}|(|)| = |func |class |model |def |const |// |@|team|Team|.delete(|create |table |日本語|\xff|_|x|'x'", "|")
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		scribble := func(n int) string {
			var b strings.Builder
			for range random.IntN(n) {
				b.WriteString(pieces[random.IntN(len(pieces))])
			}
			return b.String()
		}
		tree := map[string]string{"a.js": scribble(900), "b/a.js": scribble(900), "c.md": scribble(200)}
		query := fmt.Sprintf("%s\n at team (/b/a.js:%d:1)", scribble(20), random.IntN(100))
		excerpts := find(t, tree, query, surgical.MinTokens+random.IntN(900))
		for _, e := range excerpts {
			want := strings.Split(tree[e.Path], "\n")[e.First-1]
			got, _, _ := strings.Cut(e.Text, "\n")
			if !strings.HasPrefix(strings.ToValidUTF8(want, "\uFFFD"), strings.TrimSuffix(got, "…")) {
				t.Fatalf("seed %d: line %d of %s is %q, not %q", seed, e.First, e.Path, want, got)
			}
		}
		if again := find(t, tree, query, surgical.MaxTokens); !slices.Equal(again, find(t, tree, query, surgical.MaxTokens)) {
			t.Fatalf("seed %d: two runs differ", seed)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	service := surgicaltest.Generate(1)
	files := filesOf(service.Files)
	for b.Loop() {
		if _, err := surgical.Find(b.Context(), files, service.Report, surgical.Bytes(surgical.DefaultTokens)); err != nil {
			b.Fatal(err)
		}
	}
}
