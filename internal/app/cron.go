package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/work/cron"
)

type (
	// Job is a scheduled job.
	Job = cron.Job
	// JobEdit is a change to one.
	JobEdit = cron.Edit
	// JobRun is one of its runs.
	JobRun = journal.JobRun
)

// JobsDoNotRun is said where the user could expect a job to fire, and nothing is there to start it.
const JobsDoNotRun = "Jobs run only while the gateway does (`assay gateway install`), or when something calls `assay cron tick`."

// Jobs is the home's scheduled jobs.
func (a *App) Jobs() cron.Book { return cron.Book{Store: a.Store} }

func jobMistake(err error) error {
	if errors.Is(err, cron.ErrInvalid) {
		return Usagef("`assay cron list` shows the jobs, and `assay cron create --help` how to write one.", "%v", err)
	}
	return err
}

// Job finds a job that the user named.
func (a *App) Job(ref string) (Job, error) {
	job, err := a.Jobs().Find(ref)
	return job, jobMistake(err)
}

// NextTimes returns when a schedule would next be due. An empty zone is this machine's, and an empty after is now.
func NextTimes(schedule, zoneName, after string, count int) ([]time.Time, error) {
	zone, err := cron.Zone(zoneName)
	if err != nil {
		return nil, Usagef("", "%v", err)
	}
	start := time.Now().Truncate(time.Second)
	if after != "" {
		if start, err = cron.ParseTime(after, zone); err != nil {
			return nil, Usagef("", "--after: %v", err)
		}
	}
	parsed, err := cron.Parse(schedule, zone, start)
	if err != nil {
		return nil, Usagef(cron.Forms, "%v", err)
	}
	times := []time.Time{}
	for next := parsed.Next(start, start); !next.IsZero() && next.Year() <= 9999 && len(times) < count; next = parsed.Next(next, start) {
		times = append(times, next)
	}
	return times, nil
}

// CreateJob adds a job of the user's. Relative paths start at folder, where it also works unless it names another.
func (a *App) CreateJob(ctx context.Context, folder string, edit JobEdit, paused bool) (Job, error) {
	job, err := a.Jobs().Change("", func(job *Job) error {
		if job.Author, job.Workdir = journal.JobByUser, folder; paused {
			job.Pause()
		}
		return a.editJob(ctx, job, folder, edit)
	})
	return job, jobMistake(err)
}

// EditJob changes a job as the user says.
func (a *App) EditJob(ctx context.Context, folder, ref string, edit JobEdit) (Job, error) {
	if edit == (JobEdit{}) {
		return Job{}, Usagef("`assay cron edit --help` lists what can be changed.", "nothing was given to change")
	}
	return a.changeJob(ref, func(job *Job) error {
		job.Author = journal.JobByUser
		return a.editJob(ctx, job, folder, edit)
	})
}

// PauseJob holds a job back.
func (a *App) PauseJob(ref string) (Job, error) {
	return a.changeJob(ref, func(job *Job) error {
		job.Pause()
		job.UserPaused = job.Author == journal.JobByAgent
		return nil
	})
}

// ResumeJob lets a job run again.
func (a *App) ResumeJob(ref string) (Job, error) {
	return a.changeJob(ref, func(job *Job) error { job.Resume(a.Store.Now()); return nil })
}

// RemoveJob deletes a job and takes its grants back.
func (a *App) RemoveJob(ref string) (Job, error) {
	job, err := a.changeJob(ref, func(job *Job) error { job.Removed = true; return nil })
	if err != nil {
		return job, err
	}
	_ = os.Remove(a.Home.monitorCopy(job.ID)) // most jobs have none
	grants, err := a.JobGrants(job.ID)
	for _, g := range grants {
		_, failure := a.Grants().Remove(g.ID)
		err = errors.Join(err, failure)
	}
	return job, err
}

func (a *App) changeJob(ref string, change func(*Job) error) (Job, error) {
	if strings.TrimSpace(ref) == "" {
		return Job{}, Usagef("`assay cron list` shows the names and ids.", "no job was named")
	}
	job, err := a.Jobs().Change(ref, change)
	return job, jobMistake(err)
}

// editJob applies an edit, and checks what it names on this machine.
func (a *App) editJob(ctx context.Context, job *Job, folder string, edit JobEdit) (err error) {
	if edit.Monitor != nil && cron.IsURL(*edit.Monitor) {
		if err := a.Home.unlock(); err != nil {
			return err
		}
		edit.Monitor = new(a.Home.maskVariables(*edit.Monitor))
	}
	if err := a.Jobs().Apply(job, edit); err != nil {
		return err
	}
	texts := []string{job.Name, job.Prompt, job.Monitor, job.Script, job.Check, job.Model, job.Provider, job.BaseURL}
	if err := a.Home.refuseKeys("the job", slices.Concat(texts, job.Deliver, job.FailureDeliver)...); err != nil {
		return err
	}
	if edit.Workdir != nil && job.Workdir != "" {
		job.Workdir, err = findPath(folder, job.Workdir, "folder", os.FileMode.IsDir)
	}
	if err == nil && edit.Script != nil && job.Script != "" {
		job.Script, err = a.Home.findScript(folder, job.Script)
	}
	if err == nil && edit.Monitor != nil && job.Monitor != "" && !cron.IsURL(job.Monitor) {
		job.Monitor, err = a.Home.findScript(folder, job.Monitor)
	}
	if err == nil && edit.Check != nil && job.Check != "" {
		err = ValidateGoal(journal.Goal{Checks: []string{job.Check}})
	}
	if err == nil && edit.Provider != nil && job.Provider != "" {
		err = checkProviderChange(config.Change{Key: "job.provider", Value: job.Provider})
	}
	for i := 0; err == nil && edit.Skills != nil && i < len(job.Skills); i++ {
		_, err = a.Skill(ctx, job.Skills[i])
	}
	if err == nil && isWithin(job.Workdir, a.Home.Dir) {
		return Usagef("Name another with --workdir.", "a job cannot work in Assay's own home")
	}
	return err
}

func findPath(folder, path, noun string, fits func(os.FileMode) bool) (found string, err error) {
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~") {
		path = filepath.Join(folder, path)
	}
	if found, err = expandPath(path); err == nil {
		found, err = filepath.EvalSymlinks(found)
	}
	if info, missing := os.Stat(found); err != nil || missing != nil || !fits(info.Mode()) {
		return "", Usagef("", "there is no %s %s", noun, path)
	}
	return found, nil
}

// scripts holds jobs' scripts where commands can read them and cannot change them.
func (h Home) scripts() string { return h.join("scripts") }

func (h Home) scriptPath(script string) string {
	if filepath.IsAbs(script) {
		return script
	}
	return filepath.Join(h.scripts(), script)
}

// findScript looks among the home's scripts first, as Hermes does.
func (h Home) findScript(folder, name string) (string, error) {
	if info, err := os.Stat(h.scriptPath(name)); filepath.IsLocal(name) && !strings.HasPrefix(name, "./") && err == nil && info.Mode().IsRegular() {
		return name, nil
	}
	return findPath(folder, name, "script", os.FileMode.IsRegular)
}

// jobFolder is where a job works. One that names no folder has its own, outside the home, which the sandbox hides.
func jobFolder(job journal.Job) string {
	if job.Workdir != "" {
		return job.Workdir
	}
	return dataFolder("jobs", filepath.Base("/"+job.ID))
}
