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

	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/tool/mcp"
)

// Home is the folder that holds all of Assay's files, with the secrets that belong to it.
type Home struct {
	Dir string // absolute

	root        string // set for a profile
	operator    Operator
	keyring     secret.Keyring // may be nil
	presence    *presence
	secrets     *keeper.Keeper
	servers     *mcp.Pool // nil for a scratch home, whose agents get no MCP server
	extraSkills []skill.Source
	warn        func(string) // may be nil
}

// FindHome returns $ASSAY_HOME, else ~/.assay. It creates nothing, but ends a restore that was killed.
func FindHome(operator Operator) (Home, error) {
	dir, err := homeDir()
	if err != nil {
		return Home{}, &Problem{Cause: "cannot tell where your home folder is: " + err.Error(), Advice: "Set ASSAY_HOME to the folder where Assay should keep its files."}
	}
	var keyring secret.Keyring
	if os.Getenv("ASSAY_KEYRING") != "off" {
		keyring = secret.SystemKeyring()
	}
	home := newHome(dir, operator, keyring)
	home.root = rootOf(dir)
	return home, home.settle()
}

func homeDir() (string, error) { return expandPath(cmp.Or(os.Getenv("ASSAY_HOME"), "~/.assay")) }

// ScratchHome returns a home that leaves nothing outside dir.
func ScratchHome(dir string) Home {
	h := newHome(dir, Operator{}, nil)
	h.servers = nil
	return h
}

func newHome(dir string, operator Operator, keyring secret.Keyring) Home {
	h := Home{Dir: dir, operator: operator, keyring: keyring, presence: &presence{}, servers: &mcp.Pool{}, warn: operator.Warn}
	h.secrets = keeper.New(h.openVault(operator, keyring), os.Environ())
	h.secrets.Unopened = h.isDatabase
	return h
}

// dataFolder names a place where the agent works. It is outside the home, which the sandbox hides.
func dataFolder(names ...string) string {
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		data, _ = expandPath("~/.local/share") // with no home folder, making it fails and says why
	}
	return filepath.Join(append([]string{data, "assay"}, names...)...)
}

// ownDataFolder is dataFolder, with one for each profile.
func (h Home) ownDataFolder(name string) string {
	if profile := h.ProfileName(); profile != DefaultProfile {
		name += "-" + profile
	}
	return dataFolder(name)
}

// expandPath makes a path absolute. No shell expands the ~ in a service file or after an =.
func expandPath(path string) (string, error) {
	if path == "~" || strings.HasPrefix(path, "~/") {
		user, err := os.UserHomeDir()
		return filepath.Join(user, path[1:]), err
	}
	return filepath.Abs(path)
}

// Config is the path of config.toml.
func (h Home) Config() string { return h.join("config.toml") }

// Skills is the folder of the skill library.
func (h Home) Skills() string { return h.join("skills") }

func (h Home) soul() string       { return h.join("SOUL.md") }
func (h Home) journal() string    { return h.join("assay.db") }
func (h Home) vault() string      { return h.join("vault") }
func (h Home) snapshots() string  { return h.join("snapshots") }
func (h Home) skillIndex() string { return h.join("cache", "skills") }

func (h Home) join(names ...string) string {
	return filepath.Join(append([]string{h.Dir}, names...)...)
}

// Create makes the home if it is missing, and keeps it private.
func (h Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return h.explain(err)
	}
	keepPrivate(h.Dir)
	h.markProfiles()
	return h.occupy()
}

func keepPrivate(dir string) {
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 && info.Mode()&fs.ModeSticky == 0 {
		_ = os.Chmod(dir, info.Mode().Perm()&0o700) // doctor reports a home that stays open
	}
}

// explain adds the next step to a failure to read or write in the home.
func (h Home) explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return &Problem{Cause: fmt.Sprintf("the disk that holds %s is full (%v)", h.Dir, err), Advice: "Free some space and try again. Nothing was changed."}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return &Problem{Cause: fmt.Sprintf("%s is read-only or belongs to another user (%v)", h.Dir, err), Advice: "Make that folder writable, or set ASSAY_HOME to one that is."}
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		return &Problem{Cause: fmt.Sprintf("%s cannot be used as a folder (%v)", h.Dir, err), Advice: "Set ASSAY_HOME to a folder."}
	}
	return err
}
