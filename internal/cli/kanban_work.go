package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/board"
)

func (k *kanban) dispatch() *cobra.Command {
	var options app.DispatchOptions
	cmd := k.command("dispatch", "Work on the tasks that are ready and assigned", "dispatch --keep-going", 0, 0, func(ctx context.Context, b *app.Board, _ []string) error {
		if options.Board = k.board; options.Max < 0 {
			return app.Usagef("", "--max must be 1 or more, not %d", options.Max)
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		done, err := b.Dispatch(ctx, options, k.progress)
		if err != nil && len(done.Runs) == 0 {
			return err
		}
		return cmp.Or(errors.Join(err, k.report(done, func() { k.showDispatched(done) })), dispatchStatus(done))
	})
	cmd.Flags().BoolVar(&options.KeepGoing, "keep-going", false, "go on with retries and the tasks that were waiting, until none is ready")
	cmd.Flags().IntVar(&options.Max, "max", 0, "start at most `N` runs")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "list what would start, and start nothing")
	return cmd
}

func (k *kanban) showDispatched(done app.Dispatched) {
	for _, task := range done.Due {
		k.printf("%s would start, as %s: %s", task.ID, task.Assignee, task.Title)
	}
	for _, run := range done.Runs {
		k.printf("%s is %s: %s\n%s", run.Task.ID, run.Task.Status, run.Task.Title, text.Indent(run.Outcome.Text, "  "))
	}
	for _, skipped := range done.Skipped {
		k.printf("%s was skipped: %s", skipped.ID, skipped.Reason)
	}
	if len(done.Due)+len(done.Runs)+len(done.Skipped) == 0 {
		k.printf("No task can start. One must be ready, have an assignee and not be held.")
	}
}

// dispatchStatus goes by the latest run that left its task unfinished for good.
func dispatchStatus(done app.Dispatched) error {
	finished := map[string]bool{}
	for _, run := range slices.Backward(done.Runs) {
		switch status := run.Outcome.Report.Status; {
		case run.Task.Status == board.Done || finished[run.Task.ID]:
			finished[run.Task.ID] = true
		case status == journal.StatusCheckFailed:
			return exit(exitCheckFailed)
		case status == journal.StatusError:
			return exit(exitError)
		default:
			return exit(exitHalted)
		}
	}
	if len(done.Skipped) > 0 {
		return exit(exitError)
	}
	return nil
}

func (k *kanban) daemon() *cobra.Command {
	return k.command("daemon", "Work on every board's tasks as they become ready, as the gateway does", "", 0, 0, func(ctx context.Context, b *app.Board, _ []string) error {
		if k.board != "" {
			return app.Usagef("For one board, use `assay kanban dispatch --keep-going`.", "the daemon works on every board")
		}
		ctx, stop := interruptible(ctx)
		defer stop()
		k.progress("Waiting for tasks. Ctrl-C stops.")
		b.Serve(ctx, k.progress)
		return nil
	})
}

func (k *kanban) watch() *cobra.Command {
	return k.command("watch", "Print what happens to tasks from now on", "", 0, 0, func(ctx context.Context, b *app.Board, _ []string) error {
		after, err := b.LastEvent()
		if err == nil {
			err = b.Has(k.board)
		}
		if err != nil {
			return err
		}
		return k.follow(ctx, b, after, func(task board.Task) bool { return k.board == "" || task.Board == k.board }, func() bool { return false })
	})
}

func (k *kanban) tail() *cobra.Command {
	return k.command("tail ID", "Print what happens to a task, until it is done or archived", "tail t_1a2b3c4d", 1, 1, func(ctx context.Context, b *app.Board, args []string) error {
		if _, err := b.Get(args[0]); err != nil {
			return err
		}
		return k.follow(ctx, b, 0, func(task board.Task) bool { return task.ID == args[0] }, func() bool {
			task, err := b.Get(args[0])
			return err != nil || task.Closed()
		})
	})
}

func (k *kanban) follow(ctx context.Context, b *app.Board, after int64, wanted func(board.Task) bool, over func() bool) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	for {
		last := over()
		events, err := b.EventsAfter(after)
		for _, event := range events {
			after = event.Seq
			if task, gone := b.Get(event.Task); gone == nil && wanted(task) {
				err = cmp.Or(err, k.report(event, func() { k.printf("%s  %s", event.Task, eventLine(event)) }))
			}
		}
		if err = cmp.Or(err, k.outputError()); err != nil || last {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
	}
}

func eventLine(event board.Event) string {
	line := strings.TrimSpace(boardTime(event.Time) + "  " + event.Kind + " " + event.Author)
	if event.Text != "" {
		line += ": " + strings.TrimLeft(text.Indent(event.Text, "    "), " ")
	}
	return line
}
