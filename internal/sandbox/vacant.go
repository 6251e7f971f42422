package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// vacancies watches read-only paths that do not exist, such as a ~/.zshenv in a
// workspace that is the home folder. A placeholder to mount on would be litter,
// and an empty ~/.bash_profile switches off ~/.profile. So what a command puts
// there is moved aside, and from this side, which no command can stop.
type vacancies struct {
	mu      sync.Mutex
	places  []vacancy
	cleared []string // and not yet reported

	begun, ended int  // counts of commands
	busy         bool // something may have run since the last sweep
}

// vacancy is a path, split at the last folder that existed and so is pinned.
type vacancy struct{ dir, rest string }

func (v *vacancies) watch(paths []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, path := range paths {
		dir := filepath.Dir(path)
		for !present(dir) {
			dir = filepath.Dir(dir)
		}
		v.places = append(v.places, vacancy{dir, strings.TrimPrefix(path[len(dir):], "/")})
	}
}

// during brackets a command. The function takes whether the sandbox was empty
// when the command ended, which can be trusted if no other overlapped it.
func (v *vacancies) during() (end func(idle bool)) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sweep()
	v.begun++
	v.busy = true
	number := v.begun
	return func(idle bool) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.sweep()
		v.ended++
		v.busy = !idle || v.begun != number || v.ended != number
	}
}

// report returns the paths that have been cleared since it was last called.
func (v *vacancies) report() (cleared []string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sweep()
	cleared, v.cleared = v.cleared, nil
	return cleared
}

// sweep spares a place that was filled while nothing ran: that was the user.
func (v *vacancies) sweep() {
	v.places = slices.DeleteFunc(v.places, func(place vacancy) bool {
		path := filepath.Join(place.dir, place.rest)
		if !present(path) {
			return false
		}
		if v.busy {
			place.clear()
			v.cleared = append(v.cleared, path)
		}
		return !v.busy
	})
}

// clear renames the intruder, or the symlink that leads to it, but never what a
// symlink leads to.
func (v vacancy) clear() {
	root, err := os.OpenRoot(v.dir)
	if err != nil {
		return
	}
	defer root.Close()
	var path string
	for name := range strings.SplitSeq(v.rest, "/") {
		path = filepath.Join(path, name)
		if info, err := root.Lstat(path); err != nil || !info.IsDir() {
			break
		}
	}
	// The command may have taken away our right to rename there.
	if parent, err := root.Stat(filepath.Dir(path)); err == nil && parent.Mode()&0o200 == 0 {
		_ = root.Chmod(filepath.Dir(path), parent.Mode()|0o200)
	}
	_ = root.Rename(path, path+".denied-"+strings.ToLower(rand.Text()[:6]))
}
