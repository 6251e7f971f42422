package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/fsutil"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/text"
)

// PackOptions say what goes into a pack, and where it goes.
type PackOptions struct {
	Out     string // an archive by its ending, or else a new folder
	NoCases bool
	Without []string // the starts of the IDs of cases to leave out
	Replace bool     // an archive that is at Out
}

// Packed is a portable skill that has been written.
type Packed struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Hash    string `json:"hash"`
	Path    string `json:"path"`
	share.Seals
	Files []SharedFile `json:"files"` // all that leaves, apart from the manifest and signatures
	Cases []SharedCase `json:"cases,omitempty"`
	Notes []string     `json:"notes,omitempty"`

	pack share.Pack
}

// PackSkill writes a skill with its cases. With signing it signs that too.
func (a *App) PackSkill(ctx context.Context, s skill.Skill, opts PackOptions, signing *Signing) (*Packed, error) {
	top := cmp.Or(skill.Slug(path.Base(s.ID)), "skill")
	p := &Packed{Name: s.Name, Path: cmp.Or(opts.Out, top+".tar.gz")}
	format, _ := bundle.FormatNamed(p.Path)
	if _, err := os.Lstat(p.Path); err == nil && (format == "" || !opts.Replace) {
		return nil, Usagef("Name another with --out, or overwrite an archive with --replace.", "%s is there already", p.Path)
	}
	if err := a.gather(ctx, s, opts, p); err != nil {
		return nil, err
	}
	p.pack.Seal()
	if err := a.finishPack(p, top, signing); err != nil {
		return nil, err
	}
	if err := writePack(p, format, top); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", p.Path, rootCause(err))
	}
	return p, nil
}

func writePack(p *Packed, format bundle.Format, top string) error {
	if format == "" {
		return p.pack.WriteTo(p.Path)
	}
	data, err := p.pack.Archive(format, top)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(p.Path, data, 0o644)
}

// gather lays the pack out and reads it as install would, so that no pack is made which install refuses.
func (a *App) gather(ctx context.Context, s skill.Skill, opts PackOptions, p *Packed) error {
	shelf, err := a.shelf()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "assay-pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := skill.CopyTo(s, dir); err != nil {
		return err
	}
	if !opts.NoCases {
		if err := a.gatherCases(ctx, shelf, s, opts.Without, filepath.Join(dir, share.CasesDir), p); err != nil {
			return err
		}
	}
	tree, err := bundle.ReadFolder(dir)
	if err == nil {
		p.pack.Files, _, err = tree.Extract(".")
	}
	if err != nil {
		return &Problem{Cause: fmt.Sprintf("cannot pack %s: %v", s.Ref, err), Advice: "Mend its folder, or leave cases out with --without-case or --no-cases."}
	}
	for _, name := range p.pack.Names() {
		file := snapshot.File{Path: name, Copy: func(w io.Writer) error {
			_, err := io.Copy(w, bytes.NewReader(p.pack.Files[name].Data))
			return err
		}}
		if secret, err := shelf.Maker.Screen(file, io.Discard); err != nil {
			return err
		} else if secret || binaryHoldsSecret(shelf.Maker.Secrets, p.pack.Files[name].Data) {
			return &Problem{Cause: fmt.Sprintf("cannot pack %s: %s holds a secret", s.Ref, name), Advice: "Take it out first. In a text, `assay secrets scan` shows the lines."}
		}
	}
	return nil
}

// gatherCases takes only the cases that were solved with the skill or list it. Each holds a
// workspace, so it is not enough that a task has the skill's name among its words.
func (a *App) gatherCases(ctx context.Context, shelf cases.Shelf, s skill.Skill, without []string, dir string, p *Packed) error {
	records, err := a.Ledger().Judge(s)
	if err != nil {
		return err
	}
	all, _, err := shelf.List(ctx)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(c Case) bool { return !c.Lists(s.Name, s.ID) })
	for _, start := range without {
		named := func(c Case) bool { return start != "" && strings.HasPrefix(c.ID, start) }
		if !slices.ContainsFunc(all, named) {
			return Usagef("`assay cases list` shows the ids.", "%s has no case %q to leave out", s.Ref, start)
		}
		all = slices.DeleteFunc(all, named)
	}
	for _, c := range all {
		errLink := errors.New("link")
		if err := c.Start(ctx, func(f snapshot.File) error {
			if f.Mode&fs.ModeSymlink != 0 && !f.LeftOut {
				p.Notes = append(p.Notes, fmt.Sprintf("Case %s is left out, since its %s is a link, which cannot travel.", c.ID, f.Path))
				return errLink
			}
			return nil
		}); errors.Is(err, errLink) {
			continue
		}
		fitted := c.From == fittedMark || records[0].LearnedFrom(c.ID, c.From)
		if c.Skills, c.From = []string{s.Name}, ""; fitted {
			c.From = fittedMark
		}
		omitted, err := cases.Write(ctx, shelf.Maker, c, filepath.Join(dir, c.ID))
		held := withholding{secrets: shelf.Maker.Secrets, files: filepath.Join(dir, c.ID, cases.FilesDir), origin: c.Origin, secret: omitted}
		if err == nil {
			err = held.sweep()
		}
		if err != nil {
			return fmt.Errorf("cannot pack case %s: %w", c.ID, err)
		}
		p.noteLeftOut(c.ID, "for holding secrets", held.secret)
		p.noteLeftOut(c.ID, "since git ignores them", held.ignored)
		p.Cases = append(p.Cases, SharedCase{c.ID, c.Task, c.Check, fitted, true})
	}
	return nil
}

func (p *Packed) noteLeftOut(id, why string, names []string) {
	if len(names) > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("Left out of case %s, %s: %s", id, why, text.Line(strings.Join(names, ", "), 400)))
	}
}
