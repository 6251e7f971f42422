package cron

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const lockPatience = 30 * time.Second

// Book is the jobs of one home. Any number of processes may use it at once.
type Book struct {
	Store *journal.Store
}

// List returns the jobs, oldest first.
func (b Book) List() ([]Job, error) {
	versions, err := b.Versions()
	jobs := []Job{}
	for _, version := range versions {
		if version.Removed {
			continue
		}
		job, err := b.describe(version)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, err
}

// Versions returns the latest version of each job that there has been, those that were removed too.
func (b Book) Versions() (latest []journal.Job, err error) {
	entries, err := b.Store.About(journal.TopicJobs)
	place := map[string]int{}
	for _, entry := range entries {
		version, ok := entry.Body.(*journal.Job)
		if !ok {
			continue
		}
		if i, seen := place[version.ID]; seen {
			latest[i] = *version
		} else {
			place[version.ID], latest = len(latest), append(latest, *version)
		}
	}
	return latest, err
}

// Find returns the job with an id or a name, or whose id starts so.
func (b Book) Find(ref string) (Job, error) {
	versions, err := b.Versions()
	if err != nil {
		return Job{}, err
	}
	version, err := find(versions, ref)
	if err != nil {
		return Job{}, err
	}
	return b.describe(version)
}

func find(versions []journal.Job, ref string) (journal.Job, error) {
	const shortestID = 4
	ref = strings.TrimSpace(ref)
	var names []string
	for _, fits := range []func(journal.Job) bool{
		func(j journal.Job) bool { return j.ID == ref },
		func(j journal.Job) bool { names = append(names, j.Name); return strings.EqualFold(j.Name, ref) },
		func(j journal.Job) bool { return len(ref) >= shortestID && strings.HasPrefix(j.ID, ref) },
	} {
		found := slices.DeleteFunc(slices.Clone(versions), func(j journal.Job) bool { return j.Removed || !fits(j) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return journal.Job{}, mistakef("%q fits the jobs %s and %s; give the id", ref, found[0].ID, found[1].ID)
		}
	}
	if near := text.Nearest(text.Line(ref, MaxNameLength), names); near != "" {
		return journal.Job{}, mistakef("there is no job %q; did you mean %s?", ref, near)
	}
	return journal.Job{}, mistakef("there is no job %q", text.Line(ref, MaxNameLength))
}

// locked runs do while no other process changes a job or records a run.
func (b Book) locked(do func() error) error {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(5 * time.Millisecond) {
		release, err := b.Store.Claim("jobs")
		if err == nil {
			defer release()
			return do()
		}
		if !errors.Is(err, journal.ErrClaimed) || time.Now().After(deadline) {
			return fmt.Errorf("the jobs cannot be changed: %w", err)
		}
	}
}

// Put stores a version of a job as it is given.
func (b Book) Put(version journal.Job) error {
	return b.locked(func() error { return b.Store.AppendToHome(&version) })
}

// Change stores what edit makes of a job. With no ref it starts from an empty one.
func (b Book) Change(ref string, edit func(*Job) error) (job Job, err error) {
	err = b.locked(func() error {
		versions, err := b.Versions()
		if err != nil {
			return err
		}
		if job.Job = (journal.Job{ID: newID()}); ref != "" {
			version, err := find(versions, ref)
			if err != nil {
				return err
			}
			if job, err = b.describe(version); err != nil {
				return err
			}
		}
		name := job.Name
		if err := edit(&job); err != nil {
			return err
		}
		others := slices.DeleteFunc(versions, func(other journal.Job) bool { return other.Removed || other.ID == job.ID })
		if ref == "" && len(others) >= MaxJobs {
			return mistakef("there are %d jobs, which is the most; remove some", len(others))
		}
		if err := job.takeName(name, others); err != nil {
			return err
		}
		if err := b.Store.AppendToHome(&job.Job); err != nil {
			return err
		}
		job, err = b.describe(job.Job)
		return err
	})
	return job, err
}

func (j *Job) takeName(former string, others []journal.Job) error {
	taken := func() bool {
		return slices.ContainsFunc(others, func(other journal.Job) bool { return strings.EqualFold(other.Name, j.Name) || other.ID == j.Name })
	}
	if j.Name == "" {
		j.Name = defaultName(j.Job)
		for n := 2; taken(); n++ {
			j.Name = fmt.Sprintf("%s %d", defaultName(j.Job), n)
		}
	} else if j.Name != former && taken() {
		return mistakef("there is a job named %q already; edit that one, or choose another name", j.Name)
	}
	return nil
}
