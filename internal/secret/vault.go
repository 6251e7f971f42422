// Package secret keeps named secrets in an encrypted file, and caches those
// that come from password managers. docs/secrets.md describes the format.
package secret

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/secret/manager"
)

var (
	// ErrNotFound means that the vault holds no secret of that name.
	ErrNotFound = errors.New("no such secret")
	// ErrLocked means that the vault's master key is missing or wrong.
	ErrLocked = errors.New("cannot unlock the vault")
	// ErrDamaged means that the vault's file is not as it was written.
	ErrDamaged = errors.New("the vault is damaged")
)

// Options are a vault's links to the outside. Each may be left out.
type Options struct {
	// Passphrase is asked when a vault is created, and when one that has a
	// passphrase is unlocked. "" means that there is none. It must not use
	// the vault.
	Passphrase func() (string, error)
	// NewPassphrase is asked by Rotate. It defaults to Passphrase.
	NewPassphrase func() (string, error)
	Keyring       Keyring
	Warn          func(string)
	Now           func() time.Time
}

// A Vault is safe for use by many goroutines and processes at once. One that
// cannot be read is never written.
type Vault struct {
	dir      string
	opts     Options
	managers manager.Client
	outages  sync.Map // secret's name → outage

	mu       sync.Mutex
	last     *state // what the file last held; never modified
	rejected guess  // the last wrong passphrase
}

// Info describes a secret without its value.
type Info struct {
	Name     string    `json:"name"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
	LastUsed time.Time `json:"last_used,omitzero"`
	Source   string    `json:"source,omitempty"` // set if it is linked to a manager
	Expires  time.Time `json:"expires,omitzero"` // when the cached copy is fetched again
	Plain    bool      `json:"plain,omitempty"`  // a setting, which is not masked
}

// Open returns the vault in dir, a folder of its own. It does no I/O: the
// first write creates the vault.
func Open(dir string, opts Options) *Vault {
	if opts.Passphrase == nil {
		opts.Passphrase = func() (string, error) { return "", nil }
	}
	if opts.NewPassphrase == nil {
		opts.NewPassphrase = opts.Passphrase
	}
	if opts.Warn == nil {
		opts.Warn = func(string) {}
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Vault{dir: dir, opts: opts}
}

// Warn tells the vault's owner something about their secrets.
func (v *Vault) Warn(news string) { v.opts.Warn(news) }

// Exists reports whether the vault has been created, readable or not.
func (v *Vault) Exists() bool {
	_, err := os.Lstat(v.path())
	return !errors.Is(err, fs.ErrNotExist)
}

// Set stores value under name, replacing any value or link there.
func (v *Vault) Set(name, value string) error {
	return v.put(name, record{Value: []byte(value)})
}

// SetPlain is Set for a setting that is kept beside the secrets, and is not one.
func (v *Vault) SetPlain(name, value string) error {
	return v.put(name, record{Value: []byte(value), Plain: true})
}

// Settings returns the values that SetPlain stored.
func (v *Vault) Settings() (map[string]string, error) {
	s, err := v.load()
	if err != nil {
		return nil, err
	}
	return s.values(true), nil
}

func (v *Vault) put(name string, r record) error {
	if err := ValidateName(name); err != nil {
		return err
	}
	if err := validateValue(string(r.Value)); err != nil {
		return fmt.Errorf("secret %s: %w", name, err)
	}
	return v.update(func(s *state) error {
		s.put(name, r, v.opts.Now())
		return nil
	})
}

// Get returns a secret's value and notes the use. A linked secret that has
// expired is fetched again; if its manager is locked or down, the expired copy
// is returned with a warning.
func (v *Vault) Get(ctx context.Context, name string) (string, error) {
	s, r, err := v.find(name)
	if err != nil {
		return "", err
	}
	value := string(r.Value)
	if r.expired(v.opts.Now()) {
		if value, err = v.refresh(ctx, s, name); err != nil {
			return "", fmt.Errorf("secret %s: %w", name, err)
		}
	}
	v.noteUse(s, name)
	return value, nil
}

// Remove deletes a secret. A linked one stays in its manager.
func (v *Vault) Remove(name string) error {
	if _, _, err := v.find(name); err != nil {
		return err
	}
	return v.update(func(s *state) error {
		delete(s.Secrets, name)
		v.forgetUse(s, name)
		return nil
	})
}

func (v *Vault) find(name string) (*state, record, error) {
	if err := ValidateName(name); err != nil {
		return nil, record{}, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	s, err := v.load()
	if err != nil {
		return nil, record{}, err
	}
	r, ok := s.Secrets[name]
	if !ok {
		return nil, record{}, fmt.Errorf("%w: %s; add it with `assay secrets set %[2]s`", ErrNotFound, name)
	}
	return s, r, nil
}

// List describes every secret, in order of name.
func (v *Vault) List() ([]Info, error) {
	s, err := v.load()
	if err != nil {
		return nil, err
	}
	infos := make([]Info, 0, len(s.Secrets))
	for _, name := range s.names() {
		r := s.Secrets[name]
		info := Info{Name: name, Created: r.Created, Updated: r.Updated, LastUsed: v.lastUse(s, name), Plain: r.Plain}
		if r.Source != "" {
			// A shell line may spell out the very value that it prints.
			info.Source = strings.ReplaceAll(r.Source, string(r.Value), "…")
			info.Expires = r.Updated.Add(r.TTL)
		}
		infos = append(infos, info)
	}
	return infos, nil
}

// Values returns every secret by name, expired copies included, for redaction.
// It runs no manager, notes no use and creates nothing.
func (v *Vault) Values() (map[string]string, error) {
	s, err := v.load()
	if err != nil {
		return nil, err
	}
	return s.values(false), nil
}

// Capture stores a key that was pasted or found, and returns its name: that
// of an equal value if there is one, else a free name made from nameHint.
func (v *Vault) Capture(nameHint, value string) (name string, err error) {
	if err := validateValue(value); err != nil {
		return "", err
	}
	s, err := v.load()
	if err != nil {
		return "", err
	}
	if name = s.nameOf(value); name != "" {
		return name, nil
	}
	err = v.update(func(s *state) error {
		if name = s.nameOf(value); name == "" {
			name = s.freeName(nameFrom(strings.ReplaceAll(nameHint, value, "")))
			s.put(name, record{Value: []byte(value)}, v.opts.Now())
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return name, nil
}

// DeriveKey returns a 32-byte key for the given purpose, creating the vault if
// need be. Rotate does not change it.
func (v *Vault) DeriveKey(purpose string) ([]byte, error) {
	s, err := v.load()
	if err != nil {
		return nil, err
	}
	seed := s.Seed
	if !s.exists() {
		err := v.update(func(s *state) error {
			seed = s.Seed
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return derive(seed, "assay key for "+purpose), nil
}

func (c *contents) put(name string, r record, now time.Time) {
	r.Created, r.Updated = now.UTC(), now.UTC()
	if old, ok := c.Secrets[name]; ok {
		r.Created = old.Created
	}
	c.Secrets[name] = r
}

func (c *contents) names() []string { return slices.Sorted(maps.Keys(c.Secrets)) }

func (c *contents) values(plain bool) map[string]string {
	values := make(map[string]string, len(c.Secrets))
	for name, r := range c.Secrets {
		if r.Plain == plain {
			values[name] = string(r.Value)
		}
	}
	return values
}
