package claims

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// missingRun looks back for a green run of a check, as far as the last edit.
func (e *evidence) missingRun(want inspect.Proof) string {
	noun := map[inspect.Proof]string{inspect.Tests: "test run", inspect.Build: "build", inspect.Lint: "lint run"}[want]
	if noun == "" {
		noun = "check"
	}
	why, changed := "", []string(nil)
	for i, step := range slices.Backward(e.Steps) {
		changed = append(changed, e.written(step)...)
		commands, output := e.commands(i), failure.Output(step.Result.Text)
		for j, c := range slices.Backward(commands) {
			if inspect.ProofOf(c)&want == 0 || step.Call.Effects.Background {
				changed = append(changed, e.edited(step, c)...)
				continue
			}
			switch edited := slices.ContainsFunc(changed, func(path string) bool { return e.mayAffect(path, c) }); {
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
		why = "there was no " + noun + " to show it"
	}
	return why
}

// written lists the project's files that a file tool changed in a step.
func (e *evidence) written(step tool.Step) []string {
	if step.Result.Skill != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(step.Result.Paths), func(path string) bool { return !e.isInside(path) })
}

// edited lists the project's files that c changes. "" stands for any that its words do not tell.
func (e *evidence) edited(step tool.Step, c shellscan.Command) (paths []string) {
	if step.Call.Name == checkStep || inspect.ActOf(c) != inspect.Edits || shellscan.Among(c.Program(), "mkdir rmdir") {
		return nil
	}
	var files []shellscan.Word
	for _, target := range inspect.Targets(c) {
		files = append(files, target.Target)
	}
	switch c.Program() {
	case "rm", "tee", "touch", "mv":
		files = shellscan.Split(c.Words[1:], "").Operands
	case "sed":
		args := shellscan.Split(c.Words[1:], "-e -f")
		if files = args.Operands; len(files) > 0 && !slices.Contains(c.Args(), "-e") && !slices.Contains(c.Args(), "-f") {
			files = files[1:]
		}
	}
	if len(files) == 0 {
		return []string{""}
	}
	for _, w := range files {
		isLitter := shellscan.Among(filepath.Ext(w.Text), ".log .out .tmp .bak .pyc") || strings.Contains(w.Text, "cache") && !isSource(w.Text)
		if path := c.Path(w, step.Call.Effects.Dir, ""); !isLitter && e.isInside(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func isSource(name string) bool {
	return shellscan.Among(strings.TrimPrefix(filepath.Ext(name), "."), extensions)
}

// mayAffect reports whether a change to path could turn check red. Prose cannot,
// unless it is a test's data or the check names it.
func (e *evidence) mayAffect(path string, check shellscan.Command) bool {
	base := filepath.Base(path)
	isProse := shellscan.Among(filepath.Ext(base), ".md .rst .adoc") ||
		shellscan.Among(strings.TrimSuffix(base, ".txt"), "README LICENSE CHANGELOG NOTICE AUTHORS .gitignore")
	folders := strings.Split(filepath.Dir(strings.TrimPrefix(path, e.Folder)), "/")
	return !isProse || strings.Contains(check.String(), base) ||
		slices.ContainsFunc(folders, func(name string) bool { return shellscan.Among(name, "test tests testdata fixtures __snapshots__") })
}

// isInside reports whether a path may be part of the project.
func (e *evidence) isInside(path string) bool {
	isScratch := strings.HasPrefix(path, "/tmp/") || strings.HasPrefix(path, os.TempDir())
	return !isScratch || e.Folder == "" || strings.HasPrefix(path, filepath.Clean(e.Folder)+"/")
}
