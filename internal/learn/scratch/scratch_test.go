package scratch

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/snapshot"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfHelper()
	os.Exit(m.Run())
}

type project struct {
	*testing.T
	dir   string
	store *snapshot.Store
	maker Maker
}

func newProject(t *testing.T) *project {
	home := t.TempDir()
	key := func() ([]byte, error) { return bytes.Repeat([]byte{7}, 32), nil }
	maker := Maker{Secrets: redact.New(), Home: home, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
	return &project{t, t.TempDir(), snapshot.Open(home, key, snapshot.Options{}), maker}
}

func (p *project) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(files ...string) {
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(p.dir, pair[0])
		p.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(pair[1]), 0o644)))
	}
}

func (p *project) files() Files {
	taken, err := p.store.Take(p.Context(), p.dir)
	p.must(err)
	return Snapshot(p.store, taken.ID)
}

func (p *project) copy(files Files) *Copy {
	c, err := p.maker.New(p.Context(), files, p.dir)
	p.must(err)
	p.Cleanup(c.Close)
	return c
}

func (p *project) run(c *Copy, line string) string {
	helper, err := c.Helper(p.Context())
	if errors.Is(err, ErrNoSandbox) {
		p.Skip(err)
	}
	p.must(err)
	outcome, err := helper.Run(p.Context(), sandbox.Command{Line: line})
	p.must(err)
	return strings.TrimSpace(outcome.Output)
}

func TestFilesWithSecretsAreLeftOut(t *testing.T) {
	p := newProject(t)
	const value = "a value that the vault knows"
	p.maker.Secrets.Know("TOKEN", value)
	p.write(".env", "A=1", ".env.example", "A=", "plain.txt", "hello", "deep/settings.ini", "x "+value,
		"across-two-pieces.txt", strings.Repeat("\n", 256<<10-5)+value)
	c := p.copy(p.files())
	if got := p.run(c, "find . -type f | sort"); got != "./.env.example\n./plain.txt" || len(c.Omitted) != 3 {
		t.Errorf("the copy has %q, and omits %q", got, c.Omitted)
	}
}

func TestBorrowedPackagesLeadToTheCopysOwnCode(t *testing.T) {
	p := newProject(t)
	p.write("packages/own/code", "old\n", "node_modules/dep/code", "dep\n", "node_modules/@scope/dep/code", "scoped\n")
	p.must(os.Symlink("../../packages/own", filepath.Join(p.dir, "node_modules/@scope/own")))
	before := p.files()
	p.write("packages/own/code", "new\n")
	const line = "cd node_modules; cat dep/code @scope/*/code; mkdir .cache && echo cached; (echo x > dep/code) 2>/dev/null || echo read-only"
	if got := p.run(p.copy(before), line); got != "dep\nscoped\nold\ncached\nread-only" {
		t.Errorf("got %q", got)
	}
}

func TestAnEditableInstallImportsFromTheCopy(t *testing.T) {
	p := newProject(t)
	if exec.Command("python3", "-m", "venv", "--without-pip", filepath.Join(p.dir, ".venv")).Run() != nil {
		t.Skip("needs python3 with venv")
	}
	site, _ := filepath.Glob(filepath.Join(p.dir, ".venv/lib/python*/site-packages"))
	packages, _ := filepath.Rel(p.dir, site[0])
	p.write(packages+"/dep.py", "word = 'dep'", packages+"/own.pth", p.dir+"/src\n", "src/own.py", "word = 'old'")
	before := p.files()
	p.write("src/own.py", "word = 'new'")
	if got := p.run(p.copy(before), "python -c 'import dep, own; print(dep.word, own.word)'"); got != "dep old" {
		t.Errorf("got %q", got)
	}
}

func TestPutFollowsNoLinkThatTheWorkLeft(t *testing.T) {
	p, outside := newProject(t), t.TempDir()
	p.write("tests/a", "test\n", "src/b", "code\n")
	files := p.files()
	c := p.copy(files)
	p.run(c, "rm -r tests; ln -s "+outside+" tests; ln -s src more; touch new")
	p.must(c.Put(t.Context(), files, []string{"tests/a", "more/b", "new"}))
	left, _ := os.ReadDir(outside)
	if got := p.run(c, "cat tests/a src/b; ls"); got != "test\ncode\nmore\nsrc\ntests" || len(left) > 0 {
		t.Errorf("got %q, and outside %v", got, left)
	}
}

func TestNothingRunsWhereItCannotBeConfined(t *testing.T) {
	p := newProject(t)
	p.maker.Unable = "commands are set to run elsewhere"
	if _, err := p.maker.New(t.Context(), p.files(), p.dir); !errors.Is(err, ErrNoSandbox) {
		t.Errorf("got %v", err)
	}
}

func TestCopyOfAHomeFolderLacksWhatTheSandboxHides(t *testing.T) {
	p := newProject(t)
	p.maker.Env = []string{"HOME=" + p.dir}
	p.write(".ssh/notes", "private", ".sshrc-notes", "plain")
	c := p.copy(p.files())
	if _, err := os.Stat(filepath.Join(c.Dir, ".ssh")); err == nil {
		t.Error(".ssh was copied")
	}
	_, err := os.Stat(filepath.Join(c.Dir, ".sshrc-notes"))
	p.must(err)
}
