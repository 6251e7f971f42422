package sandbox

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	t.Parallel()
}

func TestConfinedGoTest(t *testing.T) {
	slow(t)
	// The cache in use spares most of the compiling.
	cache, err := exec.Command(needProgram(t, "go"), "env", "GOCACHE").Output()
	must(t, err)
	s := newScene(t, "work", "user/.assay", "GOCACHE="+strings.TrimSpace(string(cache)), "CGO_ENABLED=0")
	write(t, s.work+"/go.mod", "module example\n")
	write(t, s.work+"/a_test.go", "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.TempDir() }\n")
	succeed(t, s.confined(t), "go test -vet=off")
}

func TestConfinedNpmInstall(t *testing.T) {
	t.Parallel()
	needProgram(t, "npm")
	s := newScene(t, "work", "user/.assay")
	write(t, s.work+"/package.json", "{}")
	write(t, s.work+"/package/package.json", `{"name":"tiny","version":"1.0.0"}`)
	succeed(t, s.confined(t), "tar czf tiny.tgz package && npm install --offline --no-audit --no-update-notifier ./tiny.tgz && ls node_modules/tiny ~/.npm/_cacache")
}

func TestConfinedPipInstall(t *testing.T) {
	slow(t)
	// A version manager's shim would look for its Python in the scene's home.
	python, err := exec.Command(needProgram(t, "python3"), "-c", "import ensurepip, sys; print(sys.executable, end='')").Output()
	need(t, err == nil, "Python's venv")
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range map[string]string{
		"tiny.py":                     "print('imported')",
		"tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
		"tiny-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"tiny-1.0.dist-info/RECORD":   "",
	} {
		file, err := archive.Create(name)
		must(t, err)
		_, err = file.Write([]byte(content))
		must(t, err)
	}
	must(t, archive.Close())
	s := newScene(t, "work", "user/.assay", "PYTHON="+string(python))
	write(t, s.work+"/tiny-1.0-py3-none-any.whl", wheel.String())
	succeed(t, s.confined(t), `"$PYTHON" -m venv v && v/bin/pip install --no-index --disable-pip-version-check *.whl && v/bin/python -c 'import tiny'`)
}

func TestConfinedGitCommit(t *testing.T) {
	needProgram(t, "git")
	for _, work := range []string{"repo", "repo/sub", "linked", "repo/module"} {
		t.Run(work, func(t *testing.T) {
			s := newScene(t, "repo", "user/.assay")
			write(t, s.user+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always\n")
			setUp := exec.Command("sh", "-ec", `git init; git commit --allow-empty -m first; mkdir sub; git worktree add ../linked
				git clone . ../library; git submodule add "$PWD/../library" module`)
			setUp.Dir, setUp.Env = s.work, s.env
			if output, err := setUp.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v", output, err)
			}
			s.work = s.root + "/" + work
			h := s.confined(t)
			succeed(t, h, "echo a >a && git add a && git commit -m second && git gc -q")
			succeed(t, h, `G=$(git rev-parse --git-common-dir); test -d "$G/hooks" &&
				! touch "$G/hooks/pre-commit" && ! mv "$G/hooks" "$G/old" && ! mv "$G" "$G.old"`)
			if work != "repo" && run(t, h, "touch "+s.root+"/repo/new").ExitCode == 0 {
				t.Error("the main work tree is writable")
			}
		})
	}
	t.Run("a new repository", func(t *testing.T) {
		s := newScene(t, "work", "user/.assay")
		succeed(t, s.confined(t), "git init && git -c user.name=Test -c user.email=test@example.com commit --allow-empty -m first")
	})
	t.Run("a forged pointer", func(t *testing.T) {
		s := newScene(t, "work", "user/.assay")
		write(t, s.outside+"/.git/HEAD", "")
		write(t, s.outside+"/.git/worktrees/other/gitdir", s.root+"/other/.git")
		must(t, os.Mkdir(s.outside+"/.git/objects", 0o755))
		for _, target := range []string{"/.git", "/.git/worktrees/other", "/.git/modules/.."} {
			if write(t, s.work+"/.git", "gitdir: "+s.outside+target); gitFolder(s.work) != "" {
				t.Errorf("a pointer to %s was believed", target)
			}
		}
	})
}
