package secret

import (
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The stored vault was written once, in format 1. It must stay readable.
func TestVersion1IsReadable(t *testing.T) {
	v := Open("testdata/v1", Options{Passphrase: says("an example")})
	values, err := v.Values()
	must(t, err)
	if !maps.Equal(values, map[string]string{"PLAIN": "hello", "LINKED": "world"}) {
		t.Errorf("got %v", values)
	}
	key, err := v.DeriveKey("example")
	must(t, err)
	if got := hex.EncodeToString(key[:4]); got != "aa961518" {
		t.Errorf("the derived key starts with %s", got)
	}
}

// refusesEverything checks that every operation fails and touches no file.
func refusesEverything(t *testing.T, v *Vault, kind error, phrase string) {
	t.Helper()
	before := files(t, v.dir)
	_, getErr := v.Get(t.Context(), "KEY")
	_, listErr := v.List()
	_, valuesErr := v.Values()
	_, captureErr := v.Capture("KEY", "new")
	_, deriveErr := v.DeriveKey("test")
	for _, err := range []error{getErr, listErr, valuesErr, captureErr, deriveErr, v.Set("KEY", "new"), v.Remove("KEY"), v.Rotate(FromFile)} {
		wantError(t, err, kind, phrase)
	}
	if !maps.Equal(before, files(t, v.dir)) {
		t.Error("the vault was changed")
	}
}

func TestADamagedVaultIsReportedAndKept(t *testing.T) {
	v := Open(newDir(t), Options{})
	must(t, v.Set("KEY", "value"))
	good := files(t, v.dir)["vault"]
	write := func(content string) *Vault {
		must(t, os.WriteFile(v.path(), []byte(content), 0o600))
		return Open(v.dir, Options{})
	}
	for _, bad := range []string{"", "\n", "null", "\x00\x00\x00", good[:len(good)/2], good + good} {
		refusesEverything(t, write(bad), ErrDamaged, "backup")
	}
	for i := range good {
		flipped := []byte(good)
		flipped[i] ^= 1
		if _, err := write(string(flipped)).Values(); !errors.Is(err, ErrDamaged) {
			t.Errorf("byte %d flipped: got %v", i, err)
		}
	}
	refusesEverything(t, write(`{"version":2}`), nil, "upgrade")

	// A header that is altered with care is still caught.
	lines := strings.Split(good, "\n")
	for head, kind := range map[string]error{
		lines[0] + " ": ErrLocked,
		`{"version":1,"source":"file","key_id":"../../elsewhere"}`:                                                                  ErrDamaged,
		`{"version":1,"source":"passphrase","key_id":"0011223344556677","argon2id":{"passes":1,"lanes":1,"memory_kib":4000000000}}`: ErrDamaged,
	} {
		refusesEverything(t, write(head+"\n"+lines[1]+"\n"+checksum(head, lines[1])), kind, "")
	}
	wantValue(t, write("\uFEFF"+strings.ReplaceAll(good, "\n", "\r\n")), "KEY", "value")
}

func TestABrokenLinkIsNotTakenForNoVault(t *testing.T) {
	v := Open(t.TempDir(), Options{})
	must(t, os.Symlink(filepath.Join(v.dir, "unmounted"), v.path()))
	refusesEverything(t, v, nil, "cannot read the vault")
}
