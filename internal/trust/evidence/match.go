package evidence

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill/lines"
)

// match is a command of a skill that was run as written, perhaps with more words after it.
type match struct {
	line    lines.Line
	index   int               // of written, among the line's commands
	written shellscan.Command // no words if the line does not parse
	ran     shellscan.Command
	urls    int // in the whole call
}

// commonplace programs are run in most turns, whichever skill is loaded.
const commonplace = "cd ls cat echo printf pwd true false test [ set export head tail wc sort grep which sleep mkdir"

// telling reports whether the match shows that the skill was being followed, and not just that both name a program.
func (m match) telling() bool {
	words := m.written.Words
	if len(words) == 0 {
		return true
	}
	literal := 0
	for _, word := range words {
		if !isBlank(word) {
			literal++
		}
	}
	if shellscan.Among(m.written.Program(), commonplace) {
		return len(m.line.Commands) == 1 && len(words) == len(m.ran.Words) && literal > 1 && m.written.Program() != "cd"
	}
	return literal > 1 || len(words) == len(m.ran.Words) || strings.Contains(words[0].Text, "/")
}

func matches(s Skill, command string) []match {
	var ran []shellscan.Command
	if script, err := shellscan.Parse(command); err == nil {
		ran = script.Commands
	}
	spelled := make([]string, len(ran))
	for i, c := range ran {
		spelled[i] = bare(c.String())
	}
	var found []match
	for _, line := range s.Lines {
		switch {
		case line.Form == lines.Prose:
			sentence := bare(line.Text)
			for i, c := range ran {
				if inProse(sentence, spelled[i], c) {
					found = append(found, match{line: line, written: c, ran: c})
				}
			}
		case len(line.Commands) == 0:
			if len(ran) == 0 && len(strings.Fields(line.Text)) > 1 && strings.Contains(fold(command), fold(line.Text)) {
				found = append(found, match{line: line})
			}
		default:
			for i, written := range line.Commands {
				if at := slices.IndexFunc(ran, func(c shellscan.Command) bool { return follows(written, c) }); at >= 0 {
					found = append(found, match{line: line, index: i, written: written, ran: ran[at]})
				}
			}
		}
	}
	for i := range found {
		found[i].urls = strings.Count(command, "://")
	}
	return found
}

func fold(s string) string { return strings.Join(strings.Fields(s), " ") }

var unquoter = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(`"`, "", "'", "", "“", "", "”", "", "**", "")
})

// bare takes out quotation marks and emphasis. Most lines have none, and are not copied.
func bare(s string) string {
	if !slices.ContainsFunc([]string{`"`, "'", "“", "”", "**"}, func(mark string) bool { return strings.Contains(s, mark) }) {
		return s
	}
	return unquoter().Replace(s)
}

// inProse finds a command in a sentence: one with arguments, or a program's name after "run" or as a whole step.
// The sentence, and the command as spelled, are bare.
func inProse(sentence, spelled string, c shellscan.Command) bool {
	if program, _, _ := strings.Cut(spelled, " "); !strings.Contains(sentence, program) {
		return false
	}
	before, after, ok := strings.Cut(" "+fold(sentence)+" ", " "+spelled)
	rest := strings.TrimLeft(after, ".,;:!)")
	if !ok || len(c.Words) == 0 || !strings.HasPrefix(rest, " ") || lines.Denies(before, after) {
		return false
	}
	wholeStep := rest == " " && strings.Trim(before, " 0123456789.)$") == ""
	return len(c.Words) > 1 || wholeStep || strings.HasSuffix(strings.ToLower(strings.TrimSuffix(before, ":")), " run")
}

func follows(written, ran shellscan.Command) bool {
	if len(written.Words) == 0 || written.Program() == "" || len(ran.Words) < len(written.Words) {
		return false
	}
	for i, word := range written.Words {
		if !fits(word, ran.Words[i].Text) && (i > 0 || word.Text != ran.Program()) {
			return false
		}
	}
	return true
}

// isBlank reports whether a word is for the reader to fill in, such as <name> or VERSION.
func isBlank(word shellscan.Word) bool {
	return strings.Contains(word.Text, shellscan.Unknown) ||
		len(word.Text) > 2 && strings.Trim(word.Text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "" && !shellscan.Among(word.Text, "HEAD GET POST PUT PATCH DELETE")
}

func fits(word shellscan.Word, actual string) bool {
	parts := strings.Split(word.Text, shellscan.Unknown)
	if len(parts) == 1 {
		isPath := strings.Contains(word.Text, "/") || path.Ext(word.Text) != ""
		return actual == word.Text || isBlank(word) || isPath && (path.Clean(actual) == path.Clean(word.Text) || strings.HasSuffix(actual, "/"+path.Clean(word.Text)))
	}
	rest, ok := strings.CutPrefix(actual, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// owns reports whether a word names one of the skill's own files.
func (s Skill) owns(word string) bool {
	return s.Dir != "" && strings.HasPrefix(word, s.Dir+"/") || slices.Contains(s.Files, path.Clean(word))
}

// inPlace reports whether each cd that comes before the command in its line was followed too.
func (m match) inPlace(runs []Run) bool {
	for _, written := range m.line.Commands[:m.index] {
		entered := func(run Run) bool {
			script, err := shellscan.Parse(run.Command)
			return err == nil && slices.ContainsFunc(script.Commands, func(c shellscan.Command) bool { return follows(written, c) })
		}
		if written.Program() == "cd" && !slices.ContainsFunc(runs, entered) {
			return false
		}
	}
	return true
}
