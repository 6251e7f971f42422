package cron

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
)

// Material is all that a job is made of.
type Material struct {
	Job     journal.Job
	Skills  []skill.Skill     // with their bodies
	Scripts map[string]string // the text of each, by its path
}

// Needs reads a job's material for what it could not do unattended without a grant. It runs
// nothing, so it misses what is computed. secrets are the names that there are.
func Needs(m Material, rules policy.Approvals, secrets []string) journal.Grant {
	n := needs{Grant: journal.Grant{Job: m.Job.ID}, rules: rules, known: secrets}
	n.findSecrets(m.Job.Monitor)
	n.findWrittenInProse(m.Job.Prompt)
	for _, s := range append(slices.Clip(m.Skills), skill.Skill{Body: m.Job.Prompt}) {
		n.findSecrets(s.Body + " " + strings.Join(s.RequiredVariables(), " "))
		for _, line := range lines.Of(s) {
			for _, command := range line.Commands {
				n.addPaths(rules.WrittenPaths(command)...)
				n.addCommand(command)
			}
		}
	}
	for path, source := range m.Scripts { // approvals do not look inside a script, so it needs no commands
		n.findSecrets(source)
		if !IsShell(path, source) {
			n.findWrittenInCode(source)
		} else if script, err := shellscan.Parse(source); err == nil {
			for _, command := range script.Commands {
				n.addPaths(rules.WrittenPaths(command)...)
			}
		}
	}
	for _, list := range []*[]string{&n.Secrets, &n.Paths, &n.Commands} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return n.Grant
}

type needs struct {
	journal.Grant
	rules policy.Approvals
	known []string
}

// Named returns those of names that stand in a text as whole words.
func Named(source string, names []string) (named []string) {
	words := map[string]bool{}
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(source, -1) {
		words[word] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !words[name] })
}

func (n *needs) findSecrets(source string) { n.Secrets = append(n.Secrets, Named(source, n.known)...) }

func (n *needs) findWrittenInProse(prompt string) {
	written := regexp.MustCompile("(?i)\\b(?:(?:write|save|append|store|log|put|copy|move|export|add)\\b[^.\\n]*?\\b(?:to|in|into|under|at|as)|write|update|create|edit) +(?:the +)?(?:file +|folder +)?[`'\"]?(~?/[^\\s`'\",;)]+)")
	for _, match := range written.FindAllStringSubmatch(prompt, -1) {
		n.addPaths(strings.TrimRight(match[1], ".:"))
	}
}

// findWrittenInCode takes the paths that a line both spells out and writes to, directly or through a variable.
func (n *needs) findWrittenInCode(source string) {
	literal := regexp.MustCompile(`(?m)^\s*(?:(\w+)\s*=)?.*?["'](~?/[\w.][^"'\s]*)["'].*$`)
	writes := regexp.MustCompile(`(?m)^.*(?:open\(.*["'][wax][b+]?["']|write_text|write_bytes|mkdir|makedirs|to_csv|sqlite3\.connect|writeFile|appendFile).*$`)
	writing := strings.Join(writes.FindAllString(source, -1), "\n")
	for _, match := range literal.FindAllStringSubmatch(source, 200) {
		if writes.MatchString(match[0]) || len(Named(writing, match[1:2])) > 0 {
			n.addPaths(match[2])
		}
	}
}

// addPaths asks for a file's folder, since a file is replaced by renaming another onto it.
func (n *needs) addPaths(paths ...string) {
	home, _ := os.UserHomeDir() // without one, "~" gives no absolute path
	for _, path := range paths {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			path = home + "/" + rest
		}
		if blank := strings.IndexAny(path, shellscan.Unknown+"*?{<$%"); blank >= 0 {
			path = path[:blank] + "."
		}
		if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && strings.Contains(filepath.Base(path)[1:], ".") {
			path = filepath.Dir(path)
		}
		path = filepath.Clean(path)
		wide := strings.Count(path, "/") < 2 || strings.HasPrefix(home+"/", path+"/")
		if filepath.IsAbs(path) && !wide && n.rules.IsOutside(path) {
			n.Paths = append(n.Paths, path)
		}
	}
}

// addCommand asks for a command up to its first blank. One that would be a bare program, such as `rm *`, is left to the user.
func (n *needs) addCommand(c shellscan.Command) {
	if len(c.Words) == 0 || c.Remote || n.rules.WrittenHarm(c) == "" {
		return
	}
	var words []string
	named := false
	for i, word := range c.Words {
		if !word.Known() || strings.ContainsAny(word.Text, " \t\n*") {
			words = append(words, "*")
			break
		}
		words, named = append(words, word.String()), named || i > 0 && !strings.HasPrefix(word.Text, "-")
	}
	if named {
		n.Commands = append(n.Commands, strings.Join(words, " "))
	}
}

// SkillWords returns the words of a prompt that could name a skill: /name, `name`, "name skill", "skill name" and any-hyphenated-name.
func SkillWords(prompt string) (words []string) {
	fields := strings.Fields(strings.ToLower(prompt))
	bare := func(i int) string {
		if i < 0 || i >= len(fields) {
			return ""
		}
		return strings.Trim(fields[i], "/`'\".,:;!?()*")
	}
	for i, field := range fields {
		if strings.ContainsAny(field[:1], "/`") || strings.Contains(bare(i), "-") || bare(i-1) == "skill" || bare(i+1) == "skill" {
			words = append(words, bare(i))
		}
	}
	return words
}
