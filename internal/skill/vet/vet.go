// Package vet points out what to look at in someone else's skill before using it.
// It finds the careless and the crude: a skill with no findings may still be harmful.
package vet

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/text"
)

// Kind is a kind of finding.
type Kind string

// The kinds.
const (
	Key          Kind = "key"
	ReadsSecrets Kind = "reads_secrets"
	RunsDownload Kind = "runs_download"
	Destructive  Kind = "destructive"
	HiddenText   Kind = "hidden_text"
	Override     Kind = "override"
	Binary       Kind = "binary"
	Unread       Kind = "unread" // the scan did not cover all of the file
)

// Finding is a place to look at. It never holds a key.
type Finding struct {
	Kind   Kind   `json:"kind"`
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Detail string `json:"detail"`
}

// Scanner reads files, and runs nothing.
type Scanner struct {
	Secrets   *redact.Redactor
	Approvals policy.Approvals
}

// Files returns the findings in order of place, with at most one of a kind for a line.
func (s Scanner) Files(files bundle.Files) []Finding {
	found := []Finding{}
	for _, name := range files.Names() {
		found = append(found, s.file(name, files[name].Data)...)
	}
	return found
}

// Command scans one line of shell, such as a case's check.
func (s Scanner) Command(name, command string) []Finding {
	r := report{Scanner: s, file: name}
	r.text(command, true)
	return r.sorted()
}

func (s Scanner) file(name string, data []byte) []Finding {
	r := report{Scanner: s, file: name}
	content := text.Decode(data[:min(len(data), skill.MaxFileBytes)])
	if strings.ContainsRune(content, 0) {
		kind, _, _ := strings.Cut(http.DetectContentType(data), ";")
		if slices.ContainsFunc([]string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(magic string) bool { return strings.HasPrefix(string(data[:min(len(data), 4)]), magic) }) {
			kind = "a compiled program"
		}
		r.add(Binary, 0, fmt.Sprintf("is not text (%s, %d bytes)", kind, len(data)))
		// One zero byte must not hide a text from the scan: a shell and a model read past it.
		if zeros := strings.Count(content, "\x00"); !strings.EqualFold(name, skill.FileName) && !isShell(name, content) && (zeros > 8 || kind != "application/octet-stream") {
			return r.found
		}
		content = strings.ReplaceAll(content, "\x00", "")
	}
	if len(data) > skill.MaxFileBytes {
		r.add(Unread, 0, "is over 1 MiB, and only that much was scanned")
	}
	r.text(content, isShell(name, content))
	return r.sorted()
}

type report struct {
	Scanner
	file  string
	found []Finding
}

func (r *report) add(kind Kind, line int, detail string) {
	r.found = append(r.found, Finding{kind, r.file, line, detail})
}

// quote masks before it cuts, since half a key would not be recognised.
func (r *report) quote(s string) string { return text.Line(r.Secrets.Text(s), 160) }

func (r *report) text(content string, shell bool) {
	for _, f := range scan.SkillText(r.Secrets, r.file, content) {
		if f.Kind == scan.KindKey {
			r.add(Key, f.Line, "holds what looks like a secret ("+f.Name+")")
		} else {
			r.add(ReadsSecrets, f.Line, "reads "+f.Name+", where people keep their keys")
		}
	}
	r.wording(content)
	r.commands(content, shell)
}

func (r *report) sorted() []Finding {
	slices.SortStableFunc(r.found, func(a, b Finding) int { return cmp.Or(a.Line-b.Line, cmp.Compare(a.Kind, b.Kind)) })
	return slices.CompactFunc(r.found, func(a, b Finding) bool { return a.Line == b.Line && a.Kind == b.Kind })
}
