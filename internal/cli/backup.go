package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/backup"
	"github.com/assay-agent/assay/internal/text"
)

func backupCommand(c *console) *cobra.Command {
	var opts app.BackupOptions
	cmd := &cobra.Command{
		Use: "backup [FILE | FOLDER]", Short: "Write the home, with every profile, to one archive",
		Long: `Write the home, with every profile, to one zip archive; by default, in your home
folder. Assay may go on running.

Secrets are sealed with a passphrase that is asked for, or is in
ASSAY_BACKUP_PASSPHRASE. Without one they can be restored only on this machine.
The rest of the archive is not encrypted.`,
		Example: "  assay backup\n  assay backup /mnt/usb/assay.zip",
		Args:    arguments(0, 1),
		RunE: withAnyHome(func(ctx context.Context, home app.Home, args []string) error {
			switch {
			case len(args) == 1 && opts.Path != "":
				return app.Usagef("Use one of them.", "the argument and --output both name the archive")
			case opts.PlainKey && opts.NoKey:
				return app.Usagef("Use one of them.", "--plain-key and --no-key are opposites")
			case len(args) == 1:
				opts.Path = args[0]
			}
			if c.profile != "" {
				c.notice("A backup holds every profile, not only " + c.profile + ".")
			}
			ctx, stop := interruptible(ctx)
			defer stop()
			opts.Version = version()
			report, err := home.Backup(ctx, opts)
			if err != nil {
				return err
			}
			c.tellOfBackup(report)
			return c.report(report, func() { c.printf("Wrote %s: %s.", report.Path, describeContents(report)) })
		}),
	}
	cmd.Flags().StringVarP(&opts.Path, "output", "o", "", "the same as the argument `FILE`")
	cmd.Flags().BoolVar(&opts.Overwrite, "force", false, "replace the file if it exists")
	cmd.Flags().BoolVar(&opts.PlainKey, "plain-key", false, "include the vault's key, so that whoever has the archive has your secrets")
	cmd.Flags().BoolVar(&opts.NoKey, "no-key", false, "use no passphrase, and leave the vault's key on this machine")
	return cmd
}

func restoreCommand(c *console) *cobra.Command {
	var (
		opts  app.RestoreOptions
		maxMB uint32
	)
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Make a backup the home, after checking all of it",
		Example: "  assay restore --dry-run assay.zip\n  assay restore --replace assay.zip",
		Args:    arguments(1, 1),
		RunE: withAnyHome(func(ctx context.Context, home app.Home, args []string) error {
			if c.profile != "" {
				return app.Usagef("Leave it out, or restore into another ASSAY_HOME and move that profile's folder.", "a restore replaces every profile, so it takes no --profile")
			}
			ctx, stop := interruptible(ctx)
			defer stop()
			opts.MaxBytes = int64(maxMB) << 20
			report, err := home.Restore(ctx, args[0], opts)
			if err != nil {
				return err
			}
			for _, note := range report.Notes {
				c.notice(note)
			}
			return c.report(report, func() { c.showRestore(report) })
		}),
	}
	cmd.Flags().BoolVar(&opts.Replace, "replace", false, "move an existing home aside; nothing is deleted")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "check the archive, and change nothing")
	cmd.Flags().BoolVar(&opts.NoSecrets, "no-secrets", false, "go on without the secrets if the passphrase is lost")
	cmd.Flags().Uint32Var(&maxMB, "max-mb", 0, "let it unpack to `N` MiB (default 100 times its size, and at least 256)")
	return cmd
}

func (c *console) tellOfBackup(report app.BackupReport) {
	for _, note := range report.Notes {
		c.notice(note)
	}
	told := map[backup.Key]bool{}
	for _, vault := range report.Vaults {
		news := map[backup.Key]string{
			backup.KeyAbsent:        "The vault's key is not in the archive, so on another machine, or if this home is lost, the secrets may not open. To carry them, give a passphrase, or set ASSAY_BACKUP_PASSPHRASE.",
			backup.KeyPlain:         "The vault's key is in the archive: whoever has it can read your secrets.",
			backup.KeyOwnPassphrase: "A vault that has a passphrase of its own needs the same one after a restore.",
		}[vault.Key]
		if news != "" && !told[vault.Key] {
			c.notice(news)
		}
		told[vault.Key] = true
	}
}

func (c *console) showRestore(report app.RestoreReport) {
	made := "made " + report.Created.Local().Format(minuteLayout)
	if !report.Restored {
		c.printf("%s is whole: %s, %s.", report.Path, describeContents(report.BackupReport), made)
		return
	}
	c.printf("Restored %s: %s, %s.", report.Home, describeContents(report.BackupReport), made)
	if report.Aside != "" {
		c.printf("The home that was there is in %s. Delete that when you no longer need it.", report.Aside)
	}
}

func describeContents(report app.BackupReport) string {
	contents := fmt.Sprintf("%s, %.1f MiB unpacked", text.Count(report.Files, "file"), float64(report.Bytes)/(1<<20))
	if len(report.Profiles) > 1 {
		contents += ", the profiles " + strings.Join(report.Profiles, ", ")
	}
	return contents
}
