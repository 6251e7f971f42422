package skill

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// Include copies all of another skill's files into a new folder below parent. It
// returns the path there of its SKILL.md, renamed so that nothing takes it for a skill.
func (r *Revision) Include(other Skill, parent string) (file string, err error) {
	dir := vacant(filepath.Join(r.copy.Dir(), parent, path.Base(other.ID)))
	folder, err := localName(r.copy, dir)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(r.copy.Dir())
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(folder, 0o755); err != nil { // fails if a link leads out of the copy
		return "", err
	}
	if err := CopyTo(other, dir); err != nil {
		return "", err
	}
	name := "original.md"
	for n := 2; exists(filepath.Join(dir, name)); n++ {
		name = fmt.Sprintf("original-%d.md", n)
	}
	file = path.Join(folder, name)
	return file, root.Rename(path.Join(folder, filepath.Base(other.Path)), file)
}
