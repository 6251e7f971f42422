// Package snapshot records a workspace so that changes to it can be shown and
// undone.
//
// A snapshot is a tree of objects: pieces of files and listings of folders,
// each encrypted and named by a keyed hash of its contents. What did not change
// is therefore stored once, and skipped when two snapshots are compared.
package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// The defaults for Options.
const (
	DefaultMaxFiles     = 50_000
	DefaultMaxBytes     = 512 << 20
	DefaultMaxFileBytes = 32 << 20
	DefaultKeep         = 200
	DefaultKeepFor      = 30 * 24 * time.Hour
	DefaultKeepBytes    = 2 << 30
	DefaultHold         = 200
	DefaultHoldBytes    = 1 << 30
)

const (
	lockTimeout = time.Minute
	lockPoll    = 5 * time.Millisecond
)

// The folders of a store.
const (
	objectsDir = "objects"
	recordsDir = "snapshots" // an empty file for each complete snapshot, dated when it was last taken
	cachesDir  = "caches"
	holdsDir   = "holds" // a file for each label, listing the snapshots that it holds
)

var (
	// ErrNotFound means that a snapshot is not in the store.
	ErrNotFound = errors.New("the snapshot is no longer kept")
	// ErrDamaged means that part of a snapshot is missing or altered.
	ErrDamaged = errors.New("the snapshot is damaged")
)

// Options set a store's limits. A zero field takes its default.
type Options struct {
	Exclude []string // absolute paths that are neither stored nor restored

	MaxFiles     int   // a workspace with more files and folders is refused
	MaxBytes     int64 // a workspace with more bytes to store is refused
	MaxFileBytes int64 // a larger file is skipped

	Keep      int           // Prune keeps this many snapshots,
	KeepFor   time.Duration // for this long,
	KeepBytes int64         // in this much space

	Hold      int   // and what this many labels hold,
	HoldBytes int64 // until that has taken this much more
}

// An ID names a snapshot. Equal trees have equal IDs.
type ID = string

// A Store holds the snapshots of any number of workspaces. It is safe for use
// by many goroutines and processes at once.
type Store struct {
	dir  string
	key  func() ([]byte, error)
	opts Options

	mu   sync.Mutex
	keys *keys
}

// Open returns the store in dir. It does no I/O. key returns 32 secret bytes,
// always the same; it is first called when they are needed.
func Open(dir string, key func() ([]byte, error), opts Options) *Store {
	opts.MaxFiles = cmp.Or(opts.MaxFiles, DefaultMaxFiles)
	opts.MaxBytes = cmp.Or(opts.MaxBytes, DefaultMaxBytes)
	opts.MaxFileBytes = cmp.Or(opts.MaxFileBytes, DefaultMaxFileBytes)
	opts.Keep = cmp.Or(opts.Keep, DefaultKeep)
	opts.KeepFor = cmp.Or(opts.KeepFor, DefaultKeepFor)
	opts.KeepBytes = cmp.Or(opts.KeepBytes, DefaultKeepBytes)
	opts.Hold = cmp.Or(opts.Hold, DefaultHold)
	opts.HoldBytes = cmp.Or(opts.HoldBytes, DefaultHoldBytes)
	return &Store{dir: dir, key: key, opts: opts}
}

func (s *Store) loadKeys() (*keys, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.keys != nil {
		return s.keys, nil
	}
	secret, err := s.key()
	if err == nil {
		s.keys, err = newKeys(secret)
	}
	if err != nil {
		return nil, fmt.Errorf("no key for snapshots: %w", err)
	}
	return s.keys, nil
}

type lockMode bool

const (
	shared    lockMode = false // for reading and adding
	exclusive lockMode = true  // for deleting
)

// acquire locks the store for one operation, which must release it.
func (s *Store) acquire(ctx context.Context, mode lockMode) (*objects, error) {
	keys, err := s.loadKeys()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{objectsDir, recordsDir, cachesDir, holdsDir} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return nil, fmt.Errorf("cannot create the snapshot store: %w", err)
		}
	}
	lock := flock.New(filepath.Join(s.dir, "lock"))
	try := lock.TryRLockContext
	if mode == exclusive {
		try = lock.TryLockContext
	}
	limited, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	if _, err := try(limited, lockPoll); err != nil {
		if limited.Err() != nil && ctx.Err() == nil {
			err = fmt.Errorf("another process has held %s for %s; let it finish or stop it", lock.Path(), lockTimeout)
		}
		return nil, fmt.Errorf("cannot open the snapshot store: %w", err)
	}
	return &objects{keys: keys, dir: s.dir, lock: lock}, nil
}
