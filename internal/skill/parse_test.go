package skill

import (
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	const description, body = "Use when: the café site changes", "# Deploy\n\nRun make.\n\n---\n\nThen check.\n"
	front := "name: deploy\ndescription: \"" + description + "\"\n"
	clean := "---\n" + front + "---\n\n" + body
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, content := range map[string]string{
		"clean":           clean,
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"Windows-1252":    strings.ReplaceAll(clean, "é", "\xe9"),
		"blank lines":     "\n\n" + strings.ReplaceAll(clean, "---\n\n#", "---  \n#"),
		"unquoted colon":  strings.ReplaceAll(clean, `"`, ""),
		"unclosed":        "---\n" + front + "\n" + body,
		"unclosed, tight": "---\n" + front + body,
		"capital keys":    strings.NewReplacer("name:", "Name:", "description:", "Description:").Replace(clean),
		"stray zero":      strings.ReplaceAll(clean, "make", "ma\x00ke"),
		"colour codes":    strings.ReplaceAll(clean, "name: deploy", "\x1b[32mname: deploy\x1b[0m"),
		"no space":        strings.ReplaceAll(clean, "name: ", "name:"),
		"wrapped":         "---\nname: deploy\ndescription: Use when: the\ncafé site changes\n---\n" + body,
		"folded":          "---\nname: deploy\ndescription: >\n\tUse when: the\n\tcafé site changes\n---\n" + body,
	} {
		root := t.TempDir()
		put(t, root, "folder/"+FileName, content)
		s, err := load(root, "folder/"+FileName)
		if err != nil || s.Name != "deploy" || s.Description != description || s.Body != body {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestWithoutFrontMatter(t *testing.T) {
	const content = "# Tidy logs\n\nRemoves old\nlogs.\n\n1. Run it.\n"
	lib := library(t, nil)
	put(t, lib.Root(), "tidy/skill.md", content)
	s := must(lib.Get(t.Context(), "tidy"))
	if s.Description != "Removes old logs." || s.Body != content || s.BodyLine != 1 {
		t.Errorf("got %+v", s)
	}
}

const foreign = `---
name: notes
description: Fixes bug #12
version: 1.10
platforms: [macos, linux]
allowed-tools: [Read, Write]
required_environment_variables:
  - name: TOKEN
metadata:
  hermes:
    tags: [Zettelkasten]
---

Body.
`

func TestExtraKeysFoldIntoMetadata(t *testing.T) {
	const want = `---
name: notes
description: "Fixes bug #12"
allowed-tools: Read Write
metadata:
  hermes: "{\"tags\":[\"Zettelkasten\"]}"
  platforms: macos, linux
  required_environment_variables: "[{\"name\":\"TOKEN\"}]"
  version: "1.10"
---

Body.
`
	lib := library(t, nil)
	s := must(lib.Create(t.Context(), Draft{Content: foreign}))
	if got := string(must(os.ReadFile(s.Path))); got != want {
		t.Errorf("got\n%s", got)
	}
	if len(s.Platforms) != 2 || s.BodyLine != 12 || ids(must(lib.Search(t.Context(), "zettelkasten", 1))) != "notes" {
		t.Errorf("platforms, line or tags were lost: %+v", s)
	}
}

func TestAliasesDoNotUnfold(t *testing.T) {
	front := "---\nname: x\na: &a [z, z, z, z, z, z, z, z]\n"
	for c := 'b'; c < 'e'; c++ {
		front += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 8) + "z]\n"
	}
	if doc := parse(front + "---\nBody"); doc.name != "x" || len(doc.metadata["d"]) > 100 {
		t.Errorf("got %+v", doc)
	}
}

func awkwardText(random *rand.Rand) string {
	pieces := []string{"---", "-", ": ", ":", " #", `"`, "'", `\`, "\n", "\t", "é", "界", "😀", "\u2028", "\x1b", "[", "{", "&", "*", "no", "1", "a", " ", "|"}
	s := ""
	for range 1 + random.IntN(6) {
		s += pieces[random.IntN(len(pieces))]
	}
	if s = strings.TrimSpace(s); s == "" {
		return "null"
	}
	return s
}

func TestAnyTextSurvivesWriting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := document{name: "n", description: awkwardText(random), body: "x" + awkwardText(random) + "\n"}
		want.metadata = map[string]string{awkwardText(random): awkwardText(random)}
		data := must(want.render())
		if got := parse(string(data)); got.description != want.description || got.body != want.body || !maps.Equal(got.metadata, want.metadata) {
			t.Fatalf("%+v\nwas written as\n%s\nand read as %+v", want, data, got)
		}
	}
}

func TestReferenceValidatorAcceptsWhatIsWritten(t *testing.T) {
	validator, err := exec.LookPath("agentskills")
	if err != nil {
		t.Skip("the reference validator is not on PATH; pip install skills-ref provides it as agentskills")
	}
	lib := library(t, map[string]string{"old": strings.ReplaceAll(foreign, "notes", "old"), "misc/tidy": source("Tidy Logs", "d", "b")})
	awkward := map[string]string{}
	for random := rand.New(rand.NewPCG(3, 4)); len(awkward) < 100; {
		awkward[awkwardText(random)] = awkwardText(random)
	}
	for _, s := range []Skill{
		must(lib.Create(t.Context(), Draft{Content: foreign})),
		must(lib.Create(t.Context(), Draft{Name: "checked", Description: "d", Content: "b", Metadata: map[string]string{"check": "test -s \"$(date +%F): x\" && {\n\ttrue; } # ---"}})),
		must(revise(t, lib, "tidy", func(r *Revision) error { return r.Edit(Draft{Metadata: map[string]string{"check": "true"}}) })),
		must(lib.Create(t.Context(), Draft{Name: "Café_2.0", Category: "a/b", Description: "Use when: a ----- b\n#c", Content: "Do.", Metadata: awkward})),
		must(revise(t, lib, "old", func(r *Revision) error { return r.Patch(Replacement{Old: "Body", New: "Text"}) })),
	} {
		if out, err := exec.CommandContext(t.Context(), validator, "validate", s.Dir()).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", s.ID, err, out)
		}
	}
}

func TestWhereUnclosedFrontMatterEnds(t *testing.T) {
	const front = "---\n\n# Identity\nname: x\n\ndescription: d\n\n# More\nlicense: MIT\n\n"
	for _, body := range []string{"# Title\n\nusage: x\n", "Note: mind this.\n", "https://example.com\n", "# Title\n    code\n", "- a list\n"} {
		if doc := parse(front + body); doc.name != "x" || doc.description != "d" || doc.license != "MIT" || doc.body != body {
			t.Errorf("%q: got %+v", body, doc)
		}
	}
}
