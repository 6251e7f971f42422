package app

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
)

type mapKeyring map[string]string

func (k mapKeyring) Set(account, value string) error { k[account] = value; return nil }
func (k mapKeyring) Delete(account string) error     { delete(k, account); return nil }
func (k mapKeyring) Get(account string) (string, error) {
	if k[account] == "" {
		return "", errors.New("not found")
	}
	return k[account], nil
}

func TestVaultsInTheKeyring(t *testing.T) {
	t.Setenv(keeper.PassphraseVariable, "")
	ring := mapKeyring{}
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	holds := func(home Home, keyring secret.Keyring) {
		t.Helper()
		if value, err := newHome(home.Dir, Operator{}, keyring).Vault().Get(t.Context(), "TOKEN"); value != "made-up-value" {
			t.Fatalf("%s holds %q (%v)", home.Dir, value, err)
		}
	}
	home := newHome(t.TempDir(), Operator{}, ring)
	must(home.SetSecret("TOKEN", "made-up-value"))

	// A clone has an entry of its own, which goes with it.
	twin := Home{Dir: home.profileDir("twin")}
	must(nil, home.cloneInto(Home{Dir: t.TempDir()}))
	if len(ring) != 2 {
		t.Fatalf("a clone leaves %d keys", len(ring))
	}
	must(nil, home.Vault().CopyTo(twin.vault(), "", ""))
	holds(twin, ring)
	must(home.DeleteProfile("twin", func(ProfileInfo) error { return nil }))
	if holds(home, ring); len(ring) != 2 {
		t.Fatalf("a deleted profile leaves %d keys", len(ring))
	}

	// With no passphrase the keyring opens it, and the copy's rotation does not lock the first home.
	t.Setenv(keeper.BackupPassphraseVariable, "")
	archive := filepath.Join(t.TempDir(), "a.zip")
	must(home.Backup(t.Context(), BackupOptions{Path: archive}))
	beside := newHome(t.TempDir(), Operator{}, ring)
	must(beside.Restore(t.Context(), archive, RestoreOptions{}))
	must(nil, beside.Vault().Rotate(""))
	holds(beside, ring)
	holds(home, ring)

	t.Setenv(keeper.BackupPassphraseVariable, "several plain words")
	must(home.Backup(t.Context(), BackupOptions{Path: archive, Overwrite: true}))
	elsewhere := newHome(t.TempDir(), Operator{}, nil)
	must(elsewhere.Restore(t.Context(), archive, RestoreOptions{}))
	holds(elsewhere, nil)
}
