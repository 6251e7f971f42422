package evidence

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The parts of an output that are read.
const (
	endBytes       = 4000
	shortBodyBytes = 600 // a longer reply with exit code 0 is a page, which may mention any number
)

type wordings struct {
	program, flag, advice, path, syntax, gone, goneBody, redTest, inner *regexp.Regexp
}

var says = sync.OnceValue(func() wordings {
	return wordings{
		program: regexp.MustCompile("(?:^|[ `'\"‘])([^ `'\"‘’]+)[`'\"’]?: (?:command )?not found|command not found: (\\S+)"),
		flag: regexp.MustCompile(`(?i)(unknown|unrecogni[sz]ed|invalid|illegal|unexpected|unsupported|bad|no such) (\w+ )?(option|flag|switch|argument|parameter|command|subcommand|choice|predicate|operation)|` +
			`provided but not defined|is not a \S+ command|missing script|no rule to make target|option \S+ is unknown|(option|flag) \S+ (was|has been) (removed|renamed)`),
		advice:   regexp.MustCompile(`(?i)\(choose from|did you mean|the nearest thing|; use |\. use |\. try `),
		path:     regexp.MustCompile(`(?i)no such file|cannot find module|can(not|'t) open`),
		syntax:   regexp.MustCompile(`(?i)syntax error|unterminated|unexpected eof while looking|-e expression #\d|unmatched `),
		gone:     regexp.MustCompile(`(?i)\b(error|http(/[\d.]+)?|status|code|status_?code)\W{1,4}(404|410)\b|\b(404\W{1,3}(page |client error: )?not found|410\W{1,3}(client error: )?gone)|^(404|410)$`),
		goneBody: regexp.MustCompile(`(?i)^(gone|not found)\.?$|"(error|message|detail|title)": ?"(gone|not[ _]found)\.?"`),
		redTest:  regexp.MustCompile(`--- FAIL|(?m)^FAIL(ED)?\b|AssertionError|(?m)^not ok |\b[1-9]\d* (failed|failing)\b`),
		inner:    regexp.MustCompile(`^(\S+): (line )?\d+: `),
	}
})

// lineRun returns what a run shows of a line: that it worked, that it is wrong, or nil for neither.
func (s Skill) lineRun(m match, earlier []Run, run Run) *journal.LineRun {
	line := &journal.LineRun{SkillRef: s.SkillRef, Line: m.line.Number, Text: m.line.Text}
	line.Own = slices.ContainsFunc(m.written.Words, func(w shellscan.Word) bool { return s.owns(w.Text) })
	if !run.Transient() && !run.Result.Denied && !m.expectsFailure() {
		output := failure.Output(run.Result.Text)
		if len(output) > 2*endBytes {
			output = text.Head(output, endBytes) + "\n" + text.Tail(output, endBytes)
		}
		d := diagnosis{s, m, line.Own, output, run.Result.Status != tool.StatusOK, run.Result.Status == tool.StatusRefused}
		for said := range strings.Lines(output) {
			said = strings.TrimSpace(strings.TrimPrefix(said, "Not run. "))
			fault, subject := d.faultIn(said)
			if fault != "" && (fault != journal.FaultPath || m.inPlace(append(slices.Clip(earlier), run))) {
				line.Fault, line.Subject, line.Class, line.Error = fault, subject, run.Result.Class, text.Line(said, 200)
				return line
			}
		}
	}
	if !run.Worked() || m.ran.Conditional && !m.ran.Chained {
		return nil
	}
	return line
}

// expectsFailure reports whether the skill itself provides for the command's failing.
func (m match) expectsFailure() bool {
	return m.line.Form != lines.Prose && (m.written.Hidden == shellscan.ByOr || m.written.Hidden == shellscan.ByCondition)
}

// diagnosis looks for a complaint that names a word which the skill itself wrote.
// What the model filled in or added, and what went wrong further inside, is not the line's fault.
type diagnosis struct {
	Skill
	match
	own             bool
	output          string
	failed, refused bool
}

func (d diagnosis) faultIn(said string) (fault journal.Fault, subject string) {
	if len(d.written.Words) == 0 {
		if d.failed && says().syntax.MatchString(said) {
			return journal.FaultSyntax, ""
		}
		return "", ""
	}
	if url, gone := d.goneURL(said); gone {
		return journal.FaultGone, url
	}
	if !d.failed && d.ran.Hidden == shellscan.NotHidden {
		return "", ""
	}
	if inner := says().inner.FindStringSubmatch(said); inner != nil {
		switch reporter := inner[1]; {
		case d.own && d.owns(reporter):
			return faultOfScript(said)
		case !shellscan.IsShell(path.Base(reporter)) && reporter != "eval":
			return "", ""
		}
		said = said[len(inner[0]):]
	} else if program := d.written.Program(); !d.refused && shellscan.Among(program, "cat head tail diff grep rg") && !strings.HasPrefix(said, program+": ") {
		return "", "" // it is only showing a file
	}
	program := d.written.Words[0].Text
	if MissingProgram(said) == program {
		if d.owns(program) {
			return "", ""
		}
		return journal.FaultProgram, program
	}
	said = says().advice.Split(said, 2)[0]
	switch {
	case says().redTest.MatchString(d.output):
	case says().flag.MatchString(said):
		if flag := d.namedFlag(said); flag != "" {
			return journal.FaultFlag, flag
		}
	case says().path.MatchString(said):
		if missing := d.namedPath(said); missing != "" {
			return journal.FaultPath, missing
		}
	}
	if shellscan.Among(program, "sed awk jq yq find grep tr") && strings.HasPrefix(said, program+":") && says().syntax.MatchString(said) && d.written.String() == d.ran.String() {
		return journal.FaultSyntax, ""
	}
	return "", ""
}

// MissingProgram returns the program that a shell says it could not find, or "".
func MissingProgram(said string) string {
	if found := says().program.FindStringSubmatch(said); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// faultOfScript reads a shell's complaint about one of the skill's own scripts.
func faultOfScript(said string) (journal.Fault, string) {
	if program := MissingProgram(said); program != "" {
		return journal.FaultProgram, program
	} else if says().syntax.MatchString(said) {
		return journal.FaultSyntax, ""
	}
	return "", ""
}

func (d diagnosis) goneURL(said string) (url string, gone bool) {
	fetches := shellscan.Among(d.written.Program(), fetchers)
	byCode := (strings.Contains(said, "404") || strings.Contains(said, "410")) && says().gone.MatchString(said)
	if !byCode && (!fetches || !says().goneBody.MatchString(said)) || !d.failed && len(d.output) > shortBodyBytes || says().redTest.MatchString(d.output) {
		return "", false
	}
	isURL := func(word shellscan.Word) bool {
		return strings.Contains(word.Text, "://") || strings.HasPrefix(word.Text, "localhost") || strings.HasPrefix(word.Text, "127.0.0.1")
	}
	for i, word := range d.written.Words[1:] {
		// A blank may stand for the server, but one in the path may itself be what was not found.
		route := strings.TrimPrefix(word.Text, shellscan.Unknown)
		if _, rest, ok := strings.Cut(route, "://"); ok {
			route = rest[max(0, strings.IndexByte(rest, '/')):]
		}
		if actual := d.ran.Words[i+1]; (isURL(actual) || fetches && strings.HasPrefix(route, "/") && route != word.Text) && route != "" && !strings.Contains(route, shellscan.Unknown) && !isBlank(shellscan.Word{Text: route}) {
			return actual.String(), d.urls <= 1 || strings.Contains(d.output, actual.String())
		}
	}
	return "", d.own && d.failed && d.written.String() == d.ran.String() // its own script asked
}

// namedFlag returns the flag or subcommand of the line that a complaint names.
func (d diagnosis) namedFlag(said string) string {
	_, complaint, _ := strings.Cut(said, d.written.Program()+": ")
	named := wordsIn(complaint)
	if complaint == "" {
		named = wordsIn(said)
	}
	operands := 0
	for _, word := range d.written.Words[1:] {
		flag, _, _ := strings.Cut(word.Text, "=")
		name := strings.TrimLeft(flag, "-")
		switch isFlag := name != flag; {
		case name == "" || isBlank(shellscan.Word{Text: flag}):
		case isFlag && slices.ContainsFunc(named, func(n string) bool {
			n, _, _ = strings.Cut(n, "=")
			return strings.TrimLeft(n, "-") == name && (n != name || quoted(said, n)) || len(n) == 1 && flag[1] != '-' && strings.Contains(name, n) && quoted(said, n)
		}):
			return flag
		case !isFlag:
			const deepestSubcommand = 3
			if operands++; operands <= deepestSubcommand && !strings.ContainsAny(name, "/. ") && (quoted(said, name) || strings.HasSuffix(said, ": "+name) || strings.HasSuffix(said, "command "+name)) && !d.addedIn(said) {
				return name
			}
		}
	}
	return ""
}

// addedIn reports whether a complaint names a word that the model supplied.
func (d diagnosis) addedIn(said string) bool {
	for i, word := range d.ran.Words {
		if (i >= len(d.written.Words) || isBlank(d.written.Words[i])) && slices.Contains(wordsIn(said), word.Text) {
			return true
		}
	}
	return false
}

func (d diagnosis) namedPath(said string) string {
	if shellscan.Among(d.written.Program(), "ls stat test [ find rm rmdir which type command") {
		return "" // for these, "it is not there" is an answer
	}
	named := wordsIn(strings.TrimPrefix(said, d.written.Program()+": "))
	candidates := slices.Clone(d.written.Words[1:])
	for _, redirect := range d.written.Redirects {
		candidates = append(candidates, redirect.Target)
	}
	if program := d.written.Words[0]; strings.Contains(said, program.Text+": No such file") {
		candidates = append(candidates, program)
	}
	for _, word := range candidates {
		written := path.Clean(word.String())
		if isBlank(word) || word.Glob || strings.HasPrefix(written, "-") || written == "." || slices.Contains(d.Files, written) {
			continue
		}
		// A path that the model made absolute may be wrong in the part that it added.
		asWritten := slices.ContainsFunc(d.ran.Words, func(w shellscan.Word) bool { return path.Clean(w.String()) == written }) || !slices.Contains(d.written.Words, word)
		if asWritten && slices.ContainsFunc(named, func(n string) bool {
			return path.Clean(n) == written || strings.HasSuffix(n, "/"+strings.TrimPrefix(written, "~/"))
		}) {
			return word.String()
		}
	}
	return ""
}

func wordsIn(said string) []string {
	words := strings.FieldsFunc(said, func(r rune) bool { return strings.ContainsRune(" \t'\"`‘’,()", r) })
	for i, word := range words {
		words[i] = strings.TrimRight(word, ":.;")
	}
	return words
}

func quoted(said, word string) bool {
	return slices.ContainsFunc([]string{"'%'", `"%"`, "`%'", "`%`", "‘%’"}, func(form string) bool {
		return strings.Contains(said, strings.Replace(form, "%", word, 1))
	}) || strings.HasSuffix(said, "-- "+word)
}
