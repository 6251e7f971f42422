package skill

import (
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func corpusSkills(t *testing.T) (all []Skill) {
	root := filepath.Join(corpus(t), "skills")
	for _, f := range must(scan(root)).files {
		all = append(all, must(load(root, f.file)))
	}
	if len(all) != 1742 {
		t.Fatalf("%d skills", len(all))
	}
	return all
}

func TestCorpusLoadsAsPeopleSaveIt(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness, s string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s))
	}
	root := t.TempDir()
	for _, want := range corpusSkills(t) {
		original := must(readSource(want.Path))
		front := strings.TrimRight(strings.TrimSuffix(original, want.Body), " \t\n")
		const colon = "Use when: it is asked for, as in: this"
		forms := []struct{ name, file, content, description string }{
			{"BOM", FileName, "\uFEFF" + original, want.Description},
			{"CRLF", FileName, crlf(original), want.Description},
			{"UTF-16LE", FileName, utf16(unicode.LittleEndian, crlf(original)), want.Description},
			{"UTF-16BE", FileName, utf16(unicode.BigEndian, original), want.Description},
			{"lower case", "skill.md", original, want.Description},
			{"no front matter", FileName, want.Body, ""},
			{"unclosed", FileName, strings.TrimRight(front, "-") + "\n" + want.Body, want.Description},
			{"colon", FileName, strings.TrimRight(front, "-") + "description: " + colon + "\n---\n" + want.Body, colon},
		}
		if !parse(original).hasFront {
			forms = forms[:len(forms)-2]
		}
		for _, form := range forms {
			file := path.Base(want.ID) + "/" + form.file
			put(t, root, file, form.content)
			got, err := load(root, must(scan(root)).files[0].file)
			switch {
			case err != nil:
				t.Errorf("%s, %s: %v", want.ID, form.name, err)
			case form.description == "" && got.Description != "" && strings.HasSuffix(want.Body, got.Body) && got.Body != "":
			case got.Name != want.Name || got.Description != form.description || got.Body != want.Body:
				t.Errorf("%s, %s: name %q, description %.60q, body %.60q", want.ID, form.name, got.Name, got.Description, got.Body)
			}
			check(t, os.Remove(filepath.Join(root, file)))
		}
		check(t, os.Remove(filepath.Join(root, path.Base(want.ID))))
	}
}

// The validator's own command takes one folder a run, which would be minutes for the corpus.
const validateAll = `import json, pathlib, sys, skills_ref
print(json.dumps({d: e for d in sys.stdin.read().splitlines() if (e := skills_ref.validate(pathlib.Path(d)))}))`

func TestCorpusIsValidAfterAnEdit(t *testing.T) {
	all := corpusSkills(t)
	validator, err := exec.LookPath("agentskills")
	if err != nil {
		t.Skip("the reference validator is not on PATH; pip install skills-ref provides it as agentskills")
	}
	root, refused, misnamed := t.TempDir(), 0, 0
	var dirs []string
	for _, s := range all {
		put(t, root, s.ID+"/"+FileName, string(must(os.ReadFile(s.Path))))
		s.Path = filepath.Join(root, s.ID, FileName)
		if err := (&Revision{s}).Edit(Draft{Metadata: map[string]string{"check": `test -s "out: $(date +%F)"`}}); err != nil {
			t.Logf("%s: %v", s.ID, err)
			refused++
		} else if folder := path.Base(s.ID); Slug(folder) != folder || len(folder) > MaxName {
			misnamed++
		} else {
			dirs = append(dirs, s.Dir())
		}
	}
	shebang, _, _ := strings.Cut(string(must(os.ReadFile(validator))), "\n")
	cmd := exec.CommandContext(t.Context(), strings.TrimPrefix(shebang, "#!"), "-c", validateAll)
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(dirs, "\n")), os.Stderr
	var faults map[string][]string
	check(t, json.Unmarshal(must(cmd.Output()), &faults))
	t.Logf("%d edited, %d edits refused, %d in a folder whose name the format does not allow", len(dirs), refused, misnamed)
	if len(faults) > 0 || len(dirs) < 1700 {
		t.Errorf("the validator rejects %v", faults)
	}
}
