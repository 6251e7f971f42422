package cron

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/secret/redact"
)

// Interpreter is the start of the shell line that runs a script: the one that its first line names, else
// bash for a shell script and otherwise Python, as in Hermes.
func Interpreter(path, source string) string {
	first, _, _ := strings.Cut(source, "\n")
	if named, ok := strings.CutPrefix(first, "#!"); ok && strings.TrimSpace(named) != "" {
		return strings.TrimSpace(named)
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".sh", ".bash", ".env":
		return "bash"
	case ".js", ".mjs":
		return "node"
	}
	return "python3"
}

// IsShell reports whether a shell runs a script.
func IsShell(path, source string) bool {
	return slices.ContainsFunc(strings.Fields(Interpreter(path, source)), func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh"}, filepath.Base(word))
	})
}

// WithoutKeys makes a script read each key from the variable of the finding's name. Where it cannot
// tell how, it leaves a mask, and returns that name among those to be mended by hand.
func WithoutKeys(path, source string, keys []redact.Finding) (clean string, byHand []string) {
	var quoting func(at int) (spelling string)
	if IsShell(path, source) {
		quoting = shellQuoting(source)
	}
	python := strings.Contains(Interpreter(path, source), "python") && (filepath.Ext(path) == ".py" || strings.HasPrefix(source, "#!"))
	clean = source
	for _, key := range slices.Backward(keys) {
		before, after, spelling := clean[:key.Start], clean[key.End:], ""
		if quoting != nil {
			spelling = strings.ReplaceAll(quoting(key.Start), "NAME", key.Name)
		} else if python {
			before, spelling, after = inPython(before, key.Name, after)
		}
		if spelling == "" {
			spelling, byHand = redact.Mask(key.Name), append(byHand, key.Name)
		}
		clean = before + spelling + after
	}
	return clean, byHand
}

// shellQuoting returns how the variable NAME is written at each place, or "" where nothing is expanded.
func shellQuoting(source string) func(at int) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return func(at int) string {
		spelling := `"${NAME}"`
		holds := func(n syntax.Node) bool { return int(n.Pos().Offset()) <= at && at < int(n.End().Offset()) }
		syntax.Walk(file, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.SglQuoted:
				if holds(n) && n.Dollar {
					spelling = `'"${NAME}"$'`
				} else if holds(n) {
					spelling = `'"${NAME}"'`
				}
			case *syntax.DblQuoted:
				if holds(n) {
					spelling = "${NAME}"
				}
			case *syntax.Redirect:
				if n.Hdoc != nil && holds(n.Hdoc) {
					if spelling = "${NAME}"; n.Word.Lit() == "" || strings.Contains(n.Word.Lit(), `\`) {
						spelling = ""
					}
				}
			}
			return true
		})
		return spelling
	}
}

// inPython mends a key in a comment, or in a string that stands on one line and is not continued by another.
func inPython(before, name, after string) (string, string, string) {
	lineStart := strings.LastIndexByte(before, '\n') + 1
	const closed = `(?:[^"'#]|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*`
	if regexp.MustCompile(`^` + closed + `#`).MatchString(before[lineStart:]) {
		return before, "$" + name, after
	}
	for _, quote := range []string{`"`, `'`} {
		inside := `((?:[^` + quote + `\\\n]|\\.)*)`
		head := regexp.MustCompile(`^(` + closed + `)` + quote + inside + `$`).FindStringSubmatch(before[lineStart:])
		tail := regexp.MustCompile(`^` + inside + quote + `(\s*[fr]?["'])?`).FindStringSubmatch(after)
		if head == nil || tail == nil || strings.HasSuffix(head[1], quote) || strings.HasSuffix(strings.ToLower(head[1]), "b") ||
			tail[2] != "" && (!strings.Contains(tail[2], "\n") || strings.TrimSpace(head[1]) == "") {
			continue
		}
		variable, end := `__import__("os").environ["`+name+`"]`, len(tail[1])+1
		if head[2] == "" && tail[1] == "" && !strings.HasSuffix(head[1], "f") && !strings.HasSuffix(head[1], "r") {
			return before[:len(before)-1], variable, after[end:]
		}
		return before, "$" + name, after[:end] + `.replace("$` + name + `", ` + variable + `)` + after[end:]
	}
	return before, "", after
}
