package secret

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// A fakeKeyring calls step before and after each change.
type fakeKeyring struct {
	items map[string]string
	err   error
	step  func()
}

func newKeyring() *fakeKeyring { return &fakeKeyring{items: map[string]string{}, step: func() {}} }

func (k *fakeKeyring) Get(account string) (string, error) { return k.items[account], k.err }

func (k *fakeKeyring) Set(account, value string) error {
	return k.change(func() { k.items[account] = value })
}

func (k *fakeKeyring) Delete(account string) error {
	return k.change(func() { delete(k.items, account) })
}

func (k *fakeKeyring) change(apply func()) error {
	if k.err == nil {
		k.step()
		apply()
		k.step()
	}
	return k.err
}

func wantSource(t *testing.T, v *Vault, want KeySource) {
	t.Helper()
	if got, err := Open(v.dir, Options{}).KeySource(); got != want || err != nil {
		t.Errorf("the key source is %q, %v; want %s", got, err, want)
	}
}

func TestAFailingKeyringFallsBackToAFileAloud(t *testing.T) {
	var warning string
	v := Open(newDir(t), Options{Keyring: &fakeKeyring{err: errors.New("no service")}, Warn: func(s string) { warning = s }})
	must(t, v.Set("KEY", "value"))
	wantSource(t, v, FromFile)
	if !strings.Contains(warning, "no service") {
		t.Errorf("warned %q", warning)
	}
	wantError(t, v.Rotate(FromKeyring), nil, "no service")
	wantError(t, v.Rotate(FromPassphrase), nil, "no passphrase")
	wantError(t, v.Rotate("drawer"), nil, "keyring, passphrase or file")
	wantValue(t, Open(v.dir, Options{}), "KEY", "value")
}

func TestAWrongPassphraseIsReportedAndNothingChanges(t *testing.T) {
	v := Open(newDir(t), Options{Passphrase: says("caf\u00e9"), Keyring: newKeyring()})
	must(t, v.Set("KEY", "value"))
	wantSource(t, v, FromPassphrase)
	refusesEverything(t, Open(v.dir, Options{}), ErrLocked, "needs a passphrase")
	other := Open(v.dir, Options{Passphrase: says("wrong")})
	refusesEverything(t, other, ErrLocked, "wrong passphrase")
	other.opts.Passphrase = says("cafe\u0301")
	wantValue(t, other, "KEY", "value")
}

func TestALostKeyIsReportedAndNothingChanges(t *testing.T) {
	keyring := newKeyring()
	v := Open(newDir(t), Options{Keyring: keyring})
	must(t, v.Set("KEY", "value"))
	wantSource(t, v, FromKeyring)
	refusesEverything(t, Open(v.dir, Options{}), ErrLocked, "no OS keyring")
	refusesEverything(t, Open(v.dir, Options{Keyring: newKeyring()}), ErrLocked, "unlock the keyring")

	must(t, v.Rotate(FromFile))
	keyFile := v.keyPath(v.last.key.header)
	must(t, os.WriteFile(keyFile, []byte("00"), 0o600))
	refusesEverything(t, Open(v.dir, Options{}), ErrLocked, "does not fit")
	must(t, os.Remove(keyFile))
	refusesEverything(t, Open(v.dir, Options{}), ErrLocked, "restore "+keyFile)
}

func TestRotateKeepsSecretsAndDerivedKeys(t *testing.T) {
	keyring := newKeyring()
	v := Open(newDir(t), Options{Keyring: keyring, NewPassphrase: says("new")})
	derived, err := v.DeriveKey("one")
	must(t, errors.Join(err, v.Set("KEY", "value")))
	if other, _ := v.DeriveKey("two"); len(derived) != 32 || bytes.Equal(derived, other) {
		t.Error("each purpose needs its own 32 bytes")
	}
	for _, to := range []KeySource{FromKeyring, FromFile, FromFile, FromPassphrase, FromKeyring} {
		old := v.last.key.bytes
		must(t, v.Rotate(to))
		wantSource(t, v, to)
		v = Open(v.dir, Options{Keyring: keyring, Passphrase: says("new")})
		wantValue(t, v, "KEY", "value")
		if again, _ := v.DeriveKey("one"); !bytes.Equal(again, derived) || bytes.Equal(old, v.last.key.bytes) {
			t.Errorf("to %s: the master key must change and the derived one stay", to)
		}
		keyFiles, _ := filepath.Glob(filepath.Join(v.dir, "key-*"))
		if stored := len(keyFiles) + len(keyring.items); (stored == 0) != (to == FromPassphrase) || stored > 1 {
			t.Errorf("to %s: %d keys are stored", to, stored)
		}
	}
}

func TestACrashAtAnyStepOfRotateLosesNothing(t *testing.T) {
	keyring := newKeyring()
	v := Open(newDir(t), Options{Keyring: keyring})
	must(t, v.Set("KEY", "value"))
	crashes := 0
	keyring.step = func() {
		crashes++
		survivor := newDir(t)
		must(t, os.CopyFS(survivor, os.DirFS(v.dir)))
		wantValue(t, Open(survivor, Options{Keyring: &fakeKeyring{items: maps.Clone(keyring.items)}}), "KEY", "value")
	}
	must(t, errors.Join(v.Rotate(FromKeyring), v.Rotate(FromFile), v.Rotate(FromKeyring)))
	if crashes != 8 {
		t.Errorf("tried %d steps", crashes)
	}
}

func TestAKeyringThatHangsTimesOutOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k, answer, calls := &systemKeyring{timeout: time.Minute}, make(chan string), 0
		hang := func() (string, error) {
			calls++
			return <-answer, nil
		}
		for range 2 {
			_, err := k.call(hang)
			wantError(t, err, nil, "keyring did not answer")
		}
		close(answer)
		synctest.Wait()
		if _, err := k.call(hang); err != nil || calls != 2 {
			t.Errorf("after it came back: %v, %d calls", err, calls)
		}
	})
}

func TestNoBusMeansNoKeyring(t *testing.T) {
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "")
	if found := SystemKeyring() != nil; found != (runtime.GOOS == "darwin") {
		t.Errorf("found a keyring: %v", found)
	}
}
