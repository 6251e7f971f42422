package main

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSharedCasesRunOnlyOnceAccepted(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, poor, 2)
	p.write(filepath.Join(p.home, "cases/1/case.toml"), "task = 'Taught it'\ncheck = 'sh test.sh'\nskills = ['mend']\nfrom = 'fitted'\n")
	p.ok("skills", "pack", "mend", "--out", "mend.zip")
	p.ok("skills", "remove", "mend")
	if err := os.RemoveAll(filepath.Join(p.home, "cases")); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(p.project)))
	defer server.Close()

	s := p.open("skills", "install", server.URL+"/mend.zip")
	s.await("Install mend? [y/N]", "\n")
	if s.await("was not installed", ""); s.cmd.Wait() == nil {
		t.Error("declining ended as a success")
	}
	s = p.open("skills", "install", server.URL+"/mend.zip")
	s.await("check | sh test.sh", "")
	s.await("Install mend? [y/N]", "y\n")
	s.await("checks of its 2 cases", "n\n")
	s.exitsWell()

	report, told := p.trial(0)
	if p.wantText(told, "check | sh test.sh", "accept-checks mend"); report.Pairs != 0 || len(p.replayed()) > 0 {
		t.Errorf("cases ran before their checks were accepted: %+v", report)
	}
	p.ok("skills", "accept-checks", "mend", "--yes")
	if report, _ = p.trial(0); report.Pairs != 1 || report.Trials[0].Wins != 1 || report.Trials[0].Sources != 1 {
		t.Errorf("want one win, and the fitted case left out: %+v", report)
	}
}

func TestACheckCannotSeeWhichSkillWasThere(t *testing.T) {
	t.Parallel()
	p := newProving(t, "true", "true", 0)
	p.addCase("variable", `test -f "${HERMES_SKILL_DIR}/SKILL.md"`)
	p.addCase("path", `ls ../.. | grep -q skills`)
	if report, _ := p.trial(0); report.Trials[0].Wins != 0 || len(p.replayed()) != 4 {
		t.Errorf("want no win, and one case replayed in two steps a side; %d requests: %+v", len(p.replayed()), report)
	}
}

func TestAPackLeavesPrivateThingsBehind(t *testing.T) {
	t.Parallel()
	p := newProving(t, good, good, 0)
	token := "gh" + "p_" + strings.Repeat("a1B2c3D4e", 4)
	database := "SQLite format 3\x00\x10\x00\x01" + token + "\x00\xff"
	for name, content := range map[string]string{
		"test.sh": answerTest, "answer.txt": "bad\n", "state.db": database, "logo.bin": "\x00\x01",
		".gitignore": "/notes\n", "notes/pay.txt": "mine", "src/.gitignore": "*.local\n", "src/a.local": "mine", "src/notes": "shared",
	} {
		p.write(filepath.Join(p.project, name), content)
	}
	p.run("--yes", "-s", "mend", "--check", "sh test.sh", strings.Repeat("See to it. ", 40)+"My last words.")
	p.write(filepath.Join(p.home, "cases/other/case.toml"), "task = 'Please mend my tax return'\ncheck = 'false'\n")

	packed := capture(p.command("skills", "pack", "mend", "--out", "out"))
	p.wantText(packed.stdout, "files/answer.txt", "files/logo.bin", "files/src/notes", "My last words.")
	p.wantText(packed.stderr, "for holding secrets: state.db", "since git ignores them: notes, src/a.local")
	for _, private := range []string{"state.db", "pay.txt", "a.local", "tax return"} {
		if strings.Contains(packed.stdout, private) {
			t.Errorf("%s was packed:\n%s", private, packed.stdout)
		}
	}

	p.write(filepath.Join(p.home, "skills/mend/state.db"), database)
	p.wantText(capture(p.command("skills", "pack", "mend")).stderr, "state.db holds a secret")
	p.wantText(capture(p.command("skills", "install", "ftp://"+token+"@example.invalid/mend.zip")).stderr, "the URL holds a secret")
}

func TestABadArchiveWritesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "chat", nil)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range []string{"tidy/SKILL.md", "tidy/../../out.txt"} {
		entry, _ := archive.Create(name)
		_, _ = entry.Write([]byte("Sort the imports."))
	}
	_ = archive.Close()
	m.write(filepath.Join(m.project, "tidy.zip"), packed.String())
	cmd := m.command("skills", "install", "tidy.zip", "--yes")
	cmd.Env = append(cmd.Env, "TMPDIR="+filepath.Join(m.user, "absent")) // so that staging anything would be another error
	result := capture(cmd)
	m.wantText(result.stderr, `"tidy/../../out.txt" has .. in its path`)
	if _, err := os.Stat(filepath.Join(m.home, "skills", "tidy")); result.code != 1 || err == nil {
		t.Errorf("exit %d, and the skill's folder: %v", result.code, err)
	}
}
