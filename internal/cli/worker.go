package cli

import (
	"context"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func workerCommand(c *console) *cobra.Command {
	var options app.WorkerOptions
	cmd := &cobra.Command{
		Use: "worker", Short: "Take trials, rollouts and board tasks from other machines",
		Long: `Take trials, rollouts and board tasks from other machines, through the PostgreSQL database in work.database_url.

It uses this home's model, keys and sandbox, and runs until it is stopped. What it has not finished then goes to other workers.`,
		Example: "  assay worker --slots 4\n  assay worker list",
		Args:    arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error {
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop)
			return a.ServeJobs(ctx, options, c.progress)
		}),
	}
	cmd.Flags().IntVar(&options.Slots, "slots", 2, "do up to `N` jobs at once")
	cmd.Flags().StringVar(&options.Name, "name", "", "the `NAME` that results carry (default: host and process id)")
	cmd.AddCommand(&cobra.Command{
		Use: "list", Short: "List the workers that are alive", Example: "  assay worker list --json",
		Args: arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error {
			workers, err := a.Workers(ctx)
			if err != nil {
				return err
			}
			return c.report(workers, func() { showWorkers(c, workers) })
		}),
	})
	return cmd
}

func showWorkers(c *console, workers []app.RemoteWorker) {
	if len(workers) == 0 {
		c.printf("No worker is alive. `assay worker` starts one.")
		return
	}
	rows := [][]string{{"NAME", "MODEL", "SLOTS"}}
	for _, worker := range workers {
		rows = append(rows, []string{worker.Name, worker.Model, strconv.Itoa(worker.Slots)})
	}
	c.table(rows)
}

// collectRemote takes in what an earlier run left with workers. A run can go on without it.
func (c *console) collectRemote(ctx context.Context, a *app.App) {
	if err := a.CollectRemote(ctx, c.news); err != nil {
		c.notice("Going on without what workers still hold: " + err.Error())
	}
}
