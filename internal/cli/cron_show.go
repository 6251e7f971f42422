package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

func listJobs(c *console, a *app.App) error {
	jobs, err := a.CurrentJobs("")
	if err != nil {
		return err
	}
	return c.report(jobs, func() {
		if len(jobs) == 0 {
			c.progress("There are no jobs. Add one with `assay cron create SCHEDULE PROMPT`.")
			return
		}
		rows := [][]string{{"ID", "NAME", "SCHEDULE", "STATE", "NEXT DUE", "LAST RUN"}}
		for _, job := range jobs {
			rows = append(rows, []string{job.ID, text.Line(job.Name, 40), job.Schedule, jobState(job), nextRun(job), lastRun(job)})
		}
		c.table(rows)
		if slices.ContainsFunc(jobs, func(job app.Job) bool { return job.Enabled }) {
			warnIfUntended(c, a)
		}
	})
}

func warnIfUntended(c *console, a *app.App) {
	if !a.JobsAreTended() {
		c.notice(app.JobsDoNotRun)
	}
}

func jobState(job app.Job) string {
	if job.Finished {
		return "finished"
	}
	switch job.Hold {
	case "":
		return "enabled"
	case journal.HoldCutover:
		return "paused until cutover"
	}
	return string(job.Hold)
}

func nextRun(job app.Job) string {
	if job.Next.IsZero() || job.Problem != "" {
		return job.Problem
	}
	return job.Next.Format("Mon " + minuteLayout + " MST")
}

func lastRun(job app.Job) string {
	switch {
	case job.Running:
		return "running"
	case job.Failures > 1:
		return fmt.Sprintf("failed %d times running", job.Failures)
	case job.Last != nil:
		return string(job.Last.Status) + " " + job.Last.Started.Local().Format(minuteLayout)
	case !job.LastRun.IsZero():
		return "in Hermes, " + lastImportedRun(job)
	}
	return ""
}

func lastImportedRun(job app.Job) string {
	switch {
	case job.LastRun.IsZero():
		return ""
	case job.FailureStreak > 1:
		return fmt.Sprintf("failed %d times running", job.FailureStreak)
	case job.FailureStreak == 1:
		return "failed " + job.LastRun.Format(minuteLayout)
	}
	return "ran " + job.LastRun.Format(minuteLayout)
}

// reportJob prints all of a job, and then what stands in its way.
func reportJob(ctx context.Context, c *console, a *app.App, job app.Job) error {
	lacks, err := a.JobLacks(ctx, job)
	if err != nil {
		return err
	}
	if err := c.report(job, func() { showJob(c, job) }); err != nil {
		return err
	}
	if job.Enabled {
		warnIfUntended(c, a)
	}
	if exposed, err := a.ExposedScript(job); err != nil {
		return err
	} else if exposed != "" {
		c.notice("Whatever can change " + exposed + " can use this job's grants. The agent cannot change a script in the scripts folder of Assay's home.")
	}
	for _, doubt := range a.JobDoubts(ctx, job) {
		c.notice(doubt)
	}
	if flags := app.GrantFlags(lacks); flags != "" {
		c.notice("Nobody can be asked during a run, and this job seems to need more than it has. To allow that:\n  assay grants add --job " + job.ID + flags)
	}
	return nil
}

func showJob(c *console, job app.Job) {
	when := func(yes bool, s string) string { return map[bool]string{true: s}[yes] }
	rows := [][]string{
		{"Job", job.Name + " (" + job.ID + ")"},
		{"State", jobState(job)},
		{"Schedule", job.Schedule + ", " + job.Zone + when(job.StopAfter > 0, ", "+text.Count(job.RunsLeft, "run")+" left")},
		{"Next due", nextRun(job)},
		{"Last run", when(job.Last != nil, lastRun(job))},
		{"Made by", when(job.Author == journal.JobByAgent, "the agent")},
		{"In Hermes", strings.TrimSuffix(lastImportedRun(job)+": "+job.LastError, ": ")},
		{"Folder", cmp.Or(job.Workdir, "one of its own")},
		{"Skills", strings.Join(job.Skills, ", ")},
		{"Script", job.Script + when(job.NoAgent, ", with no agent")},
		{"Monitor", job.Monitor},
		{"Check", job.Check},
		{"Context from", strings.Join(job.ContextFrom, ", ")},
		{"Toolsets", strings.Join(job.Toolsets, ", ")},
		{"Model", strings.TrimSpace(job.Model + " " + job.Provider + " " + job.BaseURL)},
		{"Delivers to", cmp.Or(strings.Join(job.Deliver, ", "), "local")},
		{"Alerts to", strings.Join(job.FailureDeliver, ", ")},
	}
	const margin = "              "
	for _, row := range slices.DeleteFunc(append(rows, []string{"Prompt", job.Prompt}), func(row []string) bool { return row[1] == "" }) {
		c.printf("%-*s%s", len(margin), row[0], text.Indent(row[1], margin)[len(margin):]) // whole, since it is what the user approves
	}
}
