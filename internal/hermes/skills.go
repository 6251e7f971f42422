package hermes

import (
	"cmp"
	"context"
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/trust"
)

// Skill is a skill of a Hermes home, with what Hermes has on record about it.
type Skill struct {
	skill.Skill // with its body

	Owner  trust.Owner // OwnerBundled is a copy as Hermes shipped it; an edited one is the user's
	Edited bool        // Hermes shipped it, and it has been changed since
	Source string      // where an installed one came from

	Pinned, Locked bool
	Archived       bool // it lies in .archive, and its ID is its folder there

	Uses, Patches                       int
	Created, LastUsed, Patched, Retired time.Time // zero if unknown
}

type usageRecord struct {
	CreatedBy    string `json:"created_by"`
	AgentCreated bool   `json:"agent_created"`
	Uses         int    `json:"use_count"`
	Views        int    `json:"view_count"`
	Patches      int    `json:"patch_count"`
	Created      string `json:"created_at"`
	LastUsed     string `json:"last_used_at"`
	LastViewed   string `json:"last_viewed_at"`
	Patched      string `json:"last_patched_at"`
	Archived     string `json:"archived_at"`
	Pinned       bool   `json:"pinned"`
	Locked       bool   `json:"locked"`
}

type hubRecord struct {
	Source     string `json:"source"`
	Identifier string `json:"identifier"`
	Path       string `json:"install_path"`
	Installed  string `json:"installed_at"`
}

// skillRecords is what the files beside the skills say, by name.
type skillRecords struct {
	usage   map[string]usageRecord
	hub     map[string]hubRecord // by folder too
	bundled map[string]string    // the hash as shipped, or "" in an old manifest
}

// Skills returns the home's skills in the order of their IDs, and then the archived ones.
func (h Home) Skills(ctx context.Context) ([]Skill, []Problem) {
	records, problems := h.skillRecords()
	root := h.Path("skills")
	library := skill.Open(root, "")
	defer library.Close()
	live, err := library.List(ctx)
	if err != nil {
		problems = append(problems, ProblemOf(root, err))
	}
	faults, _ := library.Problems(ctx) // List has given the same error
	var skills []Skill
	for _, s := range live {
		if s, err = s.Whole(); err != nil {
			problems = append(problems, ProblemOf(s.Path, err))
			continue
		}
		skills = append(skills, records.describe(s))
	}
	for _, fault := range faults {
		if !fault.Usable {
			problems = append(problems, Problem{fault.Path, fault.Reason})
		}
	}
	archive, err := os.ReadDir(filepath.Join(root, ".archive"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, ProblemOf(filepath.Join(root, ".archive"), err))
	}
	for _, entry := range archive {
		dir := filepath.Join(root, ".archive", entry.Name())
		if entry.Type().IsRegular() {
			continue
		}
		s, err := skill.Read(dir)
		if err != nil {
			problems = append(problems, ProblemOf(dir, err))
			continue
		}
		archived := records.describe(s)
		archived.Archived = true
		skills = append(skills, archived)
	}
	return skills, problems
}

func (h Home) skillRecords() (r skillRecords, problems []Problem) {
	var lock struct{ Installed map[string]hubRecord }
	read := func(name string, parse func(source string) error) {
		source, err := h.ReadText("skills", name)
		if err == nil && strings.TrimSpace(source) != "" {
			err = parse(source)
		}
		if _, partly := errors.AsType[*json.UnmarshalTypeError](err); partly {
			err = errors.New("a value in it has an unknown form, and was left out")
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, ProblemOf(h.Path("skills", name), err))
		}
	}
	r.hub, r.bundled = map[string]hubRecord{}, map[string]string{}
	read(".usage.json", func(source string) error { return json.Unmarshal([]byte(source), &r.usage) })
	read(".hub/lock.json", func(source string) error { return json.Unmarshal([]byte(source), &lock) })
	read(".bundled_manifest", func(source string) error {
		for line := range strings.Lines(source) {
			name, hash, _ := strings.Cut(line, ":")
			r.bundled[strings.TrimSpace(name)] = strings.TrimSpace(hash)
		}
		return nil
	})
	for name, record := range lock.Installed {
		r.hub[name], r.hub[path.Clean(record.Path)] = record, record
	}
	return r, problems
}

func (r skillRecords) describe(s skill.Skill) Skill {
	use, _ := recordOf(r.usage, s)
	found := Skill{
		Skill: s, Owner: trust.OwnerUser, Pinned: use.Pinned, Locked: use.Locked, Uses: max(use.Uses, use.Views, 0), Patches: use.Patches,
		Created: isoTime(use.Created), LastUsed: isoTime(use.LastUsed), Patched: isoTime(use.Patched), Retired: isoTime(use.Archived),
	}
	if viewed := isoTime(use.LastViewed); viewed.After(found.LastUsed) {
		found.LastUsed = viewed
	}
	hub, installed := recordOf(r.hub, s)
	switch shipped, bundled := recordOf(r.bundled, s); {
	case installed || use.CreatedBy == "installed":
		found.Owner, found.Source = trust.OwnerInstalled, cmp.Or(hub.Identifier, hub.Source)
		found.Created = cmp.Or(isoTime(hub.Installed), found.Created)
	case bundled && (shipped == "" || shipped == shippedHash(s.Dir(), false) || shipped == shippedHash(s.Dir(), true)):
		found.Owner = trust.OwnerBundled
	case bundled:
		found.Edited = true
	case use.CreatedBy == "agent" || use.AgentCreated:
		found.Owner = trust.OwnerAgent
	}
	return found
}

func recordOf[T any](records map[string]T, s skill.Skill) (record T, ok bool) {
	for _, key := range []string{s.Name, s.ID, path.Base(s.ID)} {
		if record, ok = records[key]; ok {
			break
		}
	}
	return record, ok
}

// shippedHash is the hash that Hermes's manifest holds for a folder. Running a script leaves files that are no edit.
func shippedHash(dir string, withLeftovers bool) string {
	hash, seen := md5.New(), 0
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read gives another hash
		if seen++; err != nil || seen > skill.MaxFiles {
			return fs.SkipAll
		}
		if !withLeftovers && skill.Ignored(entry.Name()) {
			if entry.IsDir() {
				return fs.SkipDir
			}
		} else if file, err := openRegular(filepath.Join(dir, name)); err == nil {
			_, _ = io.WriteString(hash, name)
			_, _ = io.Copy(hash, io.LimitReader(file, skill.MaxFolderBytes))
			return file.Close()
		}
		return nil
	})
	return hex.EncodeToString(hash.Sum(nil))
}
