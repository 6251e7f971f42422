package app

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/fetch"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/text"
)

// SourceOptions say where a skill comes from, and what it must be.
type SourceOptions struct {
	Location string
	Ref      string
	Path     string
	Archive  bool   // the URL is an archive's, though it does not end like one
	Hash     string // that the skill, or its archive, must have
	SignedBy string // the name of a trusted signer, or a fingerprint
}

// openSource is a fetched source.
type openSource struct {
	fetch.Source
	fetch.Fetched
}

func (a *App) openSource(ctx context.Context, o SourceOptions) (openSource, error) {
	if strings.Contains(o.Location, "://") && len(a.Home.secrets.Find(o.Location)) > 0 {
		return openSource{}, Usagef("Use a git credential helper, or download the archive yourself.", "the URL holds a secret, and a skill's source is recorded")
	}
	if digits := o.digits(); o.Hash != "" && (len(digits) != 64 || strings.Trim(digits, "0123456789abcdef") != "") {
		return openSource{}, Usagef("`assay skills install --dry-run SOURCE` shows it.", "--hash must be a whole SHA-256, of 64 hex digits")
	}
	given := fetch.Source{Location: o.Location, Ref: o.Ref, Path: o.Path}
	if o.Archive {
		given.Kind = fetch.Archive
	}
	source, err := fetch.Parse(given)
	if err != nil {
		return openSource{}, Usagef("", "%v", err)
	}
	fetched, err := fetch.Get(ctx, source, nil)
	if err != nil {
		return openSource{}, fmt.Errorf("cannot use %s: %w", source.Location, err)
	}
	return openSource{source, fetched}, nil
}

func (o SourceOptions) digits() string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(o.Hash)), share.HashPrefix)
}

// skills returns the folders of the source's skills. Its Path may leave out an archive's top folder.
func (s openSource) skills() ([]string, error) {
	found := s.Skills(s.Path)
	if len(found) == 0 {
		found = s.Skills(path.Join(s.Top(), s.Path))
	}
	if len(found) > 0 {
		return found, nil
	}
	if others := s.Skills("."); len(others) > 0 {
		return nil, Usagef(listFolders(others), "%s has no skill in %s", s.Location, s.Path)
	}
	return nil, Usagef("A skill is a folder with a "+skill.FileName+".", "%s holds no skill", s.Location)
}

func listFolders(folders []string) string {
	return "It has: " + text.Line(strings.Join(folders, ", "), 2000)
}

// choose returns the skills that the user named by folder, all of them, or the only one.
func (s openSource) choose(names []string, all bool) (chosen []string, err error) {
	found, err := s.skills()
	if err != nil || all || len(names) == 0 && len(found) == 1 {
		return found, err
	}
	if len(names) == 0 {
		return nil, Usagef(listFolders(found)+"\nChoose with --skill NAME, or take them with --all.", "%s holds %d skills", s.Location, len(found))
	}
	for _, name := range names {
		fitting := slices.DeleteFunc(slices.Clone(found), func(dir string) bool {
			return !strings.HasSuffix("/"+dir, "/"+name) && skill.Slug(s.nameOf(dir)) != skill.Slug(name)
		})
		if slices.Contains(found, name) {
			fitting = []string{name}
		}
		if len(fitting) != 1 {
			return nil, Usagef(listFolders(found), "%q fits %s of %s", name, text.Count(len(fitting), "skill"), s.Location)
		}
		if !slices.Contains(chosen, fitting[0]) {
			chosen = append(chosen, fitting[0])
		}
	}
	return chosen, nil
}

// refind returns the folder of a skill that was at was. A release's top folder changes with its number.
func (s openSource) refind(was, name string) (string, error) {
	if slices.Contains(s.Skills(was), was) && s.Path == "." {
		return was, nil
	}
	found, err := s.skills()
	if err != nil {
		return "", err
	}
	named := slices.DeleteFunc(slices.Clone(found), func(dir string) bool {
		return path.Base(dir) != path.Base(was) && skill.Slug(path.Base(dir)) != name
	})
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(named) == 1:
		return named[0], nil
	}
	return "", Usagef(listFolders(found)+"\nName its folder with --path.", "%s no longer has a skill in %s", s.Location, was)
}

func (s openSource) nameOf(dir string) string {
	if dir == "." {
		return s.Name()
	}
	return path.Base(dir)
}

// pack reads one skill into memory, and says what it had to leave out.
func (s openSource) pack(dir string) (p share.Pack, notes []string, err error) {
	files, submodules, err := s.Extract(dir)
	if err != nil {
		return p, nil, fmt.Errorf("cannot use %s of %s: %w", s.nameOf(dir), s.Location, err)
	}
	for _, name := range submodules {
		notes = append(notes, name+" is a git submodule, which is not fetched.")
	}
	return share.Pack{Files: files}, notes, nil
}

// verifyPack checks a pack's seals against the user's list of signers.
func (a *App) verifyPack(p share.Pack, name, advice string) (seals share.Seals, notes []string, err error) {
	trusted, notes, err := a.Home.Signers().List()
	if err != nil {
		return seals, nil, err
	}
	seals, err = p.Verify(trusted, a.Store.Now())
	if tampered, ok := errors.AsType[share.Tampered](err); ok {
		err = &Problem{Cause: fmt.Sprintf("the skill %s has been tampered with since it was signed or packed: %v", name, tampered), Advice: advice}
	}
	return seals, notes, err
}
