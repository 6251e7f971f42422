package goal

import (
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
)

// OwnFiles are the files that make up a check, as they were at one time.
type OwnFiles struct {
	workspace, task string
	baseline        *journal.Baseline
}

// FindOwnFiles notes a check's own files, ahead of the work on a task.
func FindOwnFiles(workspace, command, task string) OwnFiles {
	return OwnFiles{workspace, task, takeBaseline(workspace, command, task)}
}

// Altered lists the paths in the workspace that must be put back for the check
// to be what it was: each own file that differs, and each new test.
func (o OwnFiles) Altered() (paths []string) {
	known := map[string]bool{}
	for _, file := range o.baseline.Files {
		if known[file.Path] = true; filepath.IsLocal(file.Path) && digest(filepath.Join(o.workspace, file.Path)) != file.Digest {
			paths = append(paths, file.Path)
		}
	}
	if !o.baseline.AllTests {
		return paths
	}
	tests, _ := testFiles(o.workspace)
	return append(paths, slices.DeleteFunc(tests, func(name string) bool { return known[name] })...)
}

// Lacking names the program or own file without which a red check cannot run, unless the task is to make it.
func (o OwnFiles) Lacking(check journal.Check) string {
	check.Baseline = o.baseline
	if name := lacks(o.workspace, &check); !Mentions(o.task, name) {
		return name
	}
	return ""
}

// IsTest reports whether a path, relative to the workspace, holds tests or what they expect.
func IsTest(path string) bool { return isTestFile(path) }
