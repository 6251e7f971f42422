package config

import (
	"path/filepath"
	"testing"
)

func TestADatabasePasswordIsStoredWholeAndNeverShown(t *testing.T) {
	const address = "postgres://assay:assay@db/assay"
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := Set(path, Change{Key: "work.database_url", Value: address}); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(path)
	if shown := loaded.Work.fields()[0].setting().Text; err != nil || loaded.Work.DatabaseURL != address || shown != "postgres://assay:[hidden]@db/assay" {
		t.Errorf("%q is shown as %q (%v)", loaded.Work.DatabaseURL, shown, err)
	}
}
