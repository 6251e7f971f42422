package parcel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/text"
)

const maxPathBytes = 4096

// File is a file, a folder or a link.
type File struct {
	Path   string      `json:"path"`
	Mode   fs.FileMode `json:"mode"`
	Target string      `json:"target,omitempty"`
	Data   []byte      `json:"data,omitempty"`
}

// Tree is the contents of a folder, each folder before what it holds.
type Tree []File

// Packer makes trees, which share one job's room.
type Packer struct {
	Maker  scratch.Maker
	Origin string // the real workspace, if there is one
	Spare  bool   // its dependency folders are not needed where it goes

	Omitted []string // the files that were left out for their secrets, as they are from any scratch copy

	used int
}

// Text refuses words that hold a secret.
func (p *Packer) Text(what string, texts ...string) error {
	if found := p.Maker.Secrets.Find(strings.Join(texts, "\n")); len(found) > 0 {
		return Staysf("%s holds a secret (%s)", what, found[0].Name)
	}
	return nil
}

// Tree packs every folder, and the wanted files, or with nil all of them.
func (p *Packer) Tree(ctx context.Context, files scratch.Files, wanted func(name string) bool) (tree Tree, err error) {
	err = files(ctx, func(f snapshot.File) error {
		switch {
		case f.LeftOut && !p.Spare && scratch.Lends(p.Origin, f.Path):
			return Staysf("it needs %s, which is only on this machine", p.quote(f.Path))
		case f.LeftOut, wanted != nil && !f.Mode.IsDir() && !wanted(f.Path):
			return nil
		}
		packed := File{Path: f.Path, Mode: f.Mode & (fs.ModeType | fs.ModePerm), Target: p.relative(f)}
		if f.Mode.IsRegular() {
			data := &bounded{room: MaxFileBytes - p.used}
			switch secret, err := p.Maker.Screen(f, data); {
			case data.room < 0:
				return Staysf("its files take more than %d MiB", MaxFileBytes>>20)
			case err != nil:
				return err
			case secret:
				p.Omitted = append(p.Omitted, f.Path)
				return nil
			}
			packed.Data = data.held.Bytes()
			p.used += len(packed.Data)
		}
		// A scratch copy takes binary files and names unread, since it goes nowhere.
		unread := []string{f.Path, packed.Target}
		if bytes.IndexByte(packed.Data, 0) >= 0 {
			unread = append(unread, string(packed.Data))
		}
		tree = append(tree, packed)
		return p.Text(p.quote(f.Path), unread...)
	})
	if err != nil {
		return nil, err
	}
	if err := tree.Check(); err != nil {
		return nil, Staysf("%v", err)
	}
	return tree, nil
}

func (p *Packer) quote(name string) string { return text.Line(p.Maker.Secrets.Text(name), 200) }

// relative mends a link that names the real workspace.
func (p *Packer) relative(f snapshot.File) string {
	if p.Origin != "" && strings.HasPrefix(f.Target, p.Origin+"/") {
		if target, err := filepath.Rel(filepath.Join(p.Origin, path.Dir(f.Path)), f.Target); err == nil {
			return target
		}
	}
	return f.Target
}

type bounded struct {
	held bytes.Buffer
	room int
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, io.ErrShortWrite
	}
	return b.held.Write(p)
}

// Check returns why a tree may not be unpacked. Nothing in one that passes leads out of its folder.
func (t Tree) Check() error {
	if len(t) > snapshot.DefaultMaxFiles {
		return fmt.Errorf("it holds more than %d files", snapshot.DefaultMaxFiles)
	}
	kinds, size := map[string]fs.FileMode{".": fs.ModeDir}, 0
	for _, f := range t {
		_, repeated := kinds[f.Path]
		kind, fault := f.Mode&^fs.ModePerm, ""
		switch size += len(f.Data); {
		case size > MaxFileBytes:
			return fmt.Errorf("its files take more than %d MiB", MaxFileBytes>>20)
		case !IsPath(f.Path):
			fault = "is not a plain path within the workspace"
		case repeated:
			fault = "is there twice"
		case kinds[path.Dir(f.Path)] != fs.ModeDir:
			fault = "is not in a folder"
		case kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink:
			fault = "is not a plain file, a folder or a link"
		case kind == fs.ModeSymlink && !staysWithin(f.Path, f.Target):
			fault = "is a link that may lead out of the workspace"
		}
		if fault != "" {
			return fmt.Errorf("%q %s", text.Line(f.Path, 200), fault)
		}
		kinds[f.Path] = kind
	}
	return nil
}

// IsPath reports whether a name is a path below a folder, and outside any repository's own files.
func IsPath(name string) bool {
	return fs.ValidPath(name) && name != "." && len(name) <= maxPathBytes && !strings.ContainsRune(name, 0) &&
		!slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
}

// staysWithin allows ".." only at the start, where it climbs real folders. After a name it could climb from another link's target.
func staysWithin(link, target string) bool {
	depth, descended := strings.Count(link, "/"), false
	for part := range strings.SplitSeq(target, "/") {
		switch part {
		case "", ".":
		case "..":
			if depth--; depth < 0 || descended {
				return false
			}
		default:
			descended = true
		}
	}
	return target != "" && !path.IsAbs(target)
}

// Walk is the tree as scratch.Files. It visits nothing of one that does not pass Check.
func (t Tree) Walk(ctx context.Context, visit func(snapshot.File) error) error {
	err := t.Check()
	for i := 0; i < len(t) && err == nil; i++ {
		write := func(w io.Writer) error { _, err := w.Write(t[i].Data); return err }
		if err = ctx.Err(); err == nil {
			err = visit(snapshot.File{Path: t[i].Path, Mode: t[i].Mode, Target: t[i].Target, Copy: write})
		}
	}
	return err
}
