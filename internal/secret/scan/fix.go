package scan

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/sandbox/textfile"
	"github.com/assay-agent/assay/internal/secret/redact"
)

// A Plan is an edit that takes the keys out of one file.
type Plan struct {
	Path string
	// Keys are what the edit removes, under their final names. Store them
	// before calling Apply.
	Keys []Finding
	// Diff shows the edit, with masks in place of the keys. It is empty if
	// the file holds none.
	Diff string

	before, after []byte
}

// Fix plans to replace each key in a file with $NAME. In a start-up or env file,
// an assignment becomes a comment instead.
//
// The name for a key comes from names. If that is nil or returns "", the
// finding's own name serves.
func Fix(r *redact.Redactor, path string, names func(Finding) string) (*Plan, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	file, ok := textfile.Decode(data)
	if !ok {
		return nil, fmt.Errorf("%s cannot be edited without damage to its encoding; take the keys out by hand", path)
	}
	spans := r.Find(file.Text)
	plan := &Plan{Path: path, Keys: keys(path, file.Text, spans), before: data}
	var edits []textfile.Edit
	for i, span := range spans {
		key := &plan.Keys[i]
		if names != nil {
			key.Name = cmp.Or(names(*key), key.Name)
		}
		span.Name = key.Name
		edit, ok := commentOut(file.Text, span)
		alone := (i == 0 || spans[i-1].End <= edit.Start) && (i == len(spans)-1 || edit.End <= spans[i+1].Start)
		if !ok || !alone || !isStartupFile(path) && !IsEnvFile(path) {
			edit = substitute(file.Text, span)
		}
		edits = append(edits, edit)
	}
	if plan.after, err = file.Apply(edits...); err != nil {
		return nil, fmt.Errorf("%s cannot be edited: %w", path, err)
	}
	edited, _ := textfile.Decode(plan.after)
	plan.Diff = udiff.Unified(path, path, r.Text(file.Text), r.Text(edited.Text))
	return plan, nil
}

// Apply makes the edit, keeping the file's encoding, line ends and mode. It
// refuses if the file has changed since the plan was made.
func (p *Plan) Apply() error {
	if len(p.Keys) == 0 {
		return nil
	}
	now, err := readText(p.Path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, p.before) {
		return fmt.Errorf("%s changed after it was scanned, and was left as it is; scan again", p.Path)
	}
	return fsutil.WriteFile(p.Path, p.after, 0o600)
}

// substitute puts the variable where the key was.
func substitute(content string, key redact.Finding) textfile.Edit {
	before, after := around(content, key)
	switch {
	case strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'") && !strings.ContainsAny(before[:len(before)-1]+after[1:], `"'`):
		// A shell expands nothing between single quotes.
		return textfile.Edit{Start: key.Start - 1, End: key.End + 1, New: `"$` + key.Name + `"`}
	case shell().word.MatchString(after):
		return textfile.Edit{Start: key.Start, End: key.End, New: "${" + key.Name + "}"}
	}
	return textfile.Edit{Start: key.Start, End: key.End, New: "$" + key.Name}
}

// commentOut replaces a line that does nothing but assign the key.
func commentOut(content string, key redact.Finding) (textfile.Edit, bool) {
	before, after := around(content, key)
	start := key.Start - len(before)
	previous := strings.TrimSpace(content[max(0, start-maxContext):start])
	head, tail := shell().assignment.FindStringSubmatch(before), shell().lineEnd.FindStringSubmatch(after)
	if head == nil || tail == nil || len(before) == maxContext || len(after) == maxContext || shell().continued.MatchString(previous) {
		return textfile.Edit{}, false
	}
	indent, statement, comment := head[1], strings.TrimRight(head[2], "= \t"), tail[1]
	if indent != "" || shell().opensBlock.MatchString(previous) {
		indent += ": " // a block with only a comment in it is a syntax error
	}
	note := fmt.Sprintf("%s# %s (the value is in Assay's vault as %s)%s", indent, statement, key.Name, comment)
	return textfile.Edit{Start: start, End: key.End + len(after), New: note}, true
}

const maxContext = 512

// around returns the rest of the key's lines, up to maxContext bytes either way.
func around(content string, key redact.Finding) (before, after string) {
	before = content[max(0, key.Start-maxContext):key.Start]
	after, _, _ = strings.Cut(content[key.End:min(len(content), key.End+maxContext)], "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}

type shellPatterns struct{ assignment, lineEnd, continued, opensBlock, word *regexp.Regexp }

var shell = sync.OnceValue(func() shellPatterns {
	return shellPatterns{
		assignment: regexp.MustCompile(`^(\s*)((?:(?:export|declare|typeset|readonly)\s+(?:-\w+\s+)*)?\w+=|set(?:env)?\s+(?:-[\w-]+\s+)*\w+\s+)["']?$`),
		lineEnd:    regexp.MustCompile(`^["']?;?(\s+#.*)?\s*$`),
		continued:  regexp.MustCompile(`(?:\\|&&|\|)$`),
		opensBlock: regexp.MustCompile(`(?:\b(?:then|else|do)|[{(])[ \t]*(?:#.*)?(?:\n\s*#.*)*$`),
		word:       regexp.MustCompile(`^\w`),
	}
})
