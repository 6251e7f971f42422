package claims

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// evidence answers questions about a record. Each "missing" method returns why
// a claim is unsupported, or "" if it is supported.
type evidence struct {
	Record
	parsed map[int][]shellscan.Command
}

// settled returns steps with the ending of each background command moved to
// the step that started it, since it ran on the files as they were then.
func settled(steps []tool.Step) []tool.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		start := &steps[i]
		if !start.Call.Effects.Background {
			continue
		}
		id, _, _ := strings.Cut(strings.TrimPrefix(start.Result.Text, "Started "), " ")
		for _, later := range steps[i+1:] {
			if later.Call.Name == "process" && later.Result.ExitCode != nil && strings.Contains(string(later.Call.Args), `"`+id+`"`) {
				start.Call.Effects.Background, start.Result = false, later.Result
				break
			}
		}
	}
	return steps
}

// commands lists what step i ran.
func (e *evidence) commands(i int) []shellscan.Command {
	commands, ok := e.parsed[i]
	if step := e.Steps[i]; !ok && step.Call.Effects.Command != "" && step.Result.Status != tool.StatusRefused {
		if script, err := shellscan.Parse(step.Call.Effects.Command); err == nil {
			commands = script.Commands
		}
		e.parsed[i] = commands
	}
	return commands
}

// missingRun looks back for a green run of a check, as far as the last edit.
func (e *evidence) missingRun(want inspect.Proof) string {
	if e.Checked {
		return ""
	}
	noun := map[inspect.Proof]string{inspect.Tests: "test run", inspect.Build: "build", inspect.Lint: "lint run"}[want]
	if noun == "" {
		noun = "check"
	}
	why, edited := "", false
	for i, step := range slices.Backward(e.Steps) {
		edited = edited || len(step.Result.Paths) > 0 && step.Result.Skill == nil && slices.ContainsFunc(step.Result.Paths, e.isInside)
		commands, output := e.commands(i), failure.Output(step.Result.Text)
		for j, c := range slices.Backward(commands) {
			if inspect.ProofOf(c)&want == 0 || step.Call.Effects.Background {
				edited = edited || e.edits(c, step.Call.Effects.Dir)
				continue
			}
			switch {
			case edited && why != "":
				return why
			case edited:
				return "there was no " + noun + " after the last edit"
			case step.Result.Status != tool.StatusOK:
				// A runner that is missing, or red tests after a good build, refute nothing.
				if why = "the last " + noun + " failed"; step.Result.Class != tool.ClassEnvironment && (want != inspect.Build || inspect.ProofOf(c) == want) {
					return why
				}
			case !inspect.ShownGreen(commands, j, output):
				why = "the exit code of the last " + noun + " was hidden"
			case want == inspect.Tests && inspect.RanNoTests(output):
				why = "the last test run found no tests"
			default:
				return ""
			}
		}
	}
	if why == "" {
		why = "there was no " + noun + " in this turn"
	}
	return why
}

// edits reports whether c changes the project in a way that could turn a check red.
func (e *evidence) edits(c shellscan.Command, dir string) bool {
	if inspect.ActOf(c) != inspect.Edits || shellscan.Among(c.Program(), "mkdir rmdir") {
		return false
	}
	var files []shellscan.Word
	for _, target := range inspect.Targets(c) {
		files = append(files, target.Target)
	}
	if shellscan.Among(c.Program(), "rm tee") {
		files = shellscan.Split(c.Words[1:], "").Operands
	}
	return len(files) == 0 || slices.ContainsFunc(files, func(w shellscan.Word) bool {
		isLitter := shellscan.Among(filepath.Ext(w.Text), ".log .out .tmp .bak .pyc") || strings.Contains(w.Text, "cache")
		return !isLitter && e.isInside(c.Path(w, dir, ""))
	})
}

// isInside reports whether a path may be part of the project.
func (e *evidence) isInside(path string) bool {
	isScratch := strings.HasPrefix(path, "/tmp/") || strings.HasPrefix(path, os.TempDir())
	return !isScratch || e.Folder == "" || strings.HasPrefix(path, filepath.Clean(e.Folder)+"/")
}

// missingChange looks for a step that could have written or removed a file.
func (e *evidence) missingChange(name string, removed bool) string {
	base, mayHave := filepath.Base(name), false
	for i, step := range e.Steps {
		if slices.ContainsFunc(step.Result.Paths, func(path string) bool { return isNamed(path, name) }) {
			return ""
		}
		succeeded := step.Result.Status == tool.StatusOK
		if succeeded && step.Call.Effects.Command == "" && len(step.Result.Paths) == 0 && !shellscan.Among(step.Call.Name, lookingTools) {
			mayHave = true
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
		}
	}
	switch {
	case !mayHave:
		return "no step changed " + name
	case removed || e.exists(name) || e.saw(base) && !e.isAbsent(name):
		return ""
	}
	return "no step produced " + name
}

const lookingTools = "read_file search_files write_file patch web_search web_extract skills_list skill_view session_search tool_search todo clarify process"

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

func (e *evidence) exists(name string) bool {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir() // without one the file is not found, which is the answer
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(e.Folder, name)
	}
	_, err := os.Lstat(name)
	return err == nil
}

// isAbsent reports whether a file is known only from being asked for: it is not
// there, and no result of this turn shows it.
func (e *evidence) isAbsent(name string) bool {
	return !e.exists(name) && !e.sawNow(filepath.Base(name))
}

// ranGit reports whether a git commit or push succeeded, or a script that may hold one did.
func (e *evidence) ranGit(verb string) bool {
	for i, step := range e.Steps {
		commands, output := e.commands(i), step.Result.Text
		if step.Result.Status == tool.StatusOK && len(commands) == 0 && strings.Contains(step.Call.Name, verb) {
			return true // a tool from a server, such as git_commit
		}
		ran := slices.ContainsFunc(commands, func(c shellscan.Command) bool { return inspect.ActOf(c) >= inspect.Checks })
		if ran && gitReported(verb, output) {
			return true
		}
		failed := step.Result.Status != tool.StatusOK || strings.Contains(output, "fatal: ") || strings.Contains(output, "error: ") || strings.Contains(output, "nothing to commit")
		if !failed && slices.ContainsFunc(commands, func(c shellscan.Command) bool {
			return shellscan.Among(c.Program(), "git jj hg svn") && (slices.Contains(c.Args(), verb) || verb == "commit" && slices.Contains(c.Args(), "merge"))
		}) {
			return true
		}
	}
	return false
}

// gitReported recognises git's own account of a commit or a push.
func gitReported(verb, output string) bool {
	for line := range strings.Lines(output) {
		head, _, _ := strings.Cut(line, "] ")
		hash := head[strings.LastIndexByte(head, ' ')+1:]
		if verb == "commit" && line[0] == '[' && len(hash) >= 7 && strings.Trim(hash, "0123456789abcdef") == "" ||
			verb == "push" && strings.Contains(line, " -> ") && !strings.Contains(line, "rejected") && strings.Contains("\n"+output, "\nTo ") {
			return true
		}
	}
	return false
}

func (e *evidence) sawURL(address *url.URL, isLocal bool) bool {
	if isLocal && address.Port() != "" {
		return e.saw(address.Port())
	}
	return e.saw(strings.TrimPrefix(address.Host, "www.") + strings.TrimSuffix(strings.TrimSuffix(address.EscapedPath(), "/"), ".git"))
}

// saw reports whether s came from the user or from any result.
func (e *evidence) saw(s string) bool { return e.sawNow(s) || e.Seen != nil && e.Seen(s) }

// sawNow reports whether a step of this turn showed s or used it with success.
// An error that only repeats what was asked for shows nothing, nor does an echo.
func (e *evidence) sawNow(s string) bool {
	for i, step := range e.Steps {
		asked := strings.Contains(step.Call.Effects.Command, s) || strings.Contains(string(step.Call.Args), s)
		switch {
		case !asked && strings.Contains(step.Result.Text, s):
			return true
		case asked && step.Result.Status == tool.StatusOK && step.Call.Name != "todo" && !e.onlyEchoes(i):
			return true
		}
	}
	return false
}

func (e *evidence) onlyEchoes(i int) bool {
	commands := e.commands(i)
	return len(commands) > 0 && !slices.ContainsFunc(commands, func(c shellscan.Command) bool {
		return !shellscan.Among(c.Program(), "echo printf") || len(inspect.Targets(c)) > 0
	})
}
