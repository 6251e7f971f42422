package snapshot

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// maxGitFile bounds what is read of packed-refs.
const maxGitFile = 8 << 20

// gitState is a digest of a repository's branch, commit and settings, or "" if path
// is not one. git's data is not stored, but this tells when it moved, changed or went.
func gitState(path string) string {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return ""
	}
	defer parent.Close()
	name := filepath.Base(path)
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		return digest(readSmall(parent, name)) // a linked work tree's pointer
	}
	repository, err := parent.OpenRoot(name)
	if err != nil {
		return ""
	}
	defer repository.Close()
	head := bytes.TrimSpace(readSmall(repository, "HEAD"))
	if _, err := repository.Lstat("objects"); err != nil || len(head) == 0 {
		return ""
	}
	return digest(bytes.Join([][]byte{head, commitOf(repository, head), readSmall(repository, "config")}, []byte{0}))
}

func commitOf(repository *os.Root, head []byte) []byte {
	ref, symbolic := bytes.CutPrefix(head, []byte("ref: "))
	if !symbolic {
		return head
	}
	if loose := readSmall(repository, string(ref)); len(loose) > 0 {
		return bytes.TrimSpace(loose)
	}
	for line := range bytes.Lines(readSmall(repository, "packed-refs")) {
		if commit, name, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" ")); bytes.Equal(name, ref) {
			return commit
		}
	}
	return nil
}

func digest(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	sum := sha256.Sum256(data)
	return string(sum[:])
}

// readSmall returns a regular file's contents, or nothing.
func readSmall(dir *os.Root, name string) []byte {
	if info, err := dir.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxGitFile))
	return data
}

// isRepository is true of a .git that holds one. Removing it in the sandbox leaves a folder that does not.
func (e *entry) isRepository() bool { return e.is(ignored) && e.data != "" }

// gitNews says what happened to the repository at a path, or "" if there is none.
func gitNews(p pair) string {
	switch was, is := p.before.isRepository(), p.after.isRepository(); {
	case was && is:
		return quote(p.path) + " has another commit, branch or setting"
	case was:
		return quote(p.path) + " was deleted or moved"
	case is:
		return quote(p.path) + " is new"
	}
	return ""
}

func (r *restorer) noteRepositories(all []pair) {
	for _, p := range all {
		news, earlier := gitNews(p), ""
		if p.before.isRepository() {
			earlier = p.before.data
		}
		switch {
		case news == "" || gitState(filepath.Join(r.workspace, p.path)) == earlier: // it is as it was
			continue
		case !p.before.isRepository():
			news += ", and stays: an undo deletes no repository."
		case p.after.isRepository():
			news += ", which an undo does not reverse. `git reflog` shows where it was."
		default:
			news += ", and snapshots do not hold git's data. If it was moved, move it back; if not, its history must come from a remote or a backup."
		}
		r.Notes = append(r.Notes, news)
	}
}
