package skill

import (
	"errors"
	"os"
	"path/filepath"
)

// maskedMark, beside a kept version, says that its files are not the real ones.
const maskedMark = "masked"

// ErrHoldsSecret is the error of a version that is kept only with its secrets masked.
var ErrHoldsSecret = errors.New("that version holds a secret, which is never copied; `assay secrets scan --fix` moves it into the vault")

// maskKept keeps a secret in a skill from spreading to the history. staged holds the copy s.
func (l *Library) maskKept(s Skill, staged string) error {
	files, err := allFiles(s)
	if err != nil || l.Mask == nil {
		return err
	}
	for _, name := range files {
		content, err := ReadFile(s, name)
		if err != nil {
			continue // not text, or a link
		}
		if masked := l.Mask(content); masked != content {
			if err := errors.Join(os.WriteFile(filepath.Join(s.Dir(), name), []byte(masked), 0o600), os.WriteFile(filepath.Join(staged, maskedMark), nil, 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Library) isMasked(version string) bool {
	return exists(filepath.Join(l.kept(version), maskedMark))
}
