// Package lines finds the commands that a skill tells its reader to run.
package lines

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill"
)

// The limits of what is read as commands.
const (
	maxLines     = 2000
	maxSpan      = 40   // lines of one command
	maxLineBytes = 4000 // of one line
)

// Form is how a skill sets a command apart.
type Form int

// The forms, surest first.
const (
	Block  Form = iota // in a block of shell code, or of code in no stated language
	Inline             // between backticks, which also mark names that are no commands
	Prose              // not at all: Text is a whole line, which may hold one
)

// Line is a piece of a skill that may be run.
type Line struct {
	Number int // in the SKILL.md
	Text   string
	Form   Form
	Shell  bool // its block says that it is shell

	// Commands is empty for Prose and for Text that does not parse. What the
	// reader is to fill in, such as <name> or $NAME, is shellscan.Unknown.
	Commands []shellscan.Command
}

type patterns struct {
	warningHeading, warningTitle, warningLabel, deniedBefore, deniedAfter, placeholder, optional, span, hereDocument *regexp.Regexp
}

var re = sync.OnceValue(func() patterns {
	return patterns{
		warningHeading: regexp.MustCompile(`(?i)pitfall|gotcha|mistake|anti-?pattern|^\W*avoid|avoid\W*$|don['’]?t|do not|did(n['’]t| not) work|what (failed|not)|failed (attempt|approach)|dead end|wrong|alternatives|known (issue|problem)|error messages`),
		warningTitle:   regexp.MustCompile(`(?i)^\W*(common |known )?(pitfalls?|gotchas?|mistakes|failed attempts|what failed|what did(n['’]t| not) work)\W*$`),
		warningLabel:   regexp.MustCompile(`(?i)^\W*(pitfalls?|gotchas?|failed|wrong|bad)\W*:`),
		deniedBefore:   regexp.MustCompile(`(?i)(\b(never|not|dont|avoid|instead of|rather than|no longer|without|replaces|was)|n['’]t)( (ever|just|run|running|use|using|call|calling|try|the|old|plain))*:? *$`),
		deniedAfter:    regexp.MustCompile(`(?i)^ *\(?(now )?(fails|failed|does not|doesn['’]?t|did not|no longer|will fail|won['’]?t|is (not|gone|deprecated|broken|wrong)|was (removed|renamed)|returns 4(04|10)|used to)`),
		placeholder:    regexp.MustCompile(`<[\pL_][\pL\d_ .,/|:-]*>|\{\{[^{}]*\}\}|\$\{\w+\}|\{[\pL_][\w-]*\}|\bYOUR_\w+|\byour[-_][\w-]+|/?\bpath/to/\S*|\S*\bexample\.(com|org|net)\S*|…| \.\.\.(\s|$)`),
		optional:       regexp.MustCompile(` \[[-\pL][^\[\]]*\](\.\.\.)?`),
		hereDocument:   regexp.MustCompile(`[^<]<<-? *['"]?(\w+)`),
		span:           regexp.MustCompile("``(.+?)``|`([^`]+)`"),
	}
})

// Of returns a skill's lines in order. What it names only to warn against is left out.
func Of(s skill.Skill) []Line { return read(s, false) }

// All is Of with the sections and lines that are labelled as warnings, where an author might hide a command.
func All(s skill.Skill) []Line { return read(s, true) }

func read(s skill.Skill, warnings bool) []Line {
	r := reader{dir: s.Dir(), first: s.BodyLine, source: strings.Split(s.Body, "\n")}
	const labelLevel = 7 // of a title that is only a line of its own, which any heading ends
	warningLevel := 0
	for ; r.at < len(r.source) && len(r.found) < maxLines; r.at++ {
		line := strings.TrimSpace(r.source[r.at])
		level := len(line) - len(strings.TrimLeft(line, "#"))
		switch {
		case strings.HasPrefix(line, "```") && !strings.Contains(line[3:], "```"), strings.HasPrefix(line, "~~~"):
			r.block(line, warningLevel == 0)
		case warnings:
			if line != "" && len(line) <= maxLineBytes {
				r.prose(line)
			}
		case level > 0 && strings.HasPrefix(line[level:], " "):
			if level <= warningLevel {
				warningLevel = 0
			}
			if warningLevel == 0 && (level > 1 && re().warningHeading.MatchString(line) || re().warningTitle.MatchString(line)) {
				warningLevel = level
			}
		case line == "" || len(line) > maxLineBytes:
		case warningLevel == 0 && re().warningTitle.MatchString(line):
			warningLevel = labelLevel
		case warningLevel == labelLevel && strings.HasPrefix(line, "**") && strings.HasSuffix(strings.TrimSuffix(line, ":"), "**"):
			warningLevel = 0
		case warningLevel == 0 && !re().warningLabel.MatchString(line):
			r.prose(line)
		}
	}
	return r.found
}

// Find returns the number of the line with this text, or 0.
func Find(all []Line, text string) int {
	if i := slices.IndexFunc(all, func(l Line) bool { return l.Text == text }); i >= 0 {
		return all[i].Number
	}
	return 0
}

type reader struct {
	dir    string
	first  int
	source []string
	at     int
	found  []Line
}

func (r *reader) block(fence string, wanted bool) {
	marker := fence[:len(fence)-len(strings.TrimLeft(fence, fence[:1]))]
	language, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(fence[len(marker):])), " ")
	shell := shellscan.Among(language, "sh bash zsh shell console terminal shell-session")
	start := r.at + 1
	for r.at++; r.at < len(r.source) && !strings.HasPrefix(strings.TrimSpace(r.source[r.at]), marker); {
		r.at++
	}
	if !wanted || !shell && language != "" && !shellscan.Among(language, "text txt plaintext") {
		return
	}
	code := r.source[start:r.at]
	prompted := slices.ContainsFunc(code, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "$ ") })
	for i := 0; i < len(code) && len(r.found) < maxLines; i++ {
		head, hasPrompt := strings.CutPrefix(strings.TrimSpace(code[i]), "$ ")
		if head == "" || head[0] == '#' || prompted && !hasPrompt || len(head) > maxLineBytes {
			continue
		}
		line := Line{Number: r.first + start + i, Text: head, Form: Block, Shell: shell || prompted}
		i += r.complete(&line, code[i+1:min(len(code), i+maxSpan)])
		r.found = append(r.found, line)
	}
}

// complete adds as many of the next lines as the command needs, and returns their number.
func (r *reader) complete(line *Line, next []string) int {
	text, end := line.Text, re().hereDocument.FindStringSubmatch(line.Text)
	for taken := 0; ; taken++ {
		if !strings.HasSuffix(text, `\`) && (end == nil || strings.Contains(text+"\n", "\n"+end[1]+"\n")) {
			commands, err := r.parse(text)
			if err == nil {
				line.Text, line.Commands = text, commands
				return taken
			}
			// In a block of no stated language, an open quote is more often an apostrophe.
			if !line.Shell || !syntax.IsIncomplete(err) {
				return 0
			}
		}
		if taken == len(next) || len(text) > maxLineBytes {
			return 0
		}
		text += "\n" + strings.TrimSpace(next[taken])
	}
}

func (r *reader) prose(line string) {
	spans := re().span.FindAllStringIndex(line, -1)
	if len(spans) == 0 {
		r.found = append(r.found, Line{Number: r.first + r.at, Text: line, Form: Prose})
	}
	for _, span := range spans {
		if Denies(line[:span[0]], line[span[1]:]) {
			continue
		}
		text := strings.TrimPrefix(strings.TrimSpace(strings.Trim(line[span[0]:span[1]], "`")), "$ ")
		commands, _ := r.parse(text)
		r.found = append(r.found, Line{Number: r.first + r.at, Text: text, Form: Inline, Commands: commands})
	}
}

// Denies reports whether the words round a command warn against it.
func Denies(before, after string) bool {
	return re().deniedBefore.MatchString(strings.TrimRight(before, "*_ ")) || re().deniedAfter.MatchString(after)
}

func (r *reader) parse(text string) ([]shellscan.Command, error) {
	text = strings.ReplaceAll(text, skill.DirVariable, strings.ReplaceAll(r.dir, " ", `\ `))
	text = re().placeholder.ReplaceAllStringFunc(re().optional.ReplaceAllString(text, ""), func(blank string) string {
		if strings.HasPrefix(blank, " ...") {
			return " "
		}
		return shellscan.Unknown
	})
	script, err := shellscan.Parse(text)
	if err != nil {
		return nil, err
	}
	return script.Commands, nil
}
