// Package share is the form in which a skill travels: its files, with its cases,
// a manifest of both, and signatures and reviews of that manifest.
package share

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
)

// The paths within a pack.
const (
	CasesDir      = skill.ShareDir + "/cases"
	ManifestFile  = skill.ShareDir + "/MANIFEST"
	SignaturesDir = skill.ShareDir + "/signatures"
	ReviewsDir    = skill.ShareDir + "/reviews"
)

// HashPrefix starts a pack's hash.
const HashPrefix = "sha256:"

// Pack is a skill's folder as it travels. A plain skill is a pack with no manifest.
type Pack struct{ bundle.Files }

// isSeal reports whether a file vouches for the others, and so is not in the manifest.
func isSeal(name string) bool {
	return name == ManifestFile || path.Dir(name) == SignaturesDir || path.Dir(name) == ReviewsDir
}

// Content returns the skill's files and cases.
func (p Pack) Content() bundle.Files {
	content := maps.Clone(p.Files)
	maps.DeleteFunc(content, func(name string, _ bundle.File) bool { return isSeal(name) })
	return content
}

// Within returns the files below a folder, by their paths within it.
func (p Pack) Within(dir string) bundle.Files {
	files := bundle.Files{}
	for name, file := range p.Files {
		if rest, ok := strings.CutPrefix(name, dir+"/"); ok {
			files[rest] = file
		}
	}
	return files
}

// manifest lists the content as it is, in the format of sha256sum.
func (p Pack) manifest() []byte {
	var list bytes.Buffer
	for _, name := range p.Content().Names() {
		fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256(p.Files[name].Data), name)
	}
	return list.Bytes()
}

// Hash stands for the skill's files and cases, however they came. Signing does not change it.
func (p Pack) Hash() string { return fmt.Sprintf("%s%x", HashPrefix, sha256.Sum256(p.manifest())) }

// Seal writes the manifest of the content as it is.
func (p Pack) Seal() { p.Files[ManifestFile] = bundle.File{Data: p.manifest()} }

// Unseal takes out the manifest and every signature and review, and returns their paths.
func (p Pack) Unseal() []string {
	seals := slices.DeleteFunc(p.Names(), func(name string) bool { return !isSeal(name) })
	for _, name := range seals {
		delete(p.Files, name)
	}
	return seals
}

// differences names each file that is not as the manifest says.
func (p Pack) differences() (found []string) {
	held, now := p.Files[ManifestFile].Data, p.manifest()
	if bytes.Equal(held, now) {
		return nil
	}
	listed, present := parseManifest(held), parseManifest(now)
	for _, name := range slices.Sorted(maps.Keys(present)) {
		if sum, ok := listed[name]; !ok {
			found = append(found, name+" was added")
		} else if sum != present[name] {
			found = append(found, name+" was changed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if present[name] == "" {
			found = append(found, name+" was removed")
		}
	}
	if len(found) == 0 {
		return []string{ManifestFile + " was changed"}
	}
	return found
}

func parseManifest(data []byte) map[string]string {
	sums := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if sum, name, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "  "); ok {
			sums[name] = sum
		}
	}
	return sums
}
