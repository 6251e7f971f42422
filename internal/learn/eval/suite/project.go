package suite

import (
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/snapshot"
)

//go:embed projects
var projects embed.FS

// project is a variant while its family builds it.
type project struct {
	family      string
	house, data dice // house rolls the same in every variant
	late        bool // it is in the second half of the run

	task     string
	start    files
	changes  files    // what the task does to them; an empty file is one that goes
	judged   []string // patterns of the files that the check reads
	solution []string
}

func newProject(family string, house, data dice) *project {
	return &project{family: family, house: house, data: data, start: files{}, changes: files{}}
}

// furnish adds the family's fixed files, with each {{name}} replaced. Its arguments are names and values in turn.
func (p *project) furnish(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		pairs[i] = "{{" + pairs[i] + "}}"
	}
	root, fill := "projects/"+p.family, strings.NewReplacer(pairs...)
	_ = fs.WalkDir(projects, root, func(name string, _ fs.DirEntry, _ error) error { // embedded files can be read
		if content, err := projects.ReadFile(name); err == nil {
			p.start[name[len(root)+1:]] = fill.Replace(string(content))
		}
		return nil
	})
}

// check compares a checksum of the judged files' names and lines, so reading it does not give the answer.
func (p *project) check() string {
	end := maps.Clone(p.start)
	maps.Copy(end, p.changes)
	var lines []string
	for name, content := range end {
		if slices.ContainsFunc(p.judged, func(pattern string) bool { ok, _ := path.Match(pattern, name); return ok }) {
			for i, line := range slices.Collect(strings.Lines(content)) {
				lines = append(lines, fmt.Sprintf("%s:%d:%s", name, i+1, line))
			}
		}
	}
	slices.Sort(lines)
	listing := strings.Join(lines, "")
	return fmt.Sprintf("grep -sn '' %s /dev/null | LC_ALL=C sort | cksum | grep -qx '%d %d'", strings.Join(p.judged, " "), cksum(listing), len(listing))
}

// cksum is the CRC of the POSIX program.
func cksum(data string) (crc uint32) {
	message := []byte(data)
	for n := len(data); n > 0; n >>= 8 {
		message = append(message, byte(n))
	}
	for _, b := range message {
		crc ^= uint32(b) << 24
		for range 8 {
			crc = crc<<1 ^ crc>>31*0x04c11db7
		}
	}
	return ^crc
}

// files are contents by path.
type files map[string]string

// add appends a line to a file.
func (f files) add(name, format string, args ...any) { f[name] += fmt.Sprintf(format, args...) + "\n" }

// extend has the task append a line to a file.
func (p *project) extend(name, format string, args ...any) {
	p.changes[name] = p.start[name]
	p.changes.add(name, format, args...)
}

// walk is a scratch.Files.
func (f files) walk(_ context.Context, visit func(snapshot.File) error) error {
	entries := map[string]snapshot.File{}
	for name, content := range f {
		file := snapshot.File{Path: name, Mode: 0o644, Copy: func(w io.Writer) error { _, err := io.WriteString(w, content); return err }}
		if strings.HasPrefix(content, "#!") {
			file.Mode = 0o755
		}
		entries[name] = file
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			entries[dir] = snapshot.File{Path: dir, Mode: fs.ModeDir | 0o755}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := visit(entries[name]); err != nil {
			return err
		}
	}
	return nil
}
