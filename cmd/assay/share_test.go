package main

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestSharedCasesRunOnlyOnceAccepted(t *testing.T) {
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
