package probe

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// State is what a look showed.
type State int

// The states. Unknown counts neither for a skill nor against it.
const (
	Unknown State = iota
	Present
	Absent
)

// Machine is where a skill's commands would run. Its zero value can tell nothing.
type Machine struct {
	Env       []string         // as NAME=value; nil if commands run elsewhere
	Secrets   []string         // the names of the keys that a command could be granted
	Endpoints map[string]State // from Reach
}

// Look says whether a need is met. A relative path starts at folder, if that is given.
func (m Machine) Look(need Need, folder string) State {
	switch {
	case need.What == Endpoint:
		return m.Endpoints[need.Name]
	case need.What == Variable && slices.Contains(m.Secrets, need.Name):
		return Present
	case m.Env == nil:
		return Unknown
	case need.What == Variable && m.getenv(need.Name) != "":
		return Present
	case need.What == Variable:
		return Absent
	case need.What == Path || strings.Contains(need.Name, "/"):
		return m.lookAtPath(need.Name, folder)
	}
	for _, dir := range filepath.SplitList(m.getenv("PATH")) {
		if info, err := os.Stat(filepath.Join(dir, need.Name)); err == nil && filepath.IsAbs(dir) && !info.IsDir() && info.Mode()&0o111 != 0 {
			return Present
		}
	}
	if m.getenv("PATH") == "" {
		return Unknown // the shell has a default of its own
	}
	return Absent
}

func (m Machine) lookAtPath(name, folder string) State {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name, folder = rest, m.getenv("HOME")
	}
	if !filepath.IsAbs(name) {
		if folder == "" {
			return Unknown
		}
		name = filepath.Join(folder, name)
	}
	switch _, err := os.Stat(name); {
	case err == nil:
		return Present
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return Absent
	}
	return Unknown
}

func (m Machine) getenv(name string) string {
	for _, pair := range slices.Backward(m.Env) {
		if key, value, _ := strings.Cut(pair, "="); key == name {
			return value
		}
	}
	return ""
}

// Proxied reports whether commands may reach the network by a way that Reach does not take.
func (m Machine) Proxied() bool {
	return slices.ContainsFunc([]string{"http_proxy", "https_proxy", "all_proxy"}, func(name string) bool {
		return m.getenv(name) != "" || m.getenv(strings.ToUpper(name)) != ""
	})
}
