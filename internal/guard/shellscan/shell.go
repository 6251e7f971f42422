package shellscan

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell is what is known of a shell's state at one point in the line.
type shell struct {
	dir      Word
	vars     map[string]string // values may hold Unknown
	args     []Word            // $0 onwards; nil if unknown
	strayed  bool              // the environment can no longer be trusted
	errexit  bool
	nounset  bool
	pipefail bool
}

// fork returns a copy of the current state, to go back to or to merge.
func (s *scanner) fork() shell {
	s.spend(stepCost * len(s.vars))
	saved := s.shell
	saved.vars = maps.Clone(s.vars)
	return saved
}

func (sh *shell) set(name, value string) {
	if sh.vars == nil {
		sh.vars = map[string]string{}
	}
	sh.vars[name] = value
}

// merge keeps only what is also true of other, the state after another branch.
func (sh *shell) merge(other shell) {
	for name, value := range sh.vars {
		if theirs, ok := other.vars[name]; !ok || theirs != value {
			sh.vars[name] = Unknown
		}
	}
	for name := range other.vars {
		if _, ok := sh.vars[name]; !ok {
			sh.set(name, Unknown)
		}
	}
	if sh.dir != other.dir {
		sh.dir = unknownWord()
	}
	if other.args == nil {
		sh.args = nil
	}
	sh.strayed = sh.strayed || other.strayed
	sh.errexit = sh.errexit && other.errexit
	sh.nounset = sh.nounset && other.nounset
	sh.pipefail = sh.pipefail && other.pipefail
}

// forget follows something that may have set any variable.
func (s *scanner) forget() {
	s.spend(len(s.vars))
	for name := range s.vars {
		s.vars[name] = Unknown
	}
	s.strayed = true
}

// bashVariables are set by the shell itself, whatever the environment holds.
const bashVariables = `_ COLUMNS COMP_WORDBREAKS COPROC DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME
	GROUPS HISTCMD HOSTNAME HOSTTYPE IFS LINENO LINES MACHTYPE MAPFILE OLDPWD OPTARG OPTERR OPTIND OSTYPE
	PATH PIPESTATUS PPID PS1 PS2 PS4 PWD RANDOM REPLY SECONDS SHELL SHELLOPTS SHLVL SRANDOM TERM UID`

// lookup returns a variable's value, and false only if it is certainly unset.
func (s *scanner) lookup(name string) (string, bool) {
	if value, ok := s.vars[name]; ok {
		return value, true
	}
	switch {
	case len(name) == 1 && name[0] >= '0' && name[0] <= '9' && int(name[0]-'0') < len(s.args):
		return s.positional(int(name[0] - '0')), true
	case name == "HOME":
		return Home, true
	case s.lookupEnv == nil || s.strayed || !syntax.ValidName(name),
		strings.HasPrefix(name, "BASH"), Among(name, bashVariables):
		return Unknown, true
	}
	return s.lookupEnv(name)
}

func (sh *shell) positional(n int) string {
	for _, w := range sh.args[:n+1] {
		if w.Glob || w.Splits {
			return Unknown
		}
	}
	return sh.args[n].Text
}

// builtin applies what a command does to the shell that runs it.
func (s *scanner) builtin(name string, args []Word) {
	switch name {
	case "cd", "pushd":
		given := Split(args, "")
		switch to := given.Operand(0); {
		case name == "cd" && len(args) == 0:
			s.dir = Word{Text: Home}
		case to == "" || to == "-" || to[0] == '+' || len(given.Options) > 0:
			s.dir = unknownWord()
		default:
			s.dir = enter(s.dir, given.Operands[0])
		}
	case "popd":
		s.dir = unknownWord()
	case "source", ".":
		s.forget()
	case "shift":
		s.args = nil
	case "set":
		if len(s.setOptions(args)) > 0 {
			s.args = nil
		}
	case "printf":
		if name, ok := SplitLeading(args, "-v").Value("-v"); ok {
			s.set(name.Text, Unknown)
		}
	case "read", "unset", "getopts", "mapfile", "readarray", "export", "declare", "local", "readonly", "typeset":
		for _, w := range args {
			name, _, _ := strings.Cut(w.Text, "=")
			if s.set(name, Unknown); name == Unknown {
				s.forget()
			}
		}
	}
}

// setOptions applies the options of set, or of a new shell, and returns the
// words after them.
func (sh *shell) setOptions(words []Word) []Word {
	for len(words) > 0 {
		text := words[0].Text
		if len(text) < 2 || text[0] != '-' && text[0] != '+' {
			break
		}
		words = words[1:]
		if text == "--" {
			break
		}
		long := ""
		if text[1] != '-' && strings.ContainsAny(text, "oO") || Among(text, "--rcfile --init-file") {
			if len(words) > 0 {
				long, words = words[0].Text, words[1:]
			}
		}
		on := text[0] == '-'
		if text[1] == '-' {
			continue
		}
		if strings.Contains(text, "e") || long == "errexit" {
			sh.errexit = on
		}
		if strings.Contains(text, "u") || long == "nounset" {
			sh.nounset = on
		}
		if long == "pipefail" {
			sh.pipefail = on
		}
	}
	return words
}
