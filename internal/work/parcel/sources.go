package parcel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/skill/fetch"
	"github.com/assay-agent/assay/internal/snapshot"
)

// Skill packs all of a skill's files, or refuses.
func (p *Packer) Skill(ctx context.Context, s skill.Skill) (Tree, error) {
	dir, err := os.MkdirTemp("", "assay-skill-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := skill.CopyTo(s, dir); err != nil {
		return nil, err
	}
	omitted := len(p.Omitted)
	tree, err := p.Tree(ctx, cases.FolderFiles(dir), nil)
	if err == nil && len(p.Omitted) > omitted {
		err = Staysf("the file %s of the skill %s may hold a secret", p.quote(p.Omitted[omitted]), s.Name)
	}
	return tree, err
}

// UnpackSkill writes what Skill packed to a new folder.
func (t Tree) UnpackSkill(ctx context.Context, maker scratch.Maker, dir string) (skill.Skill, error) {
	omitted, err := maker.Export(ctx, t.Walk, dir)
	if err != nil {
		return skill.Skill{}, err
	} else if len(omitted) > 0 {
		return skill.Skill{}, fmt.Errorf("the skill's file %s holds what is a secret here", omitted[0])
	}
	return skill.Read(dir)
}

// Changed packs what differs between two states of a workspace, less the files that hold secrets in either.
func (p *Packer) Changed(ctx context.Context, start scratch.Files, work *cases.Work) (c Changes, listed []snapshot.Change, err error) {
	if listed, err = work.Changes(); err != nil {
		return c, nil, err
	}
	changed := map[string]bool{}
	for _, change := range listed {
		changed[change.Path] = true
	}
	wanted, omitted := func(name string) bool { return changed[name] }, len(p.Omitted)
	if c.New, err = p.Tree(ctx, work.End, wanted); err != nil || start == nil {
		return c, listed, err
	}
	for _, name := range p.Omitted[omitted:] {
		delete(changed, name) // or it would seem to have been removed
	}
	c.Old, err = p.Tree(ctx, start, wanted)
	return c, listed, err
}

// Repository reads the URL of one that any machine could reach, with a branch, tag or commit after a #.
func Repository(address string) (fetch.Source, error) {
	unfit := errors.New("a repository needs an https or ssh URL with no password, token or query; a worker signs in with its own git settings")
	if parsed, err := url.Parse(address); err == nil && (parsed.RawQuery != "" || parsed.User != nil && strings.Contains(parsed.Scheme, "http")) {
		return fetch.Source{}, unfit
	}
	source, err := fetch.Parse(fetch.Source{Location: address})
	if err != nil || source.Kind != fetch.Git || source.IsLocal() || strings.HasPrefix(strings.ToLower(source.Location), "file:") {
		return source, unfit // the other error may quote a secret
	}
	return source, nil
}

// Checkout returns the files of a repository's commit, without its submodules. It runs nothing that the repository names.
func Checkout(ctx context.Context, address string) (tree Tree, commit string, err error) {
	source, err := Repository(address)
	if err != nil {
		return nil, "", err
	}
	folders, size := map[string]bool{".": true}, int64(0)
	commit, err = fetch.Walk(ctx, source, func(name string, node bundle.Node) (err error) {
		if size += node.Size; size > MaxFileBytes {
			return fmt.Errorf("its files take more than %d MiB", MaxFileBytes>>20)
		} else if node.Submodule || !fs.ValidPath(name) {
			return nil
		}
		at := len(tree)
		for dir := path.Dir(name); !folders[dir]; dir = path.Dir(dir) {
			tree, folders[dir] = slices.Insert(tree, at, File{Path: dir, Mode: fs.ModeDir | 0o755}), true
		}
		f := File{Path: name, Mode: node.Mode}
		if f.Data, err = node.Read(); !f.Mode.IsRegular() {
			f.Target, f.Data = string(f.Data), nil
		}
		tree = append(tree, f)
		return err
	})
	if err == nil {
		err = tree.Check()
	}
	return tree, commit, err
}
