package scan_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/assay-agent/assay/internal/secret/canary"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/secret/scan"
)

func key() string { return canary.All(1)[0].Value }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func asWindows(s string) string {
	s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
	return s
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.txt", asWindows("é\nMY_KEY="+key()+"\n"))
	write(t, dir, "binary", "\x00\x00\x01"+key())
	write(t, dir, "outside.sh", "source ~/.zshrc\n")
	write(t, dir, "skill/SKILL.md", "Never source .env.\n"+key())
	script := write(t, dir, "skill/scripts/run.sh", "#!/bin/sh\n. ~/.zshrc\n")
	must(t, os.Symlink(write(t, dir, "skipped", key()), filepath.Join(dir, "to-skipped")))
	must(t, os.Symlink(dir, filepath.Join(dir, "skill", "up")))
	must(t, os.Symlink("loop", filepath.Join(dir, "loop")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600))
	must(t, os.Truncate(write(t, dir, "huge", strings.Repeat("text\n", 2000)), scan.MaxFileSize+1))

	skip := func(path string) bool { return filepath.Base(path) == "skipped" }
	found, err := scan.Files(t.Context(), redact.New(), []string{dir, script, filepath.Join(dir, "missing")}, skip)
	if err == nil || !strings.Contains(err.Error(), "huge was not scanned") || strings.Contains(err.Error(), "\n") {
		t.Errorf("want one error, for the huge file; got %v", err)
	}
	const want = "[/a.txt:2: key MY_KEY /skill/SKILL.md:2: key ANTHROPIC_API_KEY /skill/scripts/run.sh:2: sources_env .zshrc]"
	if got := strings.ReplaceAll(fmt.Sprint(found), dir, ""); got != want {
		t.Fatalf("got %s", got)
	}
	if data, _ := json.Marshal(found); found[0].Value != key() || strings.Contains(string(data), key()) {
		t.Error("the value belongs in Value and nowhere else")
	}
	if found, _ := scan.Files(t.Context(), redact.New(), []string{script}, nil); len(found) != 1 {
		t.Errorf("a script given alone is still in its skill; got %v", found)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scan.Files(ctx, redact.New(), []string{dir}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestStartupFiles(t *testing.T) {
	home := t.TempDir()
	want := []string{write(t, home, ".zshrc", ""), write(t, home, ".config/fish/config.fish", "")}
	if got := scan.StartupFiles(home); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestCheckSkillText(t *testing.T) {
	for _, line := range []string{
		"Use " + key(), "curl -H 'x: [secret:MY_KEY]'", "source ~/.zshrc", `. "$HOME/.bashrc"`, "[ -f .env ] && . ./.env", "First run `source ~/.profile`.",
		"export $(grep -v '^#' .env | xargs)", "cat ../.env.local", "done < .env", `source "$(dirname "$0")/.env"`, "load_dotenv()",
		`open(os.path.expanduser("~/.zshrc"))`, `(Path.home() / ".env").read_text()`, "require('dotenv').config()", "Don't forget to source .env.",
	} {
		err := scan.CheckSkillText(redact.New(), "# Title\r\n"+line+"\r\n")
		if err == nil || !strings.HasPrefix(err.Error(), "line 2 ") || !strings.Contains(err.Error(), "required_environment_variables") || strings.Contains(err.Error(), key()) {
			t.Errorf("%q: %v", line, err)
		}
	}
	for _, line := range []string{
		"Never run `source .env`.", "Do not source ~/.zshrc here.", "# source .env", "source .env/bin/activate", "source .venv/bin/activate", "cat .env.example",
		"cat > .env <<EOF", "echo x >> ~/.zshrc", "Add .env to .gitignore.", "Keys live in a file. .env is its name.", "grep -r process.env src", `curl -H "Authorization: Bearer $MY_KEY"`,
	} {
		if err := scan.CheckSkillText(redact.New(), line); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
}

func TestFix(t *testing.T) {
	const note = " (the value is in Assay's vault as NAME)"
	for _, tt := range []struct{ file, before, after string }{
		{"SKILL.md", "é\nuse %s, or\nA_KEY='%[1]s'\n", "é\nuse $NAME, or\nA_KEY=\"$NAME\"\n"},
		{".zshrc", "ls\nexport A_KEY=\"%s\" # work\nls\n", "ls\n# export A_KEY" + note + " # work\nls\n"},
		{".bashrc", "if true; then\nA_KEY=%s\nfi\n", "if true; then\n: # A_KEY" + note + "\nfi\n"},
		{".bashrc", "export A_KEY=%s EDITOR=vi\n", "export A_KEY=$NAME EDITOR=vi\n"},
		{".bashrc", "login %s\n", "login $NAME\n"},
		{"config.fish", "set -gx A_KEY %s\n", "# set -gx A_KEY" + note + "\n"},
	} {
		for _, save := range []func(string) string{strings.Clone, asWindows} {
			path := write(t, t.TempDir(), tt.file, save(fmt.Sprintf(tt.before, key())))
			must(t, os.Chmod(path, 0o750))
			plan, err := scan.Fix(redact.New(), path, func(scan.Finding) string { return "NAME" })
			must(t, err)
			if plan.Keys[0].Value != key() || strings.Contains(plan.Diff, key()[20:40]) || !strings.Contains(plan.Diff, "[secret:") {
				t.Errorf("keys %v, diff:\n%s", plan.Keys, plan.Diff)
			}
			must(t, plan.Apply())
			got, _ := os.ReadFile(path)
			if info, _ := os.Stat(path); string(got) != save(tt.after) || info.Mode().Perm() != 0o750 {
				t.Errorf("got %q with mode %v, want %q", got, info.Mode(), tt.after)
			}
		}
	}
}

func TestApplyRefusesAChangedFile(t *testing.T) {
	dir := t.TempDir()
	plan, err := scan.Fix(redact.New(), write(t, dir, "notes", key()), nil)
	must(t, err)
	path := write(t, dir, "notes", "edited")
	err = plan.Apply()
	if got, _ := os.ReadFile(path); err == nil || string(got) != "edited" {
		t.Errorf("got %q, %v", got, err)
	}
}
