package secret

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"time"
)

// A secret's last use is the modification time of an empty file. Reading a
// secret then needs no lock and no flush, and never puts the vault at risk.
// It is a convenience, so failures are ignored.

func (v *Vault) usePath(s *state, name string) string {
	return filepath.Join(v.dir, "used", hex.EncodeToString(derive(s.Seed, "assay use of "+name)[:16]))
}

func (v *Vault) noteUse(s *state, name string) {
	path, now := v.usePath(s, name), v.opts.Now()
	if os.Chtimes(path, now, now) == nil {
		return
	}
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	_ = os.WriteFile(path, nil, 0o600)
	_ = os.Chtimes(path, now, now)
}

func (v *Vault) lastUse(s *state, name string) time.Time {
	info, err := os.Stat(v.usePath(s, name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}

func (v *Vault) forgetUse(s *state, name string) { _ = os.Remove(v.usePath(s, name)) }
