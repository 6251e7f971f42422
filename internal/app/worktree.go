package app

import (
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
}

// addWorktree makes the work tree of that name, or finds it again. git runs in the helper, since a repository can name programs.
func (a *App) addWorktree(ctx context.Context, helper *sandbox.Helper, name, branch string) (worktree, error) {
	const script = `git rev-parse --verify HEAD >/dev/null || exit
mkdir -p .worktrees && { [ -e .worktrees/.gitignore ] || echo '*' >.worktrees/.gitignore; } || exit
if [ ! -e "$TREE/.git" ]; then
	git show-ref --verify --quiet "refs/heads/$BRANCH" || git branch -- "$BRANCH" || exit
	git worktree add --quiet --force -- "$TREE" "$BRANCH" || exit
fi
prefix=$(git rev-parse --show-prefix) && mkdir -p "$TREE/$prefix" && printf '\n./%s.' "$prefix"`

	workspace := helper.Workspace()
	tree := worktree{root: filepath.Join(workspace, ".worktrees", name), branch: branch}
	err := errors.New("commands run on the " + a.Config.Terminal.Backend + " back end")
	if sharesFiles(a.Config.Terminal) {
		var output string
		if output, err = tree.run(ctx, helper, script); err == nil {
			prefix := output[strings.LastIndexByte(output, '\n')+1:]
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

func (w worktree) run(ctx context.Context, helper *sandbox.Helper, script string) (string, error) {
	env := []string{"TREE=" + w.root, "BRANCH=" + w.branch}
	outcome, err := helper.Run(ctx, sandbox.Command{Line: script, Env: env, Timeout: gitPatience, OutputLimit: 4000, Isolated: true})
	if err == nil && outcome.ExitCode != 0 {
		err = errors.New(text.Line(outcome.Output, 300))
	}
	return strings.TrimSpace(outcome.Output), err
}
