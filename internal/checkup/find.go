package checkup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/skill"
)

// sharedDirs are where other agents keep skills, in a user's home folder or in a project.
var sharedDirs = []string{".agents/skills", ".claude/skills", ".codex/skills", ".hermes/skills"}

// Find returns the homes and the folders of skills that are in the usual places.
func Find(assayHome string) (targets []Target) {
	if kindOf(assayHome) != Folder || exists(assayHome, "skills") {
		targets = withProfiles(Assay, assayHome)
	}
	if home, err := hermes.Find(""); err == nil {
		targets = append(targets, withProfiles(Hermes, home.Dir)...)
	}
	user, _ := os.UserHomeDir()
	here, _ := os.Getwd()
	for _, dir := range slices.Concat(existing(user, sharedDirs...), existing(here, sharedDirs...), existing(here, "skills")) {
		taken := slices.ContainsFunc(targets, func(t Target) bool { return same(t.Dir, dir) || same(filepath.Join(t.Dir, "skills"), dir) })
		if !taken {
			targets = append(targets, Target{Kind: Folder, Dir: dir})
		}
	}
	return targets
}

// At returns what a folder is: a home with its profiles, or skills.
func At(dir string) []Target {
	if kind := kindOf(dir); kind != Folder {
		return withProfiles(kind, dir)
	}
	return []Target{{Kind: Folder, Dir: dir}}
}

func kindOf(dir string) Kind {
	switch {
	case exists(dir, "assay.db", "starter-skills"):
		return Assay
	case exists(dir, "state.db", "skills/.bundled_manifest", "skills/.usage.json"):
		return Hermes
	case exists(dir, skill.FileName) || !exists(dir, "skills", "memories", "SOUL.md", "cron/jobs.json", ".env", "profiles"):
		return Folder // any project may have a config.toml or config.yaml
	case exists(dir, "config.toml"):
		return Assay
	case hermes.IsHome(dir):
		return Hermes
	}
	return Folder
}

func withProfiles(kind Kind, dir string) []Target {
	targets := []Target{{Kind: kind, Dir: dir}}
	if filepath.Base(filepath.Dir(dir)) == "profiles" {
		targets[0].Profile = filepath.Base(dir)
	}
	entries, _ := os.ReadDir(filepath.Join(dir, "profiles")) // Subject.CheckProfiles reports a failure
	for _, entry := range entries {
		profile := filepath.Join(dir, "profiles", entry.Name())
		if info, err := os.Stat(profile); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			targets = append(targets, Target{Kind: kind, Dir: profile, Profile: entry.Name()})
		}
	}
	return targets
}

// CheckProfiles notes a folder of profiles that could not be listed.
func (s *Subject) CheckProfiles() {
	if _, err := os.ReadDir(filepath.Join(s.Dir, "profiles")); !os.IsNotExist(err) {
		s.Missed("profiles", err)
	}
}

// program is how a shell calls the target's agent on this very home, whatever profile is active.
func (t Target) program() string {
	if t.Kind == Folder {
		return ""
	}
	name, root := string(t.Kind), t.Dir
	if t.Profile != "" {
		root = filepath.Dir(filepath.Dir(t.Dir))
	}
	user, _ := os.UserHomeDir()
	if variable := strings.ToUpper(name) + "_HOME"; !same(root, cmp.Or(os.Getenv(variable), filepath.Join(user, "."+name))) {
		if Command(name, root) == "" {
			return ""
		}
		name = variable + "=" + quote(root) + " " + name
	}
	if t.Profile != "" || exists(root, "active_profile") {
		return Command(name, "-p", cmp.Or(t.Profile, "default"))
	}
	return name
}

func existing(dir string, names ...string) (paths []string) {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil && dir != "" {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func exists(dir string, names ...string) bool { return len(existing(dir, names...)) > 0 }

func same(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
