package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/starter"
	"github.com/assay-agent/assay/internal/text"
)

// stockLibrary adds the starter skills and the user's extra folders. A failure stops nothing else.
func (a *App) stockLibrary() {
	var set starter.Set
	if a.Config.Skills.Starter {
		set = starter.Shipped()
	}
	copies := starter.Copies{Library: a.Library, Manifest: a.Home.join("starter-skills"), Pinned: func(s skill.Skill) bool {
		pins, err := a.Ledger().Pins()
		return err != nil || pins.Cover(s)
	}}
	if err := copies.Sync(set); err != nil {
		reason := "the starter skills could not be brought up to date: " + rootCause(err).Error()
		a.unstocked = []skill.Problem{{Path: filepath.Join(a.Home.Skills(), starter.Category), Reason: reason, Usable: true}}
	}
	a.Home.extraSkills = a.extraDirs()
	a.Library.SetExtra(a.Home.extraSkills)
}

// rootCause drops the path of a temporary file, which would make the same failure look new each time.
func rootCause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// SkillProblems returns all that is wrong with the library's folders.
func (a *App) SkillProblems(ctx context.Context) ([]skill.Problem, error) {
	problems, err := a.Library.Problems(ctx)
	return append(problems, a.unstocked...), err
}

// admitSkills lets commands read the extra folders, and keeps them from writing there.
func (h Home) admitSkills(policy *sandbox.Policy) {
	for _, source := range h.extraSkills {
		// A project's link must not open up what it points at.
		if _, err := os.Stat(source.Dir); err == nil && (source.Project == "" || isWithin(source.Dir, source.Project)) {
			policy.ReadOnly = append(policy.ReadOnly, source.Dir)
			if source.Project == "" && !h.liesIn(source.Dir) {
				policy.Readable = append(policy.Readable, source.Dir)
			}
		}
	}
}

// host is what skills can count on in this session.
func (s *Session) host() skill.Host {
	host := skill.Host{HasTool: s.agent.Door.Tools.Has}
	if s.app.Config.Terminal.Backend == "docker" {
		host.System = "linux"
	}
	if s.app.Config.Terminal.IsRemote() {
		return host // what is installed there cannot be seen from here
	}
	host.HasVariable = func(name string) bool {
		value, _ := s.helper.LookupEnv(name)
		return value != "" || slices.Contains(s.app.Home.secrets.Names(), name)
	}
	host.HasProgram = func(name string) bool {
		path, _ := s.helper.LookupEnv("PATH")
		return slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool {
			info, err := os.Stat(filepath.Join(dir, name))
			return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		})
	}
	return host
}

// libraryNews tells the user, once, of skills that are not being used. It
// follows recall, so that it needs no look at the folders of its own.
type libraryNews struct{ *App }

// Brief implements agent.Briefer. It adds nothing for the model.
func (n libraryNews) Brief(_ context.Context, turn *agent.Turn) (string, error) {
	var told []journal.Body
	if n.project.Undecided() && n.project.Consent == "" {
		turn.Notify(n.project.Unread())
		n.project.Consent = journal.ConsentTold
		told = append(told, &journal.ProjectSkills{Folder: n.project.Folder, Consent: journal.ConsentTold})
	}
	problems, err := n.untold(append(n.Library.KnownProblems(), n.unstocked...))
	const mostShown = 10
	for i, problem := range problems {
		told = append(told, factOf(problem))
		if i < mostShown {
			turn.Notify(problem.String())
		} else if i == mostShown {
			turn.Notify(fmt.Sprintf("`assay skills list` names %s with the skills.", text.Count(len(problems)-i, "more problem")))
		}
	}
	if err != nil || len(told) == 0 {
		return "", err
	}
	return "", n.Store.AppendToHome(told...)
}

func factOf(p skill.Problem) *journal.SkillProblem {
	return &journal.SkillProblem{Path: p.Path, Reason: p.Reason, Stamp: p.Stamp()}
}

func (n libraryNews) untold(problems []skill.Problem) ([]skill.Problem, error) {
	if len(problems) == 0 {
		return nil, nil
	}
	entries, err := n.Store.About(journal.TopicSkillProblems)
	told := map[journal.SkillProblem]bool{}
	for _, entry := range entries {
		if fact, ok := entry.Body.(*journal.SkillProblem); ok {
			told[*fact] = true
		}
	}
	return slices.DeleteFunc(problems, func(p skill.Problem) bool { return told[*factOf(p)] }), err
}
