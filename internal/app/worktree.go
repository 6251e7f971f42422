package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
)

const gitPatience = 10 * time.Minute

// worktree is a git work tree under a workspace's .worktrees, which git is told to ignore.
type worktree struct {
	root, branch string
	folder       string // the place in it that matches the workspace
	base         string // the commit that it stood at when it was made or found
}

// addWorktree makes the work tree of that name, or finds it again. git runs in the helper, since a repository can name programs.
func (a *App) addWorktree(ctx context.Context, helper *sandbox.Helper, name, branch string) (worktree, error) {
	const script = `git rev-parse --verify HEAD >/dev/null || exit
mkdir -p .worktrees && { [ -e .worktrees/.gitignore ] || echo '*' >.worktrees/.gitignore; } || exit
if [ ! -e "$TREE/.git" ]; then
	git show-ref --verify --quiet "refs/heads/$BRANCH" || git branch -- "$BRANCH" || exit
	git worktree add --quiet --force -- "$TREE" "$BRANCH" || exit
fi
prefix=$(git rev-parse --show-prefix) && mkdir -p "$TREE/$prefix" && printf '\n%s ./%s.' "$(git rev-parse "refs/heads/$BRANCH")" "$prefix"`

	workspace := helper.Workspace()
	tree := worktree{root: filepath.Join(workspace, ".worktrees", name), branch: branch}
	err := errors.New("commands run on the " + a.Config.Terminal.Backend + " back end")
	if sharesFiles(a.Config.Terminal) {
		var output string
		if output, err = tree.run(ctx, helper, script); err == nil {
			var prefix string
			tree.base, prefix, _ = strings.Cut(output[strings.LastIndexByte(output, '\n')+1:], " ")
			tree.folder, err = filepath.EvalSymlinks(filepath.Join(tree.root, prefix))
		}
	}
	if err == nil && !isWithin(tree.folder, tree.root) { // a link there would open another folder to commands
		err = errors.New(tree.root + " leads somewhere else")
	}
	if err != nil {
		return tree, &Problem{Cause: fmt.Sprintf("cannot make a git work tree of %s: %v", workspace, err), Advice: "It needs a repository on this machine with at least one commit."}
	}
	return tree, nil
}

// settle says what was done in a work tree, and removes one in which nothing was. touched is what git may not see.
func (w worktree) settle(ctx context.Context, helper *sandbox.Helper, touched bool) string {
	const changes = `[ -e "$TREE/.git" ] && cd "$TREE" || exit
log=$(git log --format='commit %h %s' HEAD "refs/heads/$BRANCH" "^$BASE" --) && files=$(git diff --name-status "$BASE" HEAD --) && dirty=$(git status --porcelain) || exit
printf '%s\n%s\n%s' "$log" "$files" "${dirty:+Not committed:
$dirty}"`
	const remove = `git worktree remove --force -- "$TREE" && git branch --quiet -D -- "$BRANCH" && { [ "$(ls -A .worktrees)" != .gitignore ] || rm -r .worktrees; }`

	place := fmt.Sprintf("Its work is on the branch %s, in %s", w.branch, w.root)
	changed, err := w.run(ctx, helper, changes)
	switch {
	case err != nil:
		return fmt.Sprintf("%s, which could not be read: %v", place, err)
	case changed != "" || touched:
		return place + ". Nothing has been merged.\n" + text.Indent(cmp.Or(changed, "It changed only files that git ignores."), "  ")
	}
	if _, err := w.run(ctx, helper, remove); err != nil {
		return fmt.Sprintf("It changed nothing, but %s could not be removed: %v", w.root, err)
	}
	return "It changed nothing, so its work tree was removed."
}

func (w worktree) run(ctx context.Context, helper *sandbox.Helper, script string) (string, error) {
	env := []string{"TREE=" + w.root, "BRANCH=" + w.branch, "BASE=" + w.base}
	outcome, err := helper.Run(ctx, sandbox.Command{Line: script, Env: env, Timeout: gitPatience, OutputLimit: 4000, Isolated: true})
	if err == nil && outcome.ExitCode != 0 {
		err = errors.New(text.Line(outcome.Output, 300))
	}
	return strings.TrimSpace(outcome.Output), err
}
