package sandbox

import (
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// shellState is what one command leaves for the next.
type shellState struct {
	mu  sync.Mutex
	dir string
	env environment // replaced, never changed in place
}

// Workspace returns the folder that the first command starts in.
func (h *Helper) Workspace() string { return h.options.Dir }

// Dir returns the folder that the next command starts in: where the last one
// ended, or the workspace if that has vanished.
func (h *Helper) Dir() string {
	dir, _ := h.shell.snapshot()
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return h.options.Dir
	}
	return dir
}

// LookupEnv returns a variable as the next command would see it.
func (h *Helper) LookupEnv(name string) (string, bool) {
	if name == "PWD" {
		return h.Dir(), true
	}
	_, env := h.shell.snapshot()
	value, ok := env[name]
	return value, ok
}

func (s *shellState) snapshot() (dir string, env environment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir, s.env
}

func (s *shellState) moveTo(dir string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dir = dir
}

// export applies only what a command changed, so that commands that overlap
// do not undo each other's work.
func (s *shellState) export(set map[string]string, unset []string) {
	if len(set)+len(unset) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.env = maps.Clone(s.env)
	maps.Copy(s.env, set)
	for _, name := range unset {
		delete(s.env, name)
	}
}

type environment map[string]string

// commandEnv is env with the settings that keep programs from waiting for a
// person who is not there.
func commandEnv(env []string) environment {
	result := environment{}
	for _, entry := range slices.Concat(env, []string{"GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=true", "GIT_PAGER=cat", "PAGER=cat"}) {
		if name, value, ok := strings.Cut(entry, "="); ok {
			result[name] = value
		}
	}
	return result
}
