package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
)

// goalFlags set a conversation's goal.
type goalFlags struct {
	goal journal.Goal
	drop bool
}

func (f *goalFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.goal.Text, "goal", "", "keep working until `TEXT` is true; judged by a model unless there is a check")
	cmd.Flags().StringArrayVar(&f.goal.Checks, "check", nil, "keep working until `CMD` exits 0; Assay runs it itself; may be repeated")
	cmd.Flags().BoolVar(&f.drop, "drop-goal", false, "with --continue, give up the conversation's unmet goal and checks")
}

// apply changes the parts of the goal that the flags name.
func (f *goalFlags) apply(ctx context.Context, session *app.Session, task string) error {
	if !f.goal.IsSet() && !f.drop {
		return nil
	}
	goal, err := session.Goal()
	if err != nil {
		return err
	}
	if f.drop {
		goal = journal.Goal{}
	}
	if goal.Text = cmp.Or(f.goal.Text, goal.Text); len(f.goal.Checks) > 0 {
		goal.Checks, goal.Given = f.goal.Checks, f.goal.Checks
	}
	return session.SetGoal(ctx, goal, task)
}

// goal is /goal [TEXT | clear]. A new goal is also the next request.
func (ch *chat) goal(ctx context.Context, arg string) (message string, err error) {
	goal, err := ch.session.Goal()
	switch {
	case err != nil:
		return "", err
	case arg == "":
		ch.printf("%s", goal.Describe())
		return "", nil
	case slices.Contains([]string{"clear", "off"}, strings.ToLower(arg)):
		ch.progress("· the goal and its checks are cleared")
		return "", ch.session.SetGoal(ctx, journal.Goal{}, "")
	}
	goal.Text = arg
	return arg, ch.session.SetGoal(ctx, goal, "")
}

// check is /check CMD.
func (ch *chat) check(ctx context.Context, command string) (string, error) {
	goal, err := ch.session.AddCheck(ctx, command)
	if err != nil {
		return "", err
	}
	ch.printf("%s", goal.Describe())
	return "", nil
}
