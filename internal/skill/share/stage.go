package share

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

// Stage writes the content into a new folder within dir, named as it would be
// in a library, and reads it as a skill. fallback names one that gives no name.
func (p Pack) Stage(dir, fallback string) (s skill.Skill, version string, err error) {
	const unnamed = "(unnamed)"
	content := p.Content()
	for name, file := range content {
		// Zips from Windows have no modes. A case's count towards its ID, so they stay.
		if bytes.HasPrefix(file.Data, []byte("#!")) && !strings.HasPrefix(name, CasesDir+"/") {
			file.Executable = true
			content[name] = file
		}
	}
	if err := content.WriteTo(filepath.Join(dir, unnamed)); err != nil {
		return s, "", err
	}
	if s, err = skill.Read(filepath.Join(dir, unnamed)); err != nil {
		return s, "", err
	}
	if s.Name == unnamed {
		s.Name = fallback
	}
	folder := skill.Slug(s.Name)
	if folder == "" || utf8.RuneCountInString(folder) > skill.MaxName {
		return s, "", fmt.Errorf("%q cannot name a skill; it needs a name of 1 to %d letters, digits and hyphens", text.Line(s.Name, 2*skill.MaxName), skill.MaxName)
	}
	if err := os.Rename(s.Dir(), filepath.Join(dir, folder)); err != nil {
		return s, "", err
	}
	if s, err = skill.Read(filepath.Join(dir, folder)); err != nil {
		return s, "", err
	}
	version, err = skill.Version(s)
	return s, version, err
}
