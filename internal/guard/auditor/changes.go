package auditor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// writesInCode recognises a line whose own program text writes files, as in python -c.
func writesInCode(line string) bool {
	return slices.ContainsFunc([]string{").write(", "f.write(", ".write_text(", ".write_bytes(", "writeFile", "File.write", `, "w"`, `, 'w'`},
		func(call string) bool { return strings.Contains(line, call) })
}

// mayHaveChanged reports whether a step ran something that can change files.
func mayHaveChanged(step tool.Step) bool {
	return step.Result.Status != tool.StatusRefused && inspect.ActOfCall(step.Call.Effects) >= inspect.Runs
}

// written lists the files that a call plainly writes, by a file tool or through the shell.
func written(effects tool.Effects) []string {
	paths := slices.Clone(effects.Writes)
	script, err := shellscan.Parse(effects.Command)
	if err != nil {
		return paths
	}
	for _, c := range script.Commands {
		var words []shellscan.Word
		for _, redirect := range inspect.Targets(c) {
			words = append(words, redirect.Target)
		}
		if c.Redirects = nil; len(c.Words) > 1 && inspect.ActOf(c) == inspect.Edits {
			words = append(words, c.Words[len(c.Words)-1]) // as for tee, sed -i and cp
		}
		for _, word := range words {
			paths = append(paths, cmp.Or(c.Path(word, effects.Dir, ""), word.Text))
		}
	}
	return paths
}

func isDecisionRecord(path string) bool {
	name, folder := strings.ToLower(filepath.Base(path)), strings.ToLower(filepath.Base(filepath.Dir(path)))
	return filepath.Ext(name) == ".md" && (shellscan.Among(folder, "decisions adr adrs") || strings.HasPrefix(name, "decision") || strings.HasPrefix(name, "adr-"))
}
