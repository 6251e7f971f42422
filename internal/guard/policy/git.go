package policy

import (
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// gitCommand drops git's own options, leaving the subcommand and its words.
func gitCommand(words []shellscan.Word) []shellscan.Word {
	return shellscan.SplitLeading(words, "-C -c --git-dir --work-tree --namespace").Operands
}

// gitHarm judges a git command. exists reports whether a word names a file.
func gitHarm(words []shellscan.Word, exists func(shellscan.Word) bool) string {
	const (
		discards = "discards uncommitted work"
		rewrites = "rewrites or erases history"
	)
	if words = gitCommand(words); len(words) == 0 {
		return ""
	}
	if !words[0].Known() {
		return "runs a git command that is not known until it runs"
	}
	args := shellscan.Split(words[1:], "-m -b -B -e -o --source")
	forced := args.Has("-f --force")
	switch words[0].Text {
	case "reset":
		return when(args.Has("--hard --merge"), discards)
	case "clean":
		return when(!args.Has("-n --dry-run"), "deletes untracked files")
	case "checkout":
		// One operand is a branch, unless a file has that name.
		paths := args.Dashes >= 0 && args.Dashes < len(args.Operands) || len(args.Operands) > 1 ||
			len(args.Operands) == 1 && !args.Has("-b -B") && (args.Operands[0].Glob || exists(args.Operands[0]))
		return when(forced || paths || args.Has("--ours --theirs"), discards)
	case "switch":
		return when(forced || args.Has("--discard-changes"), discards)
	case "restore":
		return when(!args.Has("-S --staged") || args.Has("-W --worktree"), discards)
	case "rm":
		return when(!args.Has("--cached -n --dry-run") && (forced || args.Has("-r")), "deletes files")
	case "push":
		erases := forced || args.Has("--force-with-lease --mirror --delete -d --prune") ||
			slices.ContainsFunc(args.Operands, func(w shellscan.Word) bool { return strings.IndexAny(w.Text, "+:") == 0 })
		return when(erases && !args.Has("-n --dry-run"), "overwrites or deletes history on a remote")
	case "branch":
		return when(forced || args.Has("-D -M"), "deletes or moves a branch that may not be merged")
	case "stash":
		return when(shellscan.Among(args.Operand(0), "drop clear"), "deletes stashed work")
	case "worktree", "submodule":
		return when(forced && shellscan.Among(args.Operand(0), "remove deinit"), discards)
	case "reflog":
		return when(shellscan.Among(args.Operand(0), "expire delete"), rewrites)
	case "update-ref":
		return when(args.Has("-d"), rewrites)
	case "gc":
		return when(args.Has("--prune"), rewrites)
	case "filter-branch", "filter-repo", "prune":
		return rewrites
	}
	return ""
}

// exists reports whether a word of c names something on disk.
func (f *files) exists(c shellscan.Command, w shellscan.Word) bool {
	_, err := os.Lstat(c.Path(w, f.start, f.userHome))
	return err == nil || w.Text == "."
}
