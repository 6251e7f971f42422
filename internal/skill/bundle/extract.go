package bundle

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// File is a regular file in memory.
type File struct {
	Data       []byte
	Executable bool
}

// Files is a folder in memory, by slash-separated path. It has no links.
type Files map[string]File

// Names returns the paths, sorted.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

// Extract reads one folder. A link becomes a copy of what it leads to, which
// must be in the tree. Submodules are not read, and are returned by name.
func (t *Tree) Extract(dir string) (files Files, submodules []string, err error) {
	x := extraction{Tree: t, files: Files{}}
	if err := x.folder(dir, ".", 0); err != nil {
		return nil, nil, err
	}
	return x.files, x.submodules, x.files.checkNames()
}

// maxLinks is how many links one path may pass through.
const maxLinks = 8

type extraction struct {
	*Tree
	files      Files
	submodules []string
	visited    int
	bytes      int64
}

func (x *extraction) folder(from, to string, depth int) error {
	for _, name := range x.below(from) {
		if x.visited++; x.visited > MaxEntries {
			return errTooMany
		}
		as := path.Join(to, strings.TrimPrefix(name, from+"/"))
		target, err := x.resolve(name)
		node, isFile := x.nodes[target]
		switch {
		case err != nil:
		case isFile:
			err = x.file(node, as)
		case len(x.below(target)) == 0:
			err = fmt.Errorf("the link %s leads to nothing", quote(name))
		case depth == maxLinks || target == "." || strings.HasPrefix(name, target+"/"):
			err = fmt.Errorf("the link %s leads in a circle", quote(name))
		default:
			err = x.folder(target, as, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *extraction) file(node Node, as string) error {
	if node.Submodule {
		x.submodules = append(x.submodules, as)
		return nil
	}
	if !node.Mode.IsRegular() {
		return special(as)
	}
	if x.bytes += node.Size; x.bytes > MaxBytes {
		return errTooLarge
	}
	data, err := node.Read()
	x.files[as] = File{data, node.Mode&0o100 != 0}
	return err
}

func special(name string) error {
	return fmt.Errorf("%s is a device, a pipe or a socket, and not a file", quote(name))
}

// resolve follows the links in a path as the kernel would, so a .. after a link goes up from its target.
func (t *Tree) resolve(name string) (string, error) {
	leaves := func() error { return fmt.Errorf("the link %s leads outside it", quote(name)) }
	done, links := ".", 0
	for rest := name; rest != ""; {
		var part string
		part, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, part)
		node := t.nodes[next]
		switch {
		case next == "..":
			return "", leaves()
		case node.Mode&fs.ModeSymlink == 0 && len(next) <= maxPathBytes:
			done = next
			continue
		case links == maxLinks || node.Size > maxPathBytes || len(next) > maxPathBytes:
			return "", fmt.Errorf("the link %s leads in a circle, or too far", quote(name))
		}
		target, err := node.Read()
		if err != nil {
			return "", err
		}
		if isAbsolute(string(target)) {
			return "", leaves()
		}
		links, rest = links+1, string(target)+"/"+rest
	}
	return done, nil
}

// checkNames refuses names that cannot be shown, or that some file system would take for one another.
func (f Files) checkNames() error {
	fold := func(name string) string { return strings.ToLower(norm.NFC.String(name)) }
	names, folded := f.Names(), map[string]string{}
	for _, name := range names {
		if !isPlain(name) {
			return fmt.Errorf("the name %s has a backslash or a character that cannot be shown", quote(name))
		}
		if other, taken := folded[fold(name)]; taken {
			return fmt.Errorf("%s and %s are one name on some systems", quote(other), quote(name))
		}
		folded[fold(name)] = name
	}
	for _, name := range names {
		for dir := path.Dir(fold(name)); dir != "."; dir = path.Dir(dir) {
			if other, taken := folded[dir]; taken {
				return fmt.Errorf("%s is both a file and a folder", quote(other))
			}
		}
	}
	return nil
}
