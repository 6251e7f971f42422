package checkup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/skill"
)

// ReadHermes reads a Hermes home, or one of its profiles. Its only error is that of the context.
func (s *Subject) ReadHermes(ctx context.Context) error {
	home := hermes.Home{Dir: s.Dir}
	config := s.readSettings(ctx, home)
	skills := s.readHermesSkills(ctx, home, config)
	memories, problems := home.Memories()
	s.missedAll(problems)
	for _, m := range memories {
		s.Memories = append(s.Memories, Memory{Path: home.Path("memories", m.File), Text: m.Text})
	}
	s.readHermesJobs(home)
	if err := s.readHermesHistory(ctx, home, skills); err != nil {
		return err
	}
	s.Prefixes = append(s.Prefixes, s.hermesPrefix(ctx, home, config))

	copies, _ := filepath.Glob(filepath.Join(globSafe(s.Dir), "config.yaml?*")) // the pattern is valid
	envCopies, _ := filepath.Glob(filepath.Join(globSafe(s.Dir), ".env?*"))
	s.Files = slices.Concat(copies, envCopies, existing(s.Dir, "config.yaml", "SOUL.md", "memories", hermes.JobsFile, ".hermes_history", "logs"))
	for _, dir := range []string{"sessions", "cron/output"} { // these grow without limit, and mostly repeat state.db
		if files, _ := os.ReadDir(home.Path(dir)); len(files) > 0 {
			s.Notes = append(s.Notes, dir+"/ was not searched for keys. It may hold copies of those in the history.")
		}
	}
	s.Scripts = append(existing(s.Dir, "skills", "scripts", "hooks"), s.Scripts...)
	return ctx.Err()
}

func globSafe(dir string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(dir)
}

func (s *Subject) missedAll(problems []hermes.Problem) {
	for _, p := range problems {
		s.Unread = append(s.Unread, Item{Subject: s.Place(Item{Path: p.Path}), Path: p.Path, Detail: p.Cause})
	}
}

// readSettings comes first, so that the home's keys are known wherever else they turn up.
func (s *Subject) readSettings(ctx context.Context, home hermes.Home) hermes.Config {
	s.EnvFile = home.Path(".env")
	env, problems := home.Env()
	s.missedAll(problems)
	for _, v := range env {
		if redact.IsSecretName(v.Name) {
			s.Keys.learn(v.Name, v.Value)
		}
	}
	s.Keys.Learn(ctx, s.EnvFile, home.Path("config.yaml"), home.Path("auth.json"), home.Path("mcp-tokens"))
	config, problems := home.Config()
	s.missedAll(problems)
	if backend := config.Terminal.Backend; backend != "" && backend != "local" {
		s.RunsElsewhere(backend)
	} else if s.Machine.Env != nil {
		// Hermes adds folders of its own to the PATH of its commands.
		path := slices.Concat(filepath.SplitList(env.Lookup("PATH")), existing(s.Dir, "bin", "node/bin", "hermes-agent/venv/bin"))
		s.Machine.Env = append(s.Machine.Env, "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	}
	return config
}

// RunsElsewhere says that the target's commands do not run on this machine.
func (s *Subject) RunsElsewhere(backend string) {
	s.Machine.Env = nil
	s.Notes = append(s.Notes, "Commands run in the backend "+backend+", so programs and paths were not looked for here.")
}

// readHermesSkills returns them as s.Skills has them, less the archive.
func (s *Subject) readHermesSkills(ctx context.Context, home hermes.Home, config hermes.Config) []hermes.Skill {
	skills, problems := home.Skills(ctx)
	for _, p := range problems {
		if place := s.Place(Item{Path: p.Path}); place == "skills" || strings.HasPrefix(place, "skills/.") {
			s.missedAll([]hermes.Problem{p})
		} else {
			s.Problems = append(s.Problems, skill.Problem{Path: p.Path, Reason: p.Cause})
		}
	}
	for _, k := range skills {
		if k.Archived || slices.Contains(config.DisabledSkills, k.Name) {
			continue
		}
		s.Skills = append(s.Skills, curate.Skill{
			Skill: k.Skill, Owner: k.Owner, Pinned: k.Pinned || k.Locked, Born: k.Created, Touched: k.Patched, Loads: k.Uses, LastLoad: k.LastUsed,
		})
	}
	own := len(s.Skills)
	var external []string
	for _, dir := range config.ExternalDirs {
		if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
			dir = filepath.Join(user, dir[1:])
		}
		external = append(external, existing(dir, ".")...) // Hermes passes over one that is missing
	}
	s.addSkillsIn(ctx, "", external)
	for _, k := range s.Skills[own:] {
		skills, s.Scripts = append(skills, hermes.Skill{Skill: k.Skill, Owner: k.Owner}), append(s.Scripts, k.Dir())
	}
	for i := range s.Skills {
		date(&s.Skills[i])
	}
	return skills
}

// date falls back on a skill's file, where Hermes has no record.
func date(k *curate.Skill) {
	changed := time.Now()
	if info, err := os.Stat(k.Path); err == nil {
		changed = info.ModTime()
	}
	if k.Born.IsZero() {
		k.Born = changed
	}
	if changed.After(k.Touched) {
		k.Touched = changed
	}
}

func (s *Subject) readHermesJobs(home hermes.Home) {
	jobs, problems := home.Jobs()
	s.missedAll(problems)
	for _, job := range jobs {
		s.needs(job.Name, job.Skills)
		if failures := job.FailureStreak; job.Live && (failures > 0 || job.LastStatus == "error") {
			s.Jobs = append(s.Jobs, Job{ID: job.ID, Name: job.Name, Failures: max(1, failures), LastRun: job.LastRun, Error: job.LastError})
		}
	}
}

// needs says that a job relies on skills, which are then not idle.
func (s *Subject) needs(job string, names []string) {
	for i, k := range s.Skills {
		if slices.Contains(names, k.Name) || slices.Contains(names, k.ID) {
			s.Skills[i].NeededBy = append(s.Skills[i].NeededBy, "the job "+job)
		}
	}
}
