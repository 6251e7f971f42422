package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Home is the absolute path of the folder that holds all of Assay's files.
type Home string

// FindHome returns $ASSAY_HOME, else ~/.assay. It creates nothing.
func FindHome() (Home, error) {
	dir := cmp.Or(os.Getenv("ASSAY_HOME"), "~/.assay")
	// No shell expands the ~ in a service file or an editor's settings.
	if rest, ok := strings.CutPrefix(dir, "~/"); ok {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", &Problem{Cause: "cannot tell where your home folder is: " + err.Error(), Advice: "Set ASSAY_HOME to the folder where Assay should keep its files."}
		}
		dir = filepath.Join(user, rest)
	}
	dir, err := filepath.Abs(dir)
	return Home(dir), err
}

// Config is the path of config.toml.
func (h Home) Config() string { return h.join("config.toml") }

// Skills is the folder of the skill library.
func (h Home) Skills() string { return h.join("skills") }

func (h Home) soul() string       { return h.join("SOUL.md") }
func (h Home) journal() string    { return h.join("assay.db") }
func (h Home) skillIndex() string { return h.join("cache", "skills.db") }

func (h Home) join(names ...string) string {
	return filepath.Join(append([]string{string(h)}, names...)...)
}

// Create makes the home if it is missing, and keeps it private.
func (h Home) Create() error {
	if err := os.MkdirAll(string(h), 0o700); err != nil {
		return h.explain(err)
	}
	if info, err := os.Stat(string(h)); err == nil && info.Mode().Perm()&0o077 != 0 && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(string(h), info.Mode().Perm()&0o700) // doctor reports a home that stays open
	}
	return nil
}

// explain adds the next step to a failure to read or write in the home.
func (h Home) explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return &Problem{Cause: fmt.Sprintf("the disk that holds %s is full (%v)", h, err), Advice: "Free some space and try again. Nothing was changed."}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return &Problem{Cause: fmt.Sprintf("%s is read-only or belongs to another user (%v)", h, err), Advice: "Make that folder writable, or set ASSAY_HOME to one that is."}
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		return &Problem{Cause: fmt.Sprintf("%s cannot be used as a folder (%v)", h, err), Advice: "Set ASSAY_HOME to a folder."}
	}
	return err
}
