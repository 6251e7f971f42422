package skill

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The limits of one skill's folder.
const (
	MaxFiles       = 5000
	MaxFolderBytes = 64 << 20
)

// Files lists the skill's support files, as paths within its folder.
func Files(s Skill) ([]string, error) {
	files, err := allFiles(s)
	return slices.DeleteFunc(files, isSkillFile), err
}

// allFiles does not follow links to folders, so it cannot loop.
func allFiles(s Skill) ([]string, error) {
	var files []string
	seen := 0
	err := fs.WalkDir(os.DirFS(s.Dir()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch seen++; {
		case err != nil:
			return fmt.Errorf("in %s: %w", s.Dir(), err)
		case seen > MaxFiles:
			return fmt.Errorf("the folder of %s holds over %d files; move some out of it", s.Name, MaxFiles)
		case name != "." && (isClutter(entry.Name()) || strings.HasPrefix(entry.Name(), ".new-")):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

func tooHeavy(s Skill) error {
	return fmt.Errorf("the folder of %s holds over %d MiB; move the large files out of it", s.Name, MaxFolderBytes>>20)
}

// measure returns why the skill's folder is too large for Version, without reading any file.
func measure(s Skill) error {
	files, err := allFiles(s)
	total := int64(0)
	for _, name := range files {
		if info, err := os.Stat(filepath.Join(s.Dir(), name)); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
	}
	if err == nil && total > MaxFolderBytes {
		return tooHeavy(s)
	}
	return err
}

// Version is a hash of the names and contents of the skill's files. It is the
// same wherever the folder is, and ignores what tools leave there, such as
// .git and __pycache__.
func Version(s Skill) (string, error) {
	files, err := allFiles(s)
	if err != nil {
		return "", err
	}
	version, total := sha256.New(), int64(0)
	for _, name := range files {
		path := filepath.Join(s.Dir(), name)
		content := sha256.New()
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			target, _ := os.Readlink(path) // a pipe or a socket counts by name alone
			content.Write([]byte(target))
		} else if total += info.Size(); total > MaxFolderBytes {
			return "", tooHeavy(s)
		} else if err := copyFile(content, path, info.Size()); err != nil {
			return "", err
		}
		fmt.Fprintf(version, "%s\x00%x\n", name, content.Sum(nil))
	}
	const shown = 16
	return hex.EncodeToString(version.Sum(nil)[:shown]), nil
}

func copyFile(to io.Writer, path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, io.LimitReader(file, size))
	return err
}

// ReadFile returns the text of one of the skill's files. Neither the name nor
// a link can lead out of its folder.
func ReadFile(s Skill, name string) (string, error) {
	name, err := localName(s, name)
	if err != nil {
		return "", err
	}
	if isSkillFile(name) {
		return readSource(s.Path)
	}
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return "", err
	}
	defer root.Close()
	content, err := readText(root.OpenFile, name)
	if err != nil {
		return "", fmt.Errorf("cannot read %s of skill %s: %w", name, s.Name, err)
	}
	return content, nil
}

// localName returns name as a clean path within the skill's folder.
func localName(s Skill, name string) (string, error) {
	local := filepath.Clean(strings.TrimPrefix(name, s.Dir()+"/"))
	if local == "." || !filepath.IsLocal(local) {
		return "", fmt.Errorf("%q is not a file inside the skill's folder; give a path such as references/notes.md", name)
	}
	return local, nil
}

// hashOf tells apart the versions of a file that cannot be shown.
func hashOf(s Skill, name string) string {
	content := sha256.New()
	_ = copyFile(content, filepath.Join(s.Dir(), name), MaxFolderBytes) // one that cannot be read counts as empty
	return hex.EncodeToString(content.Sum(nil)[:8])
}
