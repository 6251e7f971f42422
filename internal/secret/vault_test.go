package secret

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error, phrase string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v, want %v with %q", err, kind, phrase)
	}
}

func wantValue(t *testing.T, v *Vault, name, want string) {
	t.Helper()
	if got, err := v.Get(t.Context(), name); got != want || err != nil {
		t.Errorf("%s = %q, %v; want %q", name, got, err, want)
	}
}

func newDir(tb testing.TB) string { return filepath.Join(tb.TempDir(), "vault") }

func says(passphrase string) func() (string, error) {
	return func() (string, error) { return passphrase, nil }
}

// files returns the contents of every file under dir.
func files(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _ := os.ReadFile(path)
			all[path[len(dir)+1:]] = string(data)
		}
		return err
	}))
	return all
}

func TestSecretsAreKeptEncrypted(t *testing.T) {
	dir, start := newDir(t), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	now := start
	v := Open(dir, Options{Now: func() time.Time { return now }})
	const value = "private \xff 日本\r\n\"value\" "
	must(t, v.Set("PRIVATE_NAME", "first"))
	now = now.Add(time.Hour)
	must(t, v.Set("PRIVATE_NAME", value))
	now = now.Add(time.Hour)
	wantValue(t, Open(dir, v.opts), "PRIVATE_NAME", value)

	infos, err := v.List()
	must(t, err)
	listed, err := json.Marshal(infos)
	must(t, err)
	if want := `[{"name":"PRIVATE_NAME","created":"2026-01-02T03:04:05Z","updated":"2026-01-02T04:04:05Z","last_used":"2026-01-02T05:04:05Z"}]`; string(listed) != want {
		t.Errorf("listed %s", listed)
	}
	for path, content := range files(t, dir) {
		info, err := os.Stat(filepath.Join(dir, path))
		must(t, err)
		if strings.Contains(strings.ToLower(path+content), "private") || info.Mode().Perm() != 0o600 {
			t.Errorf("%s (%v) gives something away", path, info.Mode())
		}
	}
	must(t, v.Remove("PRIVATE_NAME"))
	_, err = v.Get(t.Context(), "PRIVATE_NAME")
	wantError(t, err, ErrNotFound, "assay secrets set PRIVATE_NAME")
}

func TestReadingCreatesNothing(t *testing.T) {
	v := Open(newDir(t), Options{Passphrase: func() (string, error) { return "", errors.New("not to be asked") }})
	values, valuesErr := v.Values()
	infos, listErr := v.List()
	source, sourceErr := v.KeySource()
	must(t, errors.Join(valuesErr, listErr, sourceErr))
	wantError(t, v.Remove("KEY"), ErrNotFound, "KEY")
	wantError(t, v.Rotate(""), errNoVault, "")
	if _, err := os.Stat(v.dir); err == nil || v.Exists() || len(values)+len(infos)+len(source) > 0 {
		t.Error("there is a vault")
	}
}

func TestBadNamesAndValuesAreRefusedWithoutBeingRepeated(t *testing.T) {
	v := Open(newDir(t), Options{})
	for _, name := range []string{"", "1slip", "KEY=slip", "slip-key", "slip\n", "slipé", strings.Repeat("slip", 33)} {
		_, getErr := v.Get(t.Context(), name)
		for _, err := range []error{v.Set(name, "x"), getErr} {
			if err == nil || strings.Contains(err.Error(), "slip") {
				t.Errorf("%q: got %v", name, err)
			}
		}
	}
	for value, phrase := range map[string]string{"": "empty", "\t\n": "empty", "a\x00": "NUL", strings.Repeat("x", MaxValueBytes+1): "64 KiB"} {
		wantError(t, v.Set("KEY", value), nil, phrase)
	}
	if v.Exists() {
		t.Error("a vault was created")
	}
}

func TestCapture(t *testing.T) {
	v := Open(newDir(t), Options{})
	for _, c := range [][3]string{
		{"github-pat", "one", "GITHUB_PAT"},
		{"other", "one", "GITHUB_PAT"},
		{"GITHUB_PAT", "two", "GITHUB_PAT_2"},
		{"1password token", "three", "SECRET_1PASSWORD_TOKEN"},
		{"日本", "four", "SECRET"},
		{"five", "five", "SECRET_2"},
		{"db_password", "six", "db_password"},
	} {
		if name, err := v.Capture(c[0], c[1]); name != c[2] || err != nil {
			t.Errorf("Capture(%q, %q) = %q, %v; want %s", c[0], c[1], name, err, c[2])
		}
	}
	wantValue(t, v, "GITHUB_PAT", "one")
}

func TestValuesSeesOtherWriters(t *testing.T) {
	dir := newDir(t)
	reader, writer := Open(dir, Options{}), Open(dir, Options{})
	for _, value := range []string{"one", "two"} {
		must(t, errors.Join(writer.Set("KEY", value), writer.Rotate("")))
		values, err := reader.Values()
		if err != nil || !maps.Equal(values, map[string]string{"KEY": value}) {
			t.Errorf("got %v, %v", values, err)
		}
	}
}

func TestAReadOnlyVaultServes(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write anywhere")
	}
	dir := newDir(t)
	must(t, errors.Join(Open(dir, Options{}).Set("KEY", "value"), os.Chmod(dir, 0o500)))
	defer func() { must(t, os.Chmod(dir, 0o700)) }()
	v := Open(dir, Options{})
	wantError(t, v.Set("KEY", "other"), fs.ErrPermission, "vault")
	wantValue(t, v, "KEY", "value")
}

func TestEightProcessesCreateWriteAndRotateAtOnce(t *testing.T) {
	const processes, rounds = 8, 3
	if dir := os.Getenv("VAULT_TEST_DIR"); dir != "" {
		key, err := Open(dir, Options{}).DeriveKey("test")
		must(t, err)
		for round := range rounds {
			name, err := Open(dir, Options{}).Capture("KEY", fmt.Sprintf("%x %d %d", key, os.Getpid(), round))
			must(t, errors.Join(err, Open(dir, Options{}).Rotate("")))
			_, err = Open(dir, Options{}).Get(t.Context(), name)
			must(t, err)
		}
		return
	}
	dir, results := newDir(t), make(chan error)
	for range processes {
		go func() {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			child.Env = append(os.Environ(), "VAULT_TEST_DIR="+dir)
			out, err := child.CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, out)
			}
			results <- err
		}()
	}
	for range processes {
		if err := <-results; err != nil {
			t.Error(err)
		}
	}
	v := Open(dir, Options{})
	values, err := v.Values()
	must(t, err)
	key, err := v.DeriveKey("test")
	must(t, err)
	keyFiles, _ := filepath.Glob(filepath.Join(dir, "key-*"))
	if len(values) != processes*rounds || len(keyFiles) != 1 {
		t.Errorf("%d secrets and %d key files", len(values), len(keyFiles))
	}
	for name, value := range values {
		if !bytes.HasPrefix([]byte(value), fmt.Appendf(nil, "%x", key)) {
			t.Errorf("the writer of %s derived another key", name)
		}
	}
}

// BenchmarkValues reads 20 secrets with a key file, as a new process would and
// as a running one does.
func BenchmarkValues(b *testing.B) {
	running := Open(newDir(b), Options{})
	for i := range 20 {
		must(b, running.Set(fmt.Sprint("KEY_", i), strings.Repeat("x", 60)))
	}
	for name, open := range map[string]func() *Vault{
		"first": func() *Vault { return Open(running.dir, Options{}) },
		"again": func() *Vault { return running },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := open().Values()
				must(b, err)
			}
		})
	}
}
