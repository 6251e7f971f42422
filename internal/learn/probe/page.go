package probe

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
)

type patterns struct {
	asideHeading, hedge, order, stepStart, setUp, optional, programName, blankName, variable *regexp.Regexp
}

var re = sync.OnceValue(func() patterns {
	const platforms = `mac ?os|os x|windows|wsl|powershell|ubuntu|debian|fedora|rhel`
	return patterns{
		asideHeading: regexp.MustCompile(`(?i)example|sample|template|pattern|option(al)?\b|alternativ|fallback|troubleshoot|debugging|\btips\b|advanced|install|\bif\b|method \w\b|` + platforms),
		hedge:        regexp.MustCompile(`(?i)\be\.g\b|example|such as|\blike\b|option(al|ally|s)?\b|alternativ|fallback|\b(if|unless|or|otherwise|either|might|may|can|could|inside|remote|depending|equivalent)\b|on the (\w+ )?(server|host|device|target|node)|` + platforms),
		order:        regexp.MustCompile(`(?i)\b(run|execute)( (it|this|these|the following|the command|first|then))*[:*_ ]*$`),
		stepStart:    regexp.MustCompile(`(?i)^(\d+[.)]|[-*+])[\s*_]*$|(\b(use|with|call|then)|:)[*_ ]*$`),
		setUp:        regexp.MustCompile(`(?i)\b(install(s|ed|ing|ation)?|download|creat(e|es|ed|ing)|generat\w+|writ(e|es|ten)|sav(e|es|ed)|clone[sd]?|alias)\b`),
		optional:     regexp.MustCompile(`(?i)optional|\b(if|unless|or|when|default|defaults|fallback)\b`),
		programName:  regexp.MustCompile(`^[a-z][a-z0-9]*([-_+.][a-z0-9]+)*\+*$`),
		blankName: regexp.MustCompile(`(?i)(^|[-_/.])(my(app|project|tool|script)?|your\w*|some(thing)?|foo|bar|baz|xxx+|example\w*|sample|placeholder|company|acme)($|[-_/.])|` +
			`(^|/)(user(name)?|me|you|project|file(name)?|name|command|cmd|program|tool|script|host(name)?|domain)($|[/.])`),
		variable: regexp.MustCompile(`\$\{?([A-Z][A-Z0-9_]*)\b(:?[-+=])?`),
	}
})

// page is a skill's text, read for the words round its commands.
type page struct {
	body  string
	first int
	rows  []row
}

type row struct {
	text   string
	leadIn string // within a block, the prose before it and the comment above
	aside  bool   // under a heading for what is not always done
	code   bool
}

func newPage(s skill.Skill) page {
	p := page{body: s.Body, first: s.BodyLine}
	var fence, prose, comment string
	asideLevel := 0
	for text := range strings.SplitSeq(s.Body, "\n") {
		text = strings.TrimSpace(text)
		level := len(text) - len(strings.TrimLeft(text, "#"))
		switch {
		case fence != "" && strings.HasPrefix(text, fence):
			fence = ""
		case fence != "":
			if level > 0 {
				comment = text
			}
		case strings.HasPrefix(text, "```") && !strings.Contains(text[3:], "```"), strings.HasPrefix(text, "~~~"):
			fence, comment = text[:len(text)-len(strings.TrimLeft(text, text[:1]))], ""
		case level > 0 && strings.HasPrefix(text[level:], " "):
			if prose = text; level <= asideLevel {
				asideLevel = 0
			}
			if asideLevel == 0 && level > 1 && re().asideHeading.MatchString(text) {
				asideLevel = level
			}
		case text != "":
			prose = text
		}
		p.rows = append(p.rows, row{text: text, leadIn: strings.TrimSpace(prose + " " + comment), aside: asideLevel > 0, code: fence != ""})
	}
	return p
}

// instructs reports whether a line is a command that whoever follows the skill is to run.
func (p page) instructs(line lines.Line) bool {
	at := line.Number - p.first
	if len(line.Commands) == 0 || at < 0 || at >= len(p.rows) || p.rows[at].aside {
		return false
	}
	here := p.rows[at]
	if line.Form == lines.Block {
		_, remark, _ := strings.Cut(here.text, " #")
		return !re().hedge.MatchString(withoutCode(here.leadIn)+" "+remark) && (line.Shell || hasFlag(line) || re().order.MatchString(here.leadIn))
	}
	start := strings.Index(here.text, line.Text+"`")
	if start < 0 || strings.HasPrefix(here.text, "|") {
		return false
	}
	before, after := strings.TrimRight(here.text[:start], "`$ "), strings.TrimLeft(here.text[start+len(line.Text):], "`,( ")
	sentence := withoutCode(before)
	if end := strings.LastIndex(strings.ReplaceAll(sentence, "e.g. ", "e.g.,"), ". "); end >= 0 {
		sentence = sentence[end+1:]
	}
	if re().hedge.MatchString(sentence) || strings.HasPrefix(after, "or ") || strings.HasPrefix(after, "if ") || strings.HasPrefix(after, "/ ") {
		return false
	}
	if len(line.Commands[0].Words) == 1 && !strings.Contains(line.Text, "/") { // more often a step, a skill or a tool of the agent
		next, _, _ := strings.Cut(after, " ")
		return re().order.MatchString(before) && (next == "" || shellscan.Among(next, ". to and first")) && strings.Count(p.body, line.Text) == 1
	}
	return re().order.MatchString(before) || hasFlag(line) && re().stepStart.MatchString(before)
}

func hasFlag(line lines.Line) bool {
	return slices.ContainsFunc(line.Commands[0].Words[min(1, len(line.Commands[0].Words)):], func(w shellscan.Word) bool {
		name := strings.TrimLeft(w.Text, "-")
		return name != w.Text && name != "" && name[0] >= 'A' && (len(name) <= 4 || w.Text[1] == '-')
	})
}

func withoutCode(prose string) string {
	var kept strings.Builder
	for i, part := range strings.Split(prose, "`") {
		if i%2 == 0 {
			kept.WriteString(part)
		}
	}
	return kept.String()
}

// saysOf reports whether a sentence of prose holds both a name and words that fit a pattern.
func (p page) saysOf(name string, words *regexp.Regexp) bool {
	return slices.ContainsFunc(p.rows, func(r row) bool {
		if r.code && !strings.HasPrefix(r.text, "#") || !strings.Contains(r.text, name) {
			return false
		}
		return slices.ContainsFunc(strings.Split(r.text, ". "), func(sentence string) bool {
			return strings.Contains(sentence, name) && words.MatchString(withoutCode(sentence))
		})
	})
}

func (p page) callsOptional(variable string) bool { return p.saysOf(variable, re().optional) }
