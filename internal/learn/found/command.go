package found

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust/evidence"
)

// maxFound bounds the checks of one turn, each of which is run up to three times.
const maxFound = 3

// In returns the test, build and lint commands of the lines that failed for a
// lasting reason. Each stands alone: nothing else of its line comes with it.
func In(steps []tool.Step, workspace string) (checks []journal.FoundCheck) {
	if !slices.ContainsFunc(steps, failedForGood) {
		return nil
	}
	for _, step := range steps {
		effects := step.Call.Effects
		if effects.Command == "" || effects.Background || step.Result.ExitCode == nil {
			continue
		}
		for _, command := range recognised(effects.Command, effects.Dir, workspace) {
			if i := slices.IndexFunc(checks, func(c journal.FoundCheck) bool { return c.Command == command }); i >= 0 {
				checks[i].SeenGreen = evidence.Run{Result: step.Result}.Worked()
			} else if failedForGood(step) {
				checks = append(checks, journal.FoundCheck{Command: command})
			}
		}
	}
	return checks[:min(len(checks), maxFound)]
}

func failedForGood(step tool.Step) bool {
	result := step.Result
	if result.Status == tool.StatusOK && result.Fingerprint != "" { // a pipe hid the exit code
		return failure.Classify(failure.Output(result.Text), 1) == tool.ClassLasting
	}
	return result.Status == tool.StatusFailed && result.Class == tool.ClassLasting
}

func recognised(line, dir, workspace string) (commands []string) {
	script, err := shellscan.Parse(line)
	if err != nil {
		return nil
	}
	for _, c := range script.Commands {
		fed := c.Stdin != nil || len(c.Feeders) > 0 || slices.ContainsFunc(c.Redirects, func(r shellscan.Redirect) bool { return r.Mode == shellscan.Read && r.Target.Text != "/dev/null" })
		if inspect.ProofOf(c) == 0 || c.Remote || c.Function || fed || slices.ContainsFunc(c.Words, func(w shellscan.Word) bool { return !isPlain(w) }) {
			continue
		}
		folder, err := filepath.Rel(workspace, c.Path(shellscan.Word{Text: "."}, dir, ""))
		if err != nil || !filepath.IsLocal(folder) || !c.Dir.Known() {
			continue
		}
		up, _ := filepath.Rel(filepath.Join(workspace, folder), workspace)
		words := assignments(line, c)
		for _, word := range c.Words {
			if word.Text = Relocate(word.Text, workspace, up); !word.Glob {
				word.Text = quote(word.Text)
			}
			words = append(words, word.Text)
		}
		command := strings.Join(words, " ")
		if folder != "." {
			command = "cd " + quote(folder) + " && " + command
		}
		commands = append(commands, Relocate(command, workspace, up))
	}
	return commands
}

// isPlain reports whether a word can be written out again and mean the same.
func isPlain(w shellscan.Word) bool {
	if w.Glob {
		return isBare(w.Text, "*?[]")
	}
	return w.Known()
}

func isBare(word, also string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:=,@%"+also) == ""
}

func quote(word string) string {
	if isBare(word, "") {
		return word
	}
	return text.ShellQuote(word)
}

// assignments returns the variables that the line sets in front of a command, such as CI=1.
func assignments(line string, c shellscan.Command) (set []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	source := func(node syntax.Node) string { return line[node.Pos().Offset():node.End().Offset()] }
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Assigns) == 0 || len(call.Args) == 0 {
			continue
		}
		if alone, err := shellscan.Parse(source(call)); err != nil || !slices.ContainsFunc(alone.Commands, func(other shellscan.Command) bool { return other.String() == c.String() }) {
			continue
		}
		for _, assign := range call.Assigns {
			// A substitution would run something that is not the check.
			if written := source(assign); !strings.ContainsAny(written, "`(") {
				set = append(set, written)
			}
		}
		break
	}
	return set
}

// Relocate writes another path wherever text names the folder dir or something in it.
func Relocate(text, dir, other string) string {
	if len(dir) < 2 {
		return text
	}
	var b strings.Builder
	for {
		before, after, ok := strings.Cut(text, dir)
		if b.WriteString(before); !ok {
			return b.String()
		}
		startsPath := before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n'\"`=:(<>")
		rest := strings.TrimPrefix(after, ".") // which may end a sentence
		if endsName := rest == "" || strings.ContainsAny(rest[:1], "/ \t\n'\"`,;:)"); startsPath && endsName {
			b.WriteString(other)
		} else {
			b.WriteString(dir)
		}
		text = after
	}
}
