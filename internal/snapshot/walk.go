package snapshot

import (
	"context"
	"io"
	"io/fs"
)

// A File is one path of a snapshot.
type File struct {
	Path    string      // relative to the workspace
	Mode    fs.FileMode // of a regular file, a folder or a symlink
	Target  string      // of a symlink
	LeftOut bool        // it was there and was not stored, so it has only a Path

	// Copy writes a regular file's contents, in pieces. It works only during the visit.
	Copy func(io.Writer) error
}

// Walk visits every path of a snapshot in order of name, each folder before its contents.
func (s *Store) Walk(ctx context.Context, id ID, visit func(File) error) error {
	o, err := s.acquire(ctx, shared)
	if err != nil {
		return err
	}
	defer o.release()
	root, err := o.root(id)
	if err != nil {
		return err
	}
	return o.walk(ctx, "", root, visit)
}

func (o *objects) walk(ctx context.Context, prefix string, dir *entry, visit func(File) error) error {
	entries, err := o.list(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := &entries[i]
		f := File{Path: prefix + e.name, Mode: e.fileMode().Perm()}
		switch e.kind {
		case file:
			f.Copy = func(w io.Writer) error { return o.copy(w, e) }
		case folder:
			f.Mode |= fs.ModeDir
		case symlink:
			f.Mode, f.Target = fs.ModeSymlink, e.data
		default:
			f = File{Path: f.Path, LeftOut: true}
		}
		if err = ctx.Err(); err == nil {
			err = visit(f)
		}
		if err == nil {
			err = o.walk(ctx, f.Path+"/", e, visit)
		}
	}
	return err
}
