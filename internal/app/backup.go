package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/backup"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
)

// BackupOptions say where a backup goes, and how it carries the vaults.
type BackupOptions struct {
	Path      string // a file or a folder; by default, the user's home
	Overwrite bool
	PlainKey  bool // put the vaults' keys in the archive
	NoKey     bool // ask for no passphrase
	Version   string
}

// BackupReport describes an archive.
type BackupReport struct {
	Path     string         `json:"path"`
	Created  time.Time      `json:"created"`
	Files    int            `json:"files"`
	Bytes    int64          `json:"bytes"` // unpacked
	Profiles []string       `json:"profiles"`
	Vaults   []backup.Vault `json:"vaults"`
	Notes    []string       `json:"notes"`
}

func describeBackup(file string, m *backup.Manifest) BackupReport {
	report := BackupReport{Path: file, Created: m.Created, Profiles: []string{DefaultProfile}, Vaults: append([]backup.Vault{}, m.Vaults...), Notes: []string{}}
	report.Files, report.Bytes = m.Totals()
	for _, e := range m.Entries {
		if e.Kind == backup.Folder && path.Dir(e.Path) == profilesDir && isProfileName(path.Base(e.Path)) {
			report.Profiles = append(report.Profiles, path.Base(e.Path))
		}
	}
	return report
}

// Backup writes the root home, with every profile, to one archive. This process must have no store open.
func (h Home) Backup(ctx context.Context, opts BackupOptions) (report BackupReport, err error) {
	if names, err := backup.Contents(h.Root()); err != nil {
		return report, h.explain(err)
	} else if len(names) == 0 {
		return report, Usagef("ASSAY_HOME names another home.", "there is nothing in %s to back up", h.Root())
	}
	now := time.Now().Truncate(time.Second)
	file, err := h.backupPath(opts, now)
	if err == nil {
		err = h.occupy()
	}
	if err != nil {
		return report, err
	}
	draft, err := backup.Create(file)
	if err != nil {
		return report, Usagef("Name another place, as in: assay backup ~/assay.zip", "%s cannot be written: %v", file, rootCause(err))
	}
	defer draft.Close()
	draft.Manifest.Assay, draft.Manifest.Created = opts.Version, now
	vaults, err := h.packVaults(draft, opts)
	if err == nil {
		err = draft.Add(ctx, h.Root(), func(name string) backup.Rule { return h.backupRule(name, vaults) })
	}
	if err == nil {
		err = draft.Finish(ctx)
	}
	if err != nil {
		return report, fmt.Errorf("no backup was made: %w", err)
	}
	report = describeBackup(file, &draft.Manifest)
	report.Notes = append(append(report.Notes, draft.Notes...), h.keptElsewhere()...)
	return report, nil
}

func (h Home) backupPath(opts BackupOptions, now time.Time) (string, error) {
	if opts.Path == "" {
		opts.Path = "~"
	}
	file, err := expandPath(opts.Path)
	if err != nil {
		return "", Usagef("Name the archive, as in: assay backup assay.zip", "%v", err)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() || strings.HasSuffix(opts.Path, "/") {
		file = filepath.Join(file, now.Format("assay-backup-2006-01-02-150405.zip"))
	}
	for _, dir := range h.homes() {
		if dir, err := filepath.EvalSymlinks(dir); err == nil && isWithin(filepath.Dir(file), dir) {
			return "", Usagef("Name a place outside it.", "%s is inside the home that it would hold", file)
		}
	}
	if info, err := os.Lstat(file); err == nil && !info.Mode().IsRegular() {
		return "", Usagef("Name a file or a folder.", "%s is a link, a pipe or a device", file)
	} else if err == nil && !opts.Overwrite {
		return "", Usagef("Name another file, or add --force to replace it.", "%s exists", file)
	}
	return file, nil
}

// backupRule takes whatever it does not know, so that a store that is added later is not lost.
func (h Home) backupRule(name string, vaults map[string]string) backup.Rule {
	dir, inner := h.Root(), name
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == profilesDir {
		dir, inner = filepath.Join(dir, profilesDir, parts[1]), parts[2]
	}
	switch inner {
	case "cache", "locks":
		return backup.Rule{Skip: true}
	case "vault":
		return backup.Rule{From: vaults[dir], Skip: vaults[dir] == ""}
	case "snapshots":
		return backup.Rule{Verbatim: true, Lock: filepath.Join(dir, "snapshots", "lock"), Shared: true}
	case "snapshots/caches":
		return backup.Rule{Skip: true}
	case "skills":
		return backup.Rule{Verbatim: true, Lock: filepath.Join(dir, "skills", ".lock")}
	case "brain":
		return backup.Rule{Verbatim: true, Lock: filepath.Join(dir, "brain-waiting", ".lock")}
	case "cases", "shared-cases":
		return backup.Rule{Verbatim: true}
	}
	base := path.Base(name)
	isGitLock := strings.Contains(name, "/.git/") && strings.HasSuffix(base, ".lock")
	isHalfWritten := strings.HasPrefix(base, ".assay-") && strings.HasSuffix(base, ".tmp")
	isKeyOfOldVault := strings.HasPrefix(base, "key-") && secret.Open(filepath.Join(h.Root(), path.Dir(name)), secret.Options{}).Exists()
	return backup.Rule{Skip: isGitLock || isHalfWritten || isKeyOfOldVault && !strings.HasPrefix(inner, "vault/")}
}

// packVaults copies each vault as the archive will hold it, and returns the copies by their profile's folder.
func (h Home) packVaults(draft *backup.Draft, opts BackupOptions) (map[string]string, error) {
	names, err := h.ProfileNames()
	if err != nil {
		return nil, err
	}
	copies, passphrase, asked := map[string]string{}, "", opts.NoKey || opts.PlainKey
	for _, name := range names {
		profile, err := h.Profile(name)
		if err != nil {
			return nil, err
		}
		vault, to := profile.Vault(), filepath.Join(draft.Scratch(), "vault-"+name)
		if !vault.Exists() {
			continue
		}
		source, _ := vault.KeySource() // one that is damaged fails below, unless it is copied as it is
		if source != secret.FromPassphrase && !asked {
			if passphrase, err = h.newBackupPassphrase(); err != nil {
				return nil, err
			}
			asked = true
		}
		var key backup.Key
		switch {
		case source == secret.FromPassphrase:
			key, err = backup.KeyOwnPassphrase, vault.CopySealed(to)
		case opts.PlainKey:
			key, err = backup.KeyPlain, vault.CopyTo(to, secret.FromFile, "")
		case passphrase != "":
			key, err = backup.KeyPassphrase, vault.CopyTo(to, secret.FromPassphrase, passphrase)
		default:
			key, err = backup.KeyAbsent, vault.CopySealed(to)
		}
		if err != nil {
			return nil, &Problem{Cause: fmt.Sprintf("the vault of the profile %s: %v", name, err), Advice: "--no-key copies it without opening it."}
		}
		copies[profile.Dir], draft.Manifest.Vaults = to, append(draft.Manifest.Vaults, backup.Vault{Profile: name, Key: key})
	}
	return copies, nil
}

func (h Home) newBackupPassphrase() (string, error) {
	ask := h.operator.AskHidden
	if phrase := os.Getenv(keeper.BackupPassphraseVariable); phrase != "" || ask == nil {
		return phrase, nil
	}
	phrase, err := ask("A passphrase that opens your secrets on another machine (Enter for none): ")
	if err != nil || phrase == "" {
		return "", err
	}
	again, err := ask("The same again: ")
	if err == nil && again != phrase {
		err = errors.New("the two passphrases differ")
	}
	return phrase, err
}

// keptElsewhere names the user's own folders that Assay uses, and a backup leaves to the user.
func (h Home) keptElsewhere() (notes []string) {
	for _, dir := range h.allDirs() {
		cfg, _ := config.Load(Home{Dir: dir}.Config()) // a broken one is backed up all the same
		for _, folder := range append(cfg.Skills.ExtraDirs, cfg.Brain.Path) {
			if full, _ := expandPath(folder); folder != "" && !isWithin(full, h.Root()) {
				notes = append(notes, folder+" is outside the home, and is not in the archive.")
			}
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}
