package config

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

func set(key, value string) Change { return Change{Key: key, Value: value} }
func unset(key string) Change      { return Change{Key: key, Unset: true} }

func content(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSet(t *testing.T) {
	for _, tc := range []struct {
		name, before string
		change       Change
		after        string
	}{
		{"empty file", "", set("model.name", `a"b\c`), "[model]\nname = \"a\\\"b\\\\c\"\n"},
		{"comments", "# top\n[model] # m\nname  =  'a'  # why\n", set("model.name", "4"), "# top\n[model] # m\nname  =  \"4\"  # why\n"},
		{"sibling", "[model]\n  name = 'a' # c\n\n# next\n[agent]\n", set("model.wire", "chat"), "[model]\n  name = 'a' # c\n  wire = \"chat\"\n\n# next\n[agent]\n"},
		{"bare header", "[agent] # a\n[model]", set("agent.max_usd", "1.50"), "[agent] # a\nmax_usd = 1.5\n[model]"},
		{"new table", "[model]", set("agent.ralph_loop", "on"), "[model]\n\n[agent]\nralph_loop = true\n"},
		{"dotted", "model.name = 'a'\n[agent]\n", set("model.wire", "chat"), "model.name = 'a'\nmodel.wire = \"chat\"\n[agent]\n"},
		{"dotted in table", "[roles]\nembed.name = 'a'\n", set("roles.embed.wire", "chat"), "[roles]\nembed.name = 'a'\nembed.wire = \"chat\"\n"},
		{"inline", "model = { name = 'a' } # c\n", set("model.wire", "chat"), "model = { name = 'a', wire = \"chat\" } # c\n"},
		{"empty inline", "roles = {}\n", set("roles.embed.name", "e"), "roles = { embed.name = \"e\" }\n"},
		{"unset inline", "model = { name = 'a', wire = 'chat' }\n", unset("model.wire"), "model = { name = 'a' }\n"},
		{"unset first inline", "model = { name = 'a', wire = 'chat' }\n", unset("model.name"), "model = { wire = 'chat' }\n"},
		{"new fallback", "[[fallback]]\nname = 'a'\n", set("fallback.1.name", "b"), "[[fallback]]\nname = 'a'\n\n[[fallback]]\nname = \"b\"\n"},
		{"fallback list", "fallback = [{ name = 'a' }]", set("fallback.1.name", "b"), "fallback = [{ name = 'a' }, { name = \"b\" }]"},
		{"unset fallback", "[[fallback]]\nname = 'a'\n[[fallback]]\nname = 'b'\n", unset("fallback.0"), "[[fallback]]\nname = 'b'\n"},
		{"unset absent", "# only\n", unset("model.name"), "# only\n"},
		{"Windows", "\uFEFF[model]\r\nname = 'a'\r\n", set("model.wire", "chat"), "\uFEFF[model]\r\nname = 'a'\r\nwire = \"chat\"\r\n"},
		{"UTF-16", inUTF16("# é\r\n[model]\r\n"), set("model.name", "a"), "# é\r\n[model]\r\nname = \"a\"\r\n"},
		{"repair type", "[agent]\nmax_steps = [\n1]\ntypo = 1\n", set("agent.max_steps", "5"), "[agent]\nmax_steps = 5\ntypo = 1\n"},
		{"repair syntax", "[model]\nname = gpt 4 # c\n", set("model.name", "g"), "[model]\nname = \"g\" # c\n"},
		{"repair empty", "[model]\nname = # c\n", set("model.name", "g"), "[model]\nname = \"g\" # c\n"},
		{"repair repeat", "[model]\nname = 'a'\nname = 'b'\n", set("model.name", "c"), "[model]\nname = \"c\"\n"},
		{"repair scalar table", "model = 'a'\n", set("model.name", "a"), "[model]\nname = \"a\"\n"},
		{"unset unknown", "[model]\napi_key = abc\nname = 'a'\n", unset("model.api_key"), "[model]\nname = 'a'\n"},
		{"unset unknown table", "[modl]\nname = 'a'\n[agent]\n", unset("modl"), "[agent]\n"},
		{"unset beside mistake", "[[fallback]]\n[[fallback]]\nwire = 1\n", unset("fallback.0"), "[[fallback]]\nwire = 1\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := file(t, tc.before)
			if err := Set(path, tc.change); err != nil {
				t.Fatal(err)
			}
			if got := content(t, path); got != tc.after {
				t.Errorf("got\n%q\nwant\n%q", got, tc.after)
			}
		})
	}
}

func TestRefusedSetChangesNothing(t *testing.T) {
	for _, tc := range []struct {
		before string
		change Change
		want   string
	}{
		{sample, set("agent.max_steps", "many"), "whole number"},
		{sample, set("agent.max_usd", "inf"), "a number"},
		{sample, set("agent.max_step", "3"), "agent.max_steps?"},
		{sample, set("model.name", "a\n[x]"), "one line"},
		{sample, set("fallback.2.name", "a"), "next one is fallback.1"},
		{sample, set("fallback.-1.name", "a"), "unknown key"},
		{sample, set("fallback.name", "a"), "fallback.0.name"},
		{sample, unset("model.naem"), "model.name?"},
		{"[model\nname = 'a'\n", set("model.name", "b"), "line 1"},
	} {
		path := file(t, tc.before)
		err := Set(path, set("terminal.timeout", "5"), tc.change)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), tc.want) || content(t, path) != tc.before {
			t.Errorf("%+v: got %v and\n%s", tc.change, err, content(t, path))
		}
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "config.toml")
	keys := []string{"model.name", "model.provider", "roles.reflect.name", "roles.summary.name", "roles.auditor.name", "roles.embed.name"}
	var writers sync.WaitGroup
	for _, key := range keys {
		writers.Go(func() {
			if err := Set(path, set(key, key)); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	c, _ := Load(path)
	for _, key := range keys {
		if s, _ := c.Get(key); s.Text != key {
			t.Errorf("%s was lost", key)
		}
	}
}

var layouts = []string{
	"# keep\n",
	sample + "# keep",
	"# keep\nmodel = { name = 'a', }\nfallback = []\nroles = { reflect = { name = 'b' }, embed.name = 'c' }\nagent.max_steps = 3",
	"fallback = [\n  { name = 'a' }, # keep\n  {},\n]\nmodel = {\n  name = '''x'''\n  , wire = 'chat'\n}\n[roles]\nreflect.name = 'r'\nembed = {}\n",
	"roles.reflect.name = 'r'\n# keep\n[[fallback]]\n[agent]\n[[fallback]]\nname = 'b'\n",
}

// Whatever the layout, an edit changes what it names and nothing else.
func TestEditsMatchTheirMeaning(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 100 {
		doc := parse(layouts[round%len(layouts)])
		want, _ := doc.decode("")
		for range 20 {
			before := doc.text
			change := randomChange(random, &want)
			var err error
			if doc, err = doc.change(change); err != nil {
				t.Fatalf("%+v on\n%s\n%v", change, before, err)
			}
			got, mistakes := doc.decode("")
			if len(mistakes) > 0 || !reflect.DeepEqual(got.Settings(), want.Settings()) || !strings.Contains(doc.text, "# keep") {
				t.Fatalf("%+v on\n%s\ngave\n%s\n%v", change, before, doc.text, mistakes)
			}
		}
	}
}

// randomChange makes a change to c and returns it.
func randomChange(random *rand.Rand, c *Config) Change {
	switch n := len(c.Fallback); random.IntN(12) {
	case 0:
		c.Fallback = append(c.Fallback, Model{Name: "new"})
		return set(FallbackKey(n)+".name", "new")
	case 1:
		i := random.IntN(n + 1)
		c.Fallback = slices.Delete(c.Fallback, i, min(i+1, n))
		return unset(FallbackKey(i))
	case 2:
		c.Roles.Reflect = Model{}
		return unset("roles.reflect")
	}
	fields, defaults := c.fields(), Default()
	defaults.Fallback = make([]Model, len(c.Fallback))
	i := random.IntN(len(fields))
	f := fields[i]
	if random.IntN(3) > 0 {
		for _, typed := range []string{`é "#,}`, "7", "chat", "low", "https://a.example", "off"} {
			if f.value.set(f.value.guess(typed)) == nil {
				return set(f.key, typed)
			}
		}
	}
	_ = f.value.set(f.value.guess(defaults.Settings()[i].Text))
	return unset(f.key)
}

func TestDamagedFilesNeverPanic(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const marks = "[]{}=,.#'\"\n x\x00"
	for round := range 2000 {
		data := []byte(layouts[round%len(layouts)])
		for range 1 + random.IntN(3) {
			data[random.IntN(len(data))] = marks[random.IntN(len(marks))]
		}
		doc := parse(string(data))
		_, mistakes := doc.decode("")
		if len(mistakes) > 0 && mistakes[0].Line == 0 {
			t.Errorf("no line for %v in\n%s", mistakes[0], data)
		}
		for _, change := range []Change{set("model.name", "a"), set("fallback.0.wire", "chat"), unset("roles"), unset("fallback.0")} {
			if _, err := doc.change(change); err != nil {
				t.Errorf("%+v: %v", change, err)
			}
		}
	}
}
