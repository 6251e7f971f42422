package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

func cronCommand(c *console) *cobra.Command {
	change := func(use, short, done string, do func(*app.App, string) (app.Job, error), aliases ...string) *cobra.Command {
		return &cobra.Command{
			Use: use + " JOB", Aliases: aliases, Short: short, Example: "  assay cron " + use + " morning-brief",
			Args: arguments(1, 1),
			RunE: withApp(func(_ context.Context, a *app.App, args []string) error { return changeJob(c, a, done, do, args[0]) }),
		}
	}
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the jobs", Example: "  assay cron list --json",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error { return listJobs(c, a) }),
	}
	list.Flags().Bool("all", false, "accepted for Hermes's scripts: all jobs are always listed")
	show := &cobra.Command{
		Use: "show JOB", Short: "Show all of a job", Example: "  assay cron show morning-brief",
		Args: arguments(1, 1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			job, err := a.Job(args[0])
			if err != nil {
				return err
			}
			current, err := a.CurrentJobs(job.ID)
			if err != nil {
				return err
			}
			return reportJob(ctx, c, a, current[0])
		}),
	}
	return group("cron", "Scheduled jobs", list, show, cronCreateCommand(c), cronEditCommand(c), cronNextCommand(c),
		cronRunCommand(c), cronTickCommand(c), cronRunsCommand(c), cronStatusCommand(c),
		change("pause", "Hold a job back", "Paused", (*app.App).PauseJob),
		change("resume", "Enable a paused job", "Resumed", (*app.App).ResumeJob),
		change("remove", "Delete a job and its grants", "Removed", (*app.App).RemoveJob, "rm", "delete"),
	)
}

func changeJob(c *console, a *app.App, done string, do func(*app.App, string) (app.Job, error), ref string) error {
	job, err := do(a, ref)
	if err != nil {
		return err
	}
	if job.Finished {
		defer c.notice("No time is left in its schedule. Give it another with `assay cron edit " + job.ID + " --schedule SCHEDULE`.")
	} else if job.Enabled && !job.Removed {
		defer warnIfUntended(c, a)
	}
	return c.report(job, func() { c.printf("%s %s.", done, job.Name) })
}

func cronNextCommand(c *console) *cobra.Command {
	const count = 5
	var zone, after string
	cmd := &cobra.Command{
		Use: "next SCHEDULE", Short: "Print the next five times of a schedule",
		Example: `  assay cron next "every monday 9am"
  assay cron next --tz Europe/Berlin --after 2026-10-23T12:00:00Z "0 9 * * 1-5"`,
		Args: arguments(1, -1),
		RunE: func(_ *cobra.Command, args []string) error {
			times, err := app.NextTimes(strings.Join(args, " "), zone, after, count)
			if err != nil {
				return err
			}
			if len(times) == 0 {
				c.notice("That time has passed.")
			}
			return c.report(times, func() {
				for _, t := range times {
					c.printf("%s", t.Format(time.RFC3339))
				}
			})
		},
	}
	cmd.Flags().StringVar(&zone, "tz", "", "the time `ZONE`, such as Europe/Berlin; by default this machine's")
	cmd.Flags().StringVar(&after, "after", "", "start from this `TIME`, in RFC 3339; by default now")
	return cmd
}
