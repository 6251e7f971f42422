package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/assay-agent/assay/internal/backup"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
)

// RestoreOptions say what a restore may do.
type RestoreOptions struct {
	Replace   bool // move an existing home aside
	DryRun    bool // only check the archive
	NoSecrets bool // go on without the vaults that cannot be opened here
	MaxBytes  int64
}

// RestoreReport is what a restore did.
type RestoreReport struct {
	BackupReport
	Home     string `json:"home"`
	Restored bool   `json:"restored"`
	Aside    string `json:"aside,omitempty"` // where the old home went
}

// Restore makes an archive the root home, with its profiles.
func (h Home) Restore(ctx context.Context, file string, opts RestoreOptions) (report RestoreReport, err error) {
	archive, err := openBackup(ctx, file, opts.MaxBytes)
	if err != nil {
		return report, err
	}
	defer archive.Close()
	report = RestoreReport{BackupReport: describeBackup(file, &archive.Manifest), Home: h.Root()}
	if opts.DryRun {
		return report, nil
	}
	if err := os.MkdirAll(h.Root(), 0o700); err != nil {
		return report, h.explain(err)
	}
	lock, err := h.own(h.Root())
	if err != nil {
		return report, err
	}
	defer lock.Close()
	if names, err := backup.Contents(h.Root()); err != nil {
		return report, h.explain(err)
	} else if len(names) > 0 && !opts.Replace {
		return report, Usagef("Add --replace to move it aside, or set ASSAY_HOME to an empty folder. Nothing was changed.", "%s holds a home already", h.Root())
	}
	keepPrivate(h.Root())
	r := restoration{live: h, report: &report, opts: opts, passphrase: sync.OnceValues(h.backupPassphrase)}
	if report.Aside, err = archive.Install(ctx, h.Root(), r.prepare); err != nil && backup.Committed(h.Root()) {
		return report, &Problem{Cause: "the restore was not finished: " + err.Error(), Advice: "Nothing is lost. Mend that, and any command of Assay's finishes it."}
	}
	report.Restored = err == nil
	return report, h.explain(err)
}

func openBackup(ctx context.Context, file string, maxBytes int64) (*backup.Archive, error) {
	path, err := expandPath(file)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil {
		return nil, Usagef("Name an archive that `assay backup` made.", "%v", err)
	} else if !info.Mode().IsRegular() {
		return nil, Usagef("Name an archive that `assay backup` made.", "%s is not a file", file)
	}
	archive, err := backup.Open(ctx, path, maxBytes)
	advice := "Copy it again, or use another backup."
	switch {
	case err == nil || ctx.Err() != nil:
		return archive, err
	case errors.Is(err, backup.ErrForeign):
		advice = "For a backup of Hermes, unzip it and run `assay import hermes DIR`."
	case errors.Is(err, backup.ErrNewer):
		advice = "Upgrade Assay."
	case errors.Is(err, backup.ErrTooLarge):
		advice = "If you trust it, --max-mb sets another limit."
	}
	return nil, &Problem{Cause: fmt.Sprintf("%s cannot be restored: %v", file, err), Advice: advice + " Nothing was changed."}
}

func (h Home) backupPassphrase() (string, error) {
	if phrase := os.Getenv(keeper.BackupPassphraseVariable); phrase != "" || h.operator.AskHidden == nil {
		return phrase, nil
	}
	return h.operator.AskHidden("The backup's passphrase: ")
}

// restoration fits unpacked homes to this machine, before they replace anything.
type restoration struct {
	live       Home
	report     *RestoreReport
	opts       RestoreOptions
	passphrase func() (string, error)
}

func (r restoration) prepare(dir string) error {
	unpacked := Home{Dir: dir}
	for _, profile := range unpacked.allDirs() {
		path := Home{Dir: profile}.journal()
		if _, err := os.Stat(path); err != nil {
			continue
		}
		store, err := journal.Open(path) // which refuses a newer format
		if err == nil {
			err = store.Close()
		}
		if err != nil {
			return fmt.Errorf("nothing was restored: %w", err)
		}
	}
	for _, vault := range r.report.Vaults {
		if !isProfileName(vault.Profile) {
			return errors.New("nothing was restored: the manifest names a profile that cannot be")
		}
		if err := r.adopt(Home{Dir: unpacked.profileDir(vault.Profile)}, vault); err != nil {
			return err
		}
	}
	return nil
}

// adopt gives a vault a new key on this machine, so that it shares none with the home that it came from.
func (r restoration) adopt(home Home, carried backup.Vault) error {
	if carried.Key == backup.KeyOwnPassphrase {
		return nil
	}
	sealed := home.join("vault-locked")
	for secret.Open(sealed, secret.Options{}).Exists() {
		sealed += "+"
	}
	if err := os.Rename(home.vault(), sealed); err != nil {
		return err
	}
	vault := secret.Open(sealed, secret.Options{Keyring: r.live.keyring, Passphrase: r.passphrase, Warn: r.live.warn})
	err := vault.BorrowKey(Home{Dir: r.live.profileDir(carried.Profile)}.vault())
	if err == nil {
		err = vault.CopyTo(home.vault(), "", "")
	}
	switch {
	case err == nil:
		return os.RemoveAll(sealed)
	case errors.Is(err, context.Canceled) || !errors.Is(err, secret.ErrLocked) && !errors.Is(err, secret.ErrDamaged):
		return err
	case carried.Key == backup.KeyPassphrase && !r.opts.NoSecrets:
		return Usagef("Without a terminal, put it in "+keeper.BackupPassphraseVariable+". --no-secrets restores all else. Nothing was changed.", "the backup's passphrase is missing or wrong")
	}
	r.report.Notes = append(r.report.Notes, fmt.Sprintf(
		"The vault of the profile %s cannot be opened here, and is kept as %s. Set its secrets again with `assay secrets set`; earlier turns cannot be undone or replayed.",
		carried.Profile, filepath.Base(sealed)))
	return nil
}
