package claims

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// missingChange looks for a step that could have written or removed a file.
func (e *evidence) missingChange(name string, removed bool) string {
	base, mayHave, keepsTimes := filepath.Base(name), false, false
	for i, step := range e.Steps {
		if slices.ContainsFunc(step.Result.Paths, func(path string) bool { return isNamed(path, name) }) {
			return ""
		}
		succeeded := step.Result.Status == tool.StatusOK
		if succeeded && step.Call.Effects.Command == "" && len(step.Result.Paths) == 0 && !shellscan.Among(step.Call.Name, lookingTools) {
			mayHave, keepsTimes = true, true
			if strings.Contains(string(step.Call.Args), base) && shellscan.Among(step.Call.Name, "memory skill_manage") {
				return ""
			}
		}
		for _, c := range e.commands(i) {
			act := inspect.ActOf(c)
			if act < inspect.Checks {
				continue
			}
			names := strings.Contains(c.String(), base) ||
				slices.ContainsFunc(inspect.Targets(c), func(r shellscan.Redirect) bool { return filepath.Base(r.Target.Text) == base })
			// The folder may not be the one that the answer means, or on this machine.
			if names && succeeded && act == inspect.Edits {
				return ""
			}
			isVague := slices.ContainsFunc(c.Words, func(w shellscan.Word) bool { return !w.Known() }) || shellscan.Among(c.Program(), "git cp mv rm patch unzip rsync")
			mayHave = mayHave || names || act != inspect.Edits || isVague
			keepsTimes = keepsTimes || names || shellscan.Among(c.Program(), "cp mv tar unzip rsync chmod ssh scp docker cd")
		}
	}
	switch {
	case !mayHave, !keepsTimes && e.isUntouched(name):
		return "no step changed " + name
	case removed || e.exists(name) || e.saw(base) && !e.isAbsent(name):
		return ""
	}
	return "no step produced " + name
}

const lookingTools = "read_file search_files write_file patch web_search web_extract skills_list skill_view session_search tool_search todo clarify process"

// missingListed is missingChange for an entry of a list, which may describe a diff that someone else made.
func (e *evidence) missingListed(name string, removed bool) string {
	if e.Seen != nil && (e.Seen("b/"+name) || e.Seen("a/"+name)) {
		return ""
	}
	for i, step := range e.Steps {
		showsChanges := strings.HasPrefix(step.Call.Name, "web_") ||
			slices.ContainsFunc(e.commands(i), func(c shellscan.Command) bool { return shellscan.Among(c.Program(), "git gh glab jj hg svn diff find") })
		if showsChanges && strings.Contains(step.Result.Text, filepath.Base(name)) {
			return ""
		}
	}
	return e.missingChange(name, removed)
}

// missingFile looks for any sign that a file exists.
func (e *evidence) missingFile(name string) string {
	if e.exists(name) || e.saw(filepath.Base(name)) {
		return ""
	}
	return "no step produced or saw " + name
}

func isNamed(path, name string) bool {
	name = strings.TrimLeft(filepath.Clean(name), "~./")
	return strings.HasSuffix(strings.ReplaceAll(path, "/.", "/"), "/"+strings.ReplaceAll(name, "/.", "/"))
}

func (e *evidence) exists(name string) bool { return e.stat(name) != nil }

// isUntouched reports whether a file is older than the conversation.
func (e *evidence) isUntouched(name string) bool {
	const clockSlack = 2 * time.Second
	info := e.stat(name)
	return info != nil && info.Mode().IsRegular() && info.ModTime().Before(e.Since.Add(-clockSlack))
}

// stat returns nil if there is no such file.
func (e *evidence) stat(name string) os.FileInfo {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // without one the file is not found, which is the answer
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(e.Folder, name)
	}
	info, _ := os.Lstat(name) // whatever the cause, nothing shows that it is there
	return info
}

// isAbsent reports whether a file is known only from being asked for: it is not
// there, and no result shows it.
func (e *evidence) isAbsent(name string) bool {
	return !e.exists(name) && !e.sawNow(filepath.Base(name))
}
