// Package shellscan lists the simple commands that a bash line would run,
// without running anything.
//
// It removes quoting, follows variables and folders set earlier in the line,
// and looks inside substitutions, functions, loops and wrappers such as sudo,
// xargs, sh -c and ssh. What it cannot work out is marked, never guessed. It
// does not open files, so it knows nothing of what a script on disk does.
package shellscan

import (
	"path"
	"strings"
)

// Script is a scanned line.
type Script struct {
	// Commands are in the order that they start. A substitution comes before
	// the command that holds it, and a wrapper before what it runs.
	Commands []Command
}

// Command is one simple command. It has no Words if it only assigns or redirects.
type Command struct {
	Words     []Word
	Redirects []Redirect
	Assigns   []string // the variables that it sets, for itself or for the shell
	Needs     []string // unset variables that stop the shell here; see ParseWithEnv
	Dir       Word     // where it runs: absolute, or relative to where the line starts
	Stdin     *Word    // the text that it is fed, if the line gives any
	Feeders   []string // the programs whose output reaches it, by pipe or substitution

	Hidden      Hiding
	Conditional bool // it might not run even if all before it succeeds
	Chained     bool // it follows &&, so it runs only if what is before it succeeds
	Loop        bool // it may run many times
	Background  bool
	Remote      bool // it runs on another machine or in a container
	Function    bool // it calls a function that the line defines
	Forks       bool // that function is calling itself in a new process
	Wraps       bool // what it runs is listed after it
}

// Redirect is a redirection to or from a file.
type Redirect struct {
	Mode   Mode
	Target Word
	Stderr bool // it takes standard error
}

// Mode is how a redirection opens its file.
type Mode int

// The modes of redirection.
const (
	Read Mode = iota
	Overwrite
	Append
)

// Hiding is what keeps a command's failure out of the line's exit status. Its
// text completes "Its failure is hidden because ...".
type Hiding string

// The ways that a failure is hidden. `set -e` and `set -o pipefail` are honoured.
const (
	NotHidden      Hiding = ""
	ByPipe         Hiding = "it is not last in a pipe"
	ByOr           Hiding = "it is followed by ||"
	BySequence     Hiding = "another command follows it"
	ByBackground   Hiding = "it runs in the background"
	ByCondition    Hiding = "it is used as a condition"
	BySubstitution Hiding = "only its output is used"
	ByWrapper      Hiding = "the program that runs it has its own exit status"
)

// Program is the base name of the program, or "" if there is none or it is computed.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	first := c.Words[0]
	base := first.Text[strings.LastIndexByte(first.Text, '/')+1:]
	if first.Splits || strings.Contains(base, Unknown) || first.Glob && strings.ContainsAny(base, globChars) {
		return ""
	}
	return base
}

// Computed reports whether the program is only known once the line runs.
func (c Command) Computed() bool {
	return len(c.Words) > 0 && c.Words[0].Text != "" && c.Program() == "" && !c.Words[0].Known()
}

// Args are the words after the program.
func (c Command) Args() []string {
	if len(c.Words) == 0 {
		return nil
	}
	return texts(c.Words[1:])
}

// String is the words, unquoted, with one space between them.
func (c Command) String() string { return strings.Join(texts(c.Words), " ") }

// Path makes w absolute, given the folder that the line starts in and the
// user's home. It returns "" if that needs something unknown. Globs and the
// unknown parts after the start of w stay in the result. So does "..", which
// after a symbolic link is not the folder that cleaning would give.
func (c Command) Path(w Word, start, home string) string {
	p := w.Text
	if c.Remote || p == "" || strings.HasPrefix(p, Unknown) {
		return ""
	}
	if !w.rooted() {
		dir := c.Dir.Text
		switch {
		case !c.Dir.Known(), !c.Dir.rooted() && start == "", home == "" && strings.Contains(dir, Home):
			return ""
		case !c.Dir.rooted():
			dir = start + "/" + dir
		}
		// Unlike a program, cd does take ".." to mean the name before.
		p = strings.TrimSuffix(path.Clean(strings.ReplaceAll(dir, Home, home)), "/") + "/" + p
	}
	if home == "" && strings.Contains(p, Home) {
		return ""
	}
	return strings.ReplaceAll(p, Home, home)
}

// enter returns the folder that `cd to` leads to from dir.
func enter(dir, to Word) Word {
	switch {
	case !to.Known():
		return Word{Text: Unknown, Source: to.Source}
	case !to.rooted() && !dir.Known():
		return dir
	case to.rooted():
		return Word{Text: to.Text}
	case strings.HasPrefix(dir.Text, Home):
		return Word{Text: Home + "/" + path.Join(".", dir.Text[len(Home):], to.Text)}
	}
	return Word{Text: path.Join(dir.Text, to.Text)}
}
