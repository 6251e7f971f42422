// Package backup writes a folder that is in use to one zip archive, and puts
// such an archive in a folder's place. docs/backup.md describes the format.
package backup

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/text"
)

// Format is the newest version of the archive that is read, and the one that is written.
const Format = 1

// The limits of an archive.
const (
	MaxEntries       = 500_000
	maxManifestBytes = 256 << 20
	maxPathBytes     = 4096
)

const (
	manifestName = "manifest.json"
	filesPrefix  = "home/"
)

// Manifest lists all that an archive holds.
type Manifest struct {
	Format  int       `json:"format"`
	Assay   string    `json:"assay"` // the version that wrote it
	Created time.Time `json:"created"`
	Vaults  []Vault   `json:"vaults"`
	Entries []Entry   `json:"entries"` // each after its folder
}

// Vault says what opens one profile's secrets.
type Vault struct {
	Profile string `json:"profile"`
	Key     Key    `json:"key"`
}

// Key is what opens a vault in an archive.
type Key string

// The ways to carry a vault.
const (
	KeyPassphrase    Key = "passphrase"     // the backup's
	KeyOwnPassphrase Key = "own-passphrase" // the one that the vault had already
	KeyPlain         Key = "plain"          // the key is in the archive
	KeyAbsent        Key = "absent"         // the key stayed on the machine
)

// Kind is what an entry is.
type Kind string

// The kinds of entry.
const (
	Folder Kind = "folder"
	File   Kind = "file"
	Link   Kind = "link"
)

// Entry is a folder, a file or a link. Only files are members of the zip.
type Entry struct {
	Path     string      `json:"path"`
	Kind     Kind        `json:"kind"`
	Mode     fs.FileMode `json:"mode,omitempty"`
	Modified time.Time   `json:"modified,omitzero"`
	Size     int64       `json:"size,omitempty"`
	SHA256   string      `json:"sha256,omitempty"`
	Target   string      `json:"target,omitempty"`
}

// Totals counts the files and their bytes.
func (m *Manifest) Totals() (files int, bytes int64) {
	for _, e := range m.Entries {
		if e.Kind == File {
			files, bytes = files+1, bytes+e.Size
		}
	}
	return files, bytes
}

// checkPaths makes sure that nothing is written, and no link leads, outside the folder.
func (m *Manifest) checkPaths() error {
	kinds := map[string]Kind{".": Folder}
	for _, e := range m.Entries {
		switch {
		case !fs.ValidPath(e.Path) || len(e.Path) > maxPathBytes || strings.ContainsRune(e.Path, 0):
			return fmt.Errorf("the path %s leads outside the home, or is no path", quote(e.Path))
		case kinds[e.Path] != "" || isReserved(e.Path):
			return fmt.Errorf("the path %s is taken already", quote(e.Path))
		case kinds[path.Dir(e.Path)] != Folder:
			return fmt.Errorf("%s is not in one of its folders", quote(e.Path))
		case e.Kind == Link && !staysInside(e.Path, e.Target):
			return fmt.Errorf("the link %s leads outside the home", quote(e.Path))
		case e.Kind != Folder && e.Kind != File && e.Kind != Link, e.Size < 0:
			return fmt.Errorf("%s is not a file, a folder or a link", quote(e.Path))
		}
		kinds[e.Path] = e.Kind
	}
	return nil
}

// staysInside needs a clean target, where .. comes only first and so passes through no other link.
func staysInside(link, target string) bool {
	return target == path.Clean(target) && !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(link), target))
}

func quote(name string) string { return fmt.Sprintf("%q", text.Head(name, 200)) }
