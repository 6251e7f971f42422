package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/work/cron"
)

// importJobs stores the jobs paused, so that none fires in both programs.
func (m *migration) importJobs(ctx context.Context) error {
	jobs, problems := m.source.Jobs()
	m.leaveUnread(problems)
	scripts, err := m.importScripts()
	if err != nil || len(jobs) == 0 {
		return err
	}
	stored, err := m.Jobs().Versions()
	if err != nil {
		return err
	}
	library := skill.Open(m.source.Path("skills"), "")
	defer library.Close()
	waiting := 0
	for i, theirs := range jobs {
		at := slices.IndexFunc(stored, func(job journal.Job) bool { return job.ID == theirs.ID })
		var job journal.Job
		if at >= 0 {
			job = stored[at]
			m.present("job", 1)
		}
		// Until the cutover the job is Hermes's, and follows what becomes of it there.
		if at < 0 || job.Hold == journal.HoldCutover && job.Author == journal.JobByImport && !job.Removed && !theirs.Finished {
			fresh, why, err := m.convertJob(theirs)
			if i >= cron.MaxJobs {
				why = fmt.Sprintf("a home has at most %d jobs", cron.MaxJobs)
			}
			if err != nil {
				return err
			} else if why != "" {
				m.leave("job "+theirs.Name, why)
				continue
			}
			if !m.dryRun && !sameJSON(fresh, job) {
				if err := m.Jobs().Put(fresh); err != nil {
					return err
				}
			}
			if job = fresh; at < 0 {
				m.count("job", 1)
			}
		}
		if job.Hold == journal.HoldCutover && theirs.Live && !job.Removed {
			waiting++
		}
		if !job.Removed && !theirs.Finished {
			m.surveyJob(ctx, job, library, scripts)
		}
	}
	if waiting > 0 && m.options.Cutover && m.dryRun {
		m.note("The cutover would resume " + text.Count(waiting, "job") + ". " + JobsDoNotRun)
	} else if waiting > 0 && !m.options.Cutover {
		m.note("Jobs arrive paused, so that nothing fires twice. Once Hermes has stopped, `assay import hermes --cutover` resumes " + text.Count(waiting, "job") + ". " + JobsDoNotRun)
	}
	return nil
}

func sameJSON(a, b journal.Job) bool {
	x, _ := json.Marshal(a) // a job always encodes
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// convertJob returns the job as Assay keeps it, or why it cannot.
func (m *migration) convertJob(theirs hermes.Job) (job journal.Job, why string, err error) {
	if theirs.Finished {
		return job, "it has had its last run", nil
	}
	zone, err := cron.Zone(m.settings.Timezone)
	if err != nil {
		zone, _ = cron.Zone("") // which always gives one
		m.note(fmt.Sprintf("Jobs keep the time of %s, because %v.", zone, err))
	}
	// Hermes looks at its jobs once a minute, so a range of seconds has never meant more than that.
	if fields := strings.Fields(theirs.Schedule); len(fields) == 6 && strings.ContainsAny(fields[5], "*,-/") {
		theirs.Schedule = strings.Join(fields[:5], " ")
	}
	schedule, err := cron.Parse(theirs.Schedule, zone, m.Store.Now())
	if err != nil {
		return job, err.Error(), nil //nolint:nilerr // One bad schedule leaves its job behind, and the import goes on.
	}
	job = journal.Job{
		ID: theirs.ID, Name: text.Line(text.Printable(m.Home.secrets.Text(theirs.Name)), cron.MaxNameLength), Author: journal.JobByImport, Hold: journal.HoldCutover,
		Schedule: schedule.String(), Zone: zone.String(), Anchor: cmp.Or(theirs.NextRun, theirs.LastRun, time.Unix(0, 0)).Truncate(time.Second).UTC(),
		StopAfter: max(0, theirs.Times-theirs.Completed),
		Skills:    theirs.Skills, Script: m.scriptName(theirs.Script), NoAgent: theirs.NoAgent, Toolsets: theirs.Toolsets,
		Deliver: cron.Targets(theirs.Deliver), FailureDeliver: cron.Targets(theirs.FailureDeliver),
		ImportedRun: journal.ImportedRun{LastRun: theirs.LastRun.UTC(), LastError: text.Line(m.Home.secrets.Text(theirs.LastError), 300), FailureStreak: theirs.FailureStreak},
	}
	for _, source := range theirs.ContextFrom {
		job.ContextFrom = append(job.ContextFrom, cmp.Or(map[string]string{cron.Self: job.ID}[source], source))
	}
	if theirs.Workdir != "" {
		job.Workdir, _ = expandPath(theirs.Workdir) // the survey names one that is missing
	}
	m.chooseModel(&job, theirs)
	if job.Prompt, err = m.keysByName(m.rehoused(theirs.Prompt), func(name string) string { return "${" + name + "}" }); err != nil {
		return job, "", err
	}
	if job.Monitor, err = m.keysByName(cmp.Or(m.scriptName(theirs.MonitorScript), theirs.MonitorURL), redact.Mask); err != nil {
		return job, "", err
	}
	if invalid := cron.Validate(job); invalid != nil {
		why = invalid.Error()
	}
	return job, why, nil
}

// chooseModel keeps a job's own model where Assay can reach it.
func (m *migration) chooseModel(job *journal.Job, theirs hermes.Job) {
	if job.Model = theirs.Model; theirs.Provider == "" && theirs.BaseURL == "" {
		return
	}
	e := m.settings.Resolve(hermes.Model{Name: theirs.Model, Provider: theirs.Provider, BaseURL: theirs.BaseURL}, m.env, m.auth)
	switch preset, isPreset := presetFor(e); {
	case e.Login || !isPreset && e.BaseURL == "":
		job.Model = ""
		m.leave("the model of the job "+job.Name, "Assay cannot reach "+e.Provider+", so the job has the main model")
	case !isPreset:
		job.Provider, job.BaseURL = "custom", e.BaseURL
	case e.UsualURL:
		job.Provider = preset.ID
	default:
		job.Provider, job.BaseURL = preset.ID, e.BaseURL
	}
}

// surveyJob asks for the grants that a job needs, and says what would stop it.
func (m *migration) surveyJob(ctx context.Context, job journal.Job, library *skill.Library, scripts map[string]string) {
	material, said := cron.Material{Job: job, Scripts: map[string]string{}}, job.Prompt
	doubt := func(format string, args ...any) { m.note("The job " + job.Name + " " + fmt.Sprintf(format, args...)) }
	for _, name := range job.Skills {
		if found, err := library.Get(ctx, name); err == nil {
			material.Skills = append(material.Skills, found)
		} else if _, err := m.Library.Get(ctx, name); err != nil {
			doubt("loads the skill %s, which is not there, so it will fail.", name)
		}
	}
	for name, source := range scripts {
		if strings.Contains(job.Prompt, m.Home.scriptPath(name)) {
			material.Scripts[name] = source
		}
	}
	for _, name := range cron.Scripts(job) {
		source, carried := scripts[name]
		if !carried {
			var err error
			if source, err = readScript(m.Home.scriptPath(name)); err != nil {
				doubt("runs the script %s, which is not there, so it will fail.", name)
			}
		}
		material.Scripts[name], said = source, said+source
	}
	addHelpers(material.Scripts, scripts)
	if _, err := os.Stat(job.Workdir); job.Workdir != "" && err != nil {
		doubt("works in %s, which is not there, so it will fail.", job.Workdir)
	}
	if strings.Contains(said, ".hermes") || strings.Contains(said, "HERMES_HOME") || strings.Contains(said, m.source.Dir) {
		doubt("still names Hermes's home. Point it elsewhere before you delete that folder.")
	}
	secrets := slices.AppendSeq(m.Home.secrets.Names(), maps.Keys(m.planned))
	if needs := m.jobNeeds(material, slices.DeleteFunc(secrets, keeper.IsMaster)); len(needs.Secrets)+len(needs.Paths)+len(needs.Commands) > 0 {
		needs.Job = job.ID
		m.wantGrant(job.Name, needs)
	}
}

// addHelpers adds the scripts that those in used name, as one that is imported or sourced is.
func addHelpers(used, all map[string]string) {
	for name, source := range all {
		stem := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
		_, has := used[name]
		for _, user := range used {
			if !has && (strings.Contains(user, filepath.Base(name)) || strings.Contains(user, "import "+stem) || strings.Contains(user, "from "+stem+" ")) {
				used[name] = source
				addHelpers(used, all)
				break
			}
		}
	}
}

// resumeJobs starts the jobs that are live in Hermes now and pauses the others, unless the user has done either here.
func (m *migration) resumeJobs(context.Context) error {
	jobs, problems := m.source.Jobs() // importJobs has named the problems
	stored, err := m.Jobs().Versions()
	if err != nil {
		return err
	}
	var resumed, paused []string
	for _, job := range stored {
		i := slices.IndexFunc(jobs, func(theirs hermes.Job) bool { return theirs.ID == job.ID })
		switch {
		case job.Hold != journal.HoldCutover || job.Removed || m.dryRun:
		case i >= 0 && jobs[i].Live:
			resumed = append(resumed, job.Name)
			_, err = m.ResumeJob(job.ID)
		case i >= 0 || len(problems) == 0: // in a broken file, it may be past the break
			paused = append(paused, job.Name)
			_, err = m.PauseJob(job.ID)
		}
		if err != nil {
			return err
		}
	}
	if len(resumed) > 0 {
		m.note("Resumed " + text.Count(len(resumed), "job") + ": " + strings.Join(resumed, ", ") + ". " + JobsDoNotRun)
	}
	if len(paused) > 0 {
		m.note("Hermes had paused, finished or removed " + text.Count(len(paused), "job") + ", now paused here: " + strings.Join(paused, ", ") + ". `assay cron resume` enables one.")
	}
	return nil
}
