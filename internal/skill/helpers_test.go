package skill

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func put(tb testing.TB, root, name, content string) {
	tb.Helper()
	path := filepath.Join(root, name)
	check(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	check(tb, os.WriteFile(path, []byte(content), 0o644))
}

func source(name, description, body string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n\n" + body + "\n"
}

func openAt(t *testing.T, root string) *Library {
	lib := Open(root, filepath.Join(t.TempDir(), "odd ?#% name", "skills.db"))
	t.Cleanup(func() { _ = lib.Close() })
	return lib
}

// library opens a new library with the given SKILL.md for each folder.
func library(t *testing.T, skills map[string]string) *Library {
	root := filepath.Join(t.TempDir(), "skills")
	for id, content := range skills {
		put(t, root, id+"/"+FileName, content)
	}
	return openAt(t, root)
}

func ids(found []Match) string {
	var all []string
	for _, m := range found {
		all = append(all, m.ID)
	}
	return strings.Join(all, " ")
}
