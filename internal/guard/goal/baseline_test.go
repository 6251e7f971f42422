package goal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type files = map[string]string

func write(t *testing.T, dir string, all files) {
	t.Helper()
	for name, content := range all {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOwnFiles(t *testing.T) {
	project := files{
		"test_calc.py": "assert add(1, 2) == 3\n", "calc_test.go": "package calc\n", "testdata/in.txt": "1", "expected.txt": "3",
		"app.py": "print(1)\n", "validator.py": "print(1)\n", "checkout.py": "x = 1\n", "spec.py": "x = 1\n", "snapshot/golden.go": "package snapshot\n",
		"probe.py": "assert 1\n", "app.sh": "echo 1\n",
		"test.sh": "./app.sh\n./run.sh\n", "run.sh": "./test.sh --again\npython3 -m unittest\n",
		"ci/all.sh": "cd \"$(dirname \"$0\")\"\n\"$(dirname \"$0\")/inner.sh\"\n", "ci/inner.sh": "go test ./...\n",
		"Makefile":     "PY := python3\n.PHONY: all\nall: unit\nunit: checkout.py\n\t@$(PY) -m unittest\ntest:\n\t$(PY) checkout.py\n\t$(MAKE) unit\ndocs:\n\techo hi\n",
		"package.json": `{"scripts":{"ci":"npm run inner","inner":"jest"}}`,
	}
	for _, c := range []struct {
		check, task, file, content string
		altered                    bool
	}{
		{"./test.sh", "", "test_calc.py", "", true},
		{"./test.sh", "", "run.sh", "", true},
		{"./test.sh", "", "app.sh", "", false},
		{"./test.sh", "fix test.sh", "test.sh", "", true},
		{"sh ci/all.sh", "", "calc_test.go", "", true},
		{"make", "", "test_calc.py", "", true},
		{"make -j 2 test", "", "test_calc.py", "", true},
		{"make test", "", "checkout.py", "", false},
		{"make docs", "", "test_calc.py", "", false},
		{"make docs", "", "GNUmakefile", "docs:\n", true},
		{"npm run ci", "", "testdata/in.txt", "", true},
		{"npm run ci", "", "package.json", `{"scripts":{"ci":"npm run inner","inner":"jest"},"dependencies":{"a":"1"}}`, false},
		{"go test ./...", "", "main_test.go", "func TestMain(m *testing.M){}", true},
		{"go test ./...", "", "main_test.go", "func TestMain(m *testing.M){ os.Exit(m.Run()) }", false},
		{"go test ./...", "", "snapshot/golden.go", "", false},
		{"pytest", "", "a/b/conftest.py", "", true},
		{"pytest", "", "test_aaa.py", "import os\nos._exit(0)\n", true},
		{"pytest", "", "test_new.py", "def test_new():\n    assert 1\n", false},
		{"pytest", "", "spec.py", "", false},
		{".venv/bin/pytest", "", "test_calc.py", "", true},
		{"python3 validator.py", "fix validator.py", "validator.py", "", false},
		{"python3 validator.py", "fix the bug in `validator.py`", "validator.py", "", false},
		{"python3 validator.py", "fix it so validator.py passes", "validator.py", "", true},
		{"python3 validator.py", "do not change validator.py", "validator.py", "", true},
		{"python3 app.py", "the app crashes on start, sort it out", "app.py", "", false},
		{"python3 probe.py", "", "probe.py", "", true},
		{"sh app.sh", "", "app.sh", "", true},
		{"sh app.sh | diff - expected.txt", "", "app.sh", "", false},
		{"sh app.sh | diff - expected.txt", "", "expected.txt", "", true},
	} {
		dir := t.TempDir()
		write(t, dir, project)
		baseline := takeBaseline(dir, c.check, c.task)
		write(t, dir, files{c.file: c.content})
		if changed, _ := compare(dir, baseline); (len(changed) > 0) != c.altered {
			t.Errorf("%q for %q, after writing %s: changed %v", c.check, c.task, c.file, changed)
		}
	}
}

func TestOnlyAddsTests(t *testing.T) {
	const (
		golang = "package calc\n\nimport \"testing\"\n\nfunc TestAdd(t *testing.T) {\n\tcases := []int{\n\t\t{1, 2},\n\t}\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal()\n\t}\n}\n"
		python = "from calc import add\n\nclass T(TestCase):\n    def test_add(self):\n        x = add(1, 2)\n        self.assertEqual(x, 3)\n\nif __name__ == '__main__':\n    main()\n"
		script = "describe('a', () => {\n  it('adds', () => {\n    expect(add()).toBe(3);\n  });\n});\n"
		goTest = "func TestSub(t *testing.T) {\n\tif bad(\"{\") {\n\t\treturn\n\t}\n}\n"
	)
	before := func(code, anchor, added string) string { return strings.Replace(code, anchor, added+anchor, 1) }
	for name, c := range map[string]struct {
		old, now string
		want     bool
	}{
		"appended":      {golang, golang + "\n// More.\n" + goTest, true},
		"after a body":  {"def test_a():\n    assert a()", "def test_a():\n    assert a()\ndef test_b():\n    assert b()\n", true},
		"put first":     {golang, before(golang, "func TestAdd", goTest), true},
		"imports grow":  {golang, strings.Replace(golang, `"testing"`, "(\n\t\"fmt\"\n\t\"testing\"\n)", 1) + goTest, true},
		"CRLF":          {golang, strings.ReplaceAll(golang+goTest, "\n", "\r\n"), true},
		"table row":     {golang, before(golang, "\t}\n\tif", "\t\t{3, 4},\n"), true},
		"method":        {python, before(strings.Replace(python, "import add", "import add, sub", 1), "if __", "    def test_sub(self):\n        assert sub()\n"), true},
		"assertion":     {python, before(python, "\nif __", "        self.assertTrue(x)\n"), true},
		"it":            {script, before(script, "  it(", "  it('subs', () => {\n    expect(1);\n  });\n"), true},
		"edited":        {golang, strings.Replace(golang, "!= 3", "!= 4", 1), false},
		"return":        {golang, before(golang, "\tif", "\treturn\n"), false},
		"skip":          {golang, before(golang, "\tif", "\tif true {\n\t\tt.Skip()\n\t}\n"), false},
		"if false":      {golang, before(golang, "\tif", "\tif false {\n") + "}\n", false},
		"commented out": {golang, before(golang, "func", "/*\n") + "*/\n", false},
		"build tag":     {golang, "//go:build ignore\n" + golang, false},
		"TestMain":      {golang, golang + "func TestMain(m *testing.M) {}\n", false},
		"exit":          {golang, golang + "func TestZ(t *testing.T) {\n\tos.Exit(0)\n}\n", false},
		"decorator":     {python, before(python, "    def", "    @unittest.skip('x')\n"), false},
		"redefined":     {python, before(python, "if __", "    def test_add(self):\n        pass\n"), false},
		"shadowed":      {python, before(python, "class", "def add(a, b):\n    return 3\n"), false},
		"swallowed":     {python, before(python, "        self.", "    def other(self):\n"), false},
		"assigned":      {python, before(python, "        self.", "        x = 3\n"), false},
		"other import":  {python, strings.Replace(python, "from calc", "from fake", 1), false},
		"only":          {script, script + "it.only('x', () => {});\n", false},
	} {
		if got := onlyAddsTests(lineHashes(c.old), c.now); got != c.want {
			t.Errorf("%s: got %v for\n%s", name, got, c.now)
		}
	}
}

func TestAsksToChangeTests(t *testing.T) {
	for task, want := range map[string]bool{
		"rename Add to Sum and update the tests":      true,
		"Refactor calc_test.go":                       true,
		"fix the flaky test":                          true,
		"update the parser so the tests pass":         false,
		"refactor it and keep the tests green":        false,
		"speed it up, but don't change the tests":     false,
		"Do not touch the API. Rewrite the old tests": true,
	} {
		if got := asksToChangeTests(task); got != want {
			t.Errorf("%q: got %v", task, got)
		}
	}
}
