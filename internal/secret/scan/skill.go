package scan

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
)

// CheckSkillText refuses a skill's file if it holds a key or a mask, or reads a
// shell start-up file or .env. The error never holds the key.
func CheckSkillText(r *redact.Redactor, content string) error {
	const remedy = "declare %s under required_environment_variables in the front matter and use $%s"
	content = text.Decode([]byte(content))
	if found := keys("", content, r.Find(content)); len(found) > 0 {
		f := found[0]
		return fmt.Errorf("line %d holds a secret, which a skill must not; "+remedy, f.Line, f.Name, f.Name)
	}
	for i, line := range strings.Split(content, "\n") {
		if name, ok := redact.MaskedName(line); ok {
			return fmt.Errorf("line %d holds a mask, which only stands for a secret; "+remedy, i+1, name, name)
		}
	}
	if found := envReads("", content); len(found) > 0 {
		f := found[0]
		return fmt.Errorf("line %d reads %s, which would expose every secret in it; "+remedy, f.Line, f.Name, "each variable it needs", "NAME")
	}
	return nil
}

type readPatterns struct{ read, loader, warning *regexp.Regexp }

var patterns = sync.OnceValue(func() readPatterns {
	const (
		// The end keeps out .env.example and .env/bin/activate.
		file = `(\.(?:zshrc|zshenv|zprofile|bashrc|bash_profile|profile|env(?:\.(?:local|dev|development|prod|production))?))(?:[^\w./-]|\.?$|\.\s)`
		path = `["']?(?:(?:\$\([^)]*\)|[^\s<>|;&])*/)?`

		sourced    = `(?:\bsource|(?:^|[;&|({"'\x60]|\b(?:then|do|else))\s*\.)\s+` + path
		printed    = `\b(?:cat|head|tail|e?grep|rg|awk|sed|cut|xargs|Get-Content)\s+(?:(?:"[^"]*"|'[^']*'|[^\s<>|;&"']+)\s+){0,5}` + path
		redirected = `(?:^|[\s(])<\s*` + path
		opened     = `\b(?:open|Open|[rR]eadFile(?:Sync)?|read_text|File\.read|file_get_contents)\([^;]*["'/]`
	)
	return readPatterns{
		read: regexp.MustCompile(`(?:` + sourced + `|` + printed + `|` + redirected + `|` + opened + `)` + file +
			`|["'/]` + file + `["')\s]*\.(?:read_text|read_bytes|open)\(`),
		loader:  regexp.MustCompile(`\b(?:load_dotenv|dotenv_values|dotenv\.config|godotenv\.Load|Dotenv\.load)\(|["']dotenv["']\)\.config\(|["']dotenv/config["']`),
		warning: regexp.MustCompile(`(?i)\b(?:never|(?:do|does|must|should) ?n[o'’]t|avoid|instead of|rather than|no need to|without|unsafe|forbidden|refused)\b`),
	}
})

// envReads finds the lines that read a file of secrets. The content may be a
// script or Markdown; comments and prose that warns against it do not count.
func envReads(path, content string) []Finding {
	var found []Finding
	fenced := false
	for i, line := range strings.Split(content, "\n") {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		}
		if name := fileRead(line, fenced); name != "" {
			found = append(found, Finding{Path: path, Line: i + 1, Name: name, Kind: KindSourcesEnv})
		}
	}
	return found
}

func fileRead(line string, fenced bool) string {
	has := func(part string) bool { return strings.Contains(line, part) }
	if !has("env") && !has("shrc") && !has("profile") || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
		return ""
	}
	line, _, _ = strings.Cut(line, " # ")
	p := patterns()
	if !fenced && p.warning.MatchString(line) && !has("forget") && !has("||") && !has("&&") {
		return ""
	}
	if match := p.read.FindStringSubmatch(line); match != nil && !has(`, "w")`) && !has(`, 'w')`) {
		return match[1] + match[2]
	}
	if p.loader.MatchString(line) {
		return ".env"
	}
	return ""
}
