package skill

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// The limits of the search for skills, which a link to a large tree would
// otherwise make endless.
const (
	MaxDepth   = 6    // folders from the library down to a skill
	MaxFolders = 2000 // folders that are not skills, below each top-level one
)

// settleTime exceeds the tick of a file system's clock. A file that changed
// more recently could change again and keep its times, so it is read again.
const settleTime = 50 * time.Millisecond

// listing is what the folders hold at one moment.
type listing struct {
	files    []stamped
	problems []Problem
}

// stamped is a SKILL.md, by its path below the root, with a number that
// changes when it does.
type stamped struct {
	file    string
	stamp   int64
	changed int64 // when, in Unix nanoseconds
	id      fileID
}

type fileID struct{ device, inode uint64 }

var errNoFolder = errors.New("there is no such folder")

type scanner struct {
	listing
	root    string
	folders int
}

// scan costs one stat for each skill. It does not look inside a skill.
func scan(root string) (listing, error) {
	folder, entries, err := openFolder(root)
	if errors.Is(err, fs.ErrNotExist) {
		return listing{}, errNoFolder
	} else if err != nil {
		return listing{}, err
	}
	defer folder.Close()
	info, err := folder.Stat()
	if err != nil {
		return listing{}, err
	}
	s := scanner{root: root}
	for _, entry := range s.recordSkills(folder, "", entries) {
		if isSkillFile(entry.Name()) {
			s.report(entry.Name(), "a skill needs a folder of its own; move this file into one")
			continue
		}
		s.folders = 0
		if s.visit(entry, "", []fs.FileInfo{info}); s.folders > MaxFolders {
			s.report(entry.Name(), fmt.Sprintf("it holds over %d folders that are not skills, so only part of it was searched", MaxFolders))
		}
	}
	return s.listing, nil
}

func openFolder(path string) (*os.File, []fs.DirEntry, error) {
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, nil, err
	}
	entries, err := folder.ReadDir(-1)
	if err != nil {
		_ = folder.Close()
	}
	return folder, entries, err
}

// recordSkills records the entries that are plainly skills, and returns the
// others in order. Nearly all of a search's time goes here, in the kernel, so
// the paths are short and the work is shared among processors.
func (s *scanner) recordSkills(folder *os.File, parent string, entries []fs.DirEntry) (others []fs.DirEntry) {
	const leastShare = 48
	found, fd := make([]stamped, len(entries)), int(folder.Fd())
	workers := max(1, min(runtime.GOMAXPROCS(0), len(entries)/leastShare))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(entries)); i = next.Add(1) - 1 {
			if name := entries[i].Name(); entries[i].IsDir() && name[0] != '.' {
				file := parent + name + "/" + FileName
				found[i], _ = stampAt(fd, file[len(parent):], file) // visit looks into a failure
			}
		}
	}
	var group sync.WaitGroup
	for range workers - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	for i, f := range found {
		if f.file == "" {
			others = append(others, entries[i])
		} else {
			s.files = append(s.files, f)
		}
	}
	slices.SortFunc(others, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return others
}

func (s *scanner) visit(entry fs.DirEntry, parent string, ancestors []fs.FileInfo) {
	if entry.Name()[0] == '.' || entry.Type()&(fs.ModeDir|fs.ModeSymlink) == 0 || isClutter(entry.Name()) {
		return
	}
	dir := parent + entry.Name()
	info, err := os.Stat(s.root + "/" + dir)
	switch {
	case err != nil:
		s.report(dir, reason(err))
	case !info.IsDir():
	case slices.ContainsFunc(ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
		s.report(dir, "it is a link back to a folder that contains it; remove the link")
	case !entry.IsDir() && s.record(dir+"/"+FileName) == nil: // a link to a skill
	default:
		if s.folders++; s.folders <= MaxFolders {
			s.descend(dir, append(ancestors, info))
		}
	}
}

func (s *scanner) descend(dir string, ancestors []fs.FileInfo) {
	folder, entries, err := openFolder(s.root + "/" + dir)
	if err != nil {
		s.report(dir, reason(err))
		return
	}
	defer folder.Close()
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isSkillFile(e.Name()) }); i >= 0 {
		file := dir + "/" + entries[i].Name()
		if err := s.record(file); err != nil {
			s.report(file, unreadable+err.Error())
		} else {
			s.folders-- // it is a skill after all
		}
		return
	}
	if len(ancestors) > MaxDepth {
		s.report(dir, fmt.Sprintf("skills are not looked for more than %d folders deep", MaxDepth))
		return
	}
	for _, entry := range s.recordSkills(folder, dir+"/", entries) {
		if strings.EqualFold(entry.Name(), FileName+".txt") {
			s.report(dir+"/"+entry.Name(), "rename it to "+FileName)
		}
		s.visit(entry, dir+"/", ancestors)
	}
}

func (s *scanner) record(file string) error {
	f, err := stampAt(unix.AT_FDCWD, s.root+"/"+file, file)
	if err == nil {
		s.files = append(s.files, f)
	}
	return err
}

// stampAt stamps file, which is at path within the open folder.
func stampAt(folder int, path, file string) (stamped, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(folder, path, &st, 0); err != nil {
		return stamped{}, err
	}
	return stamped{file, stampOf(&st), st.Ctim.Nano(), fileID{uint64(st.Dev), st.Ino}}, nil //nolint:unconvert // Dev is narrower on macOS
}

// stampOf takes in the change time, which catches an edit that keeps the size
// and puts the modification time back, as cp -p does.
func stampOf(st *unix.Stat_t) int64 {
	return mix(mix(mix(st.Size, st.Mtim.Nano()), st.Ctim.Nano()), int64(st.Ino))
}

// mix folds n into a running hash.
func mix(hash, n int64) int64 {
	h := (uint64(hash)*0x100000001b3 ^ uint64(n)) * 0x9e3779b97f4a7c15
	return int64(h ^ h>>32)
}

func (s *scanner) report(rel, reason string) {
	s.problems = append(s.problems, Problem{Path: s.root + "/" + rel, Reason: reason})
}

func isSkillFile(name string) bool { return strings.EqualFold(name, FileName) }

// isClutter reports whether name is something that tools leave in a folder.
func isClutter(name string) bool {
	return slices.Contains([]string{".git", ".DS_Store", ".venv", "venv", "node_modules", "__pycache__", "__MACOSX", ".pytest_cache", "Thumbs.db", ShareDir}, name) ||
		isEditorFile(name)
}

// isEditorFile recognises swap, lock and backup files: opening a skill in an editor does not change it.
func isEditorFile(name string) bool {
	swap := strings.HasSuffix(name, ".swp") || strings.HasSuffix(name, ".swo")
	return strings.HasSuffix(name, "~") || strings.HasPrefix(name, ".#") || strings.HasPrefix(name, "._") || swap && name[0] == '.'
}
