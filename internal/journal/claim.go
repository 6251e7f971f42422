package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// ErrClaimed means that someone else holds a claim.
var ErrClaimed = errors.New("claimed by another process")

// Claim takes the sole right to work on name, such as a conversation. The
// kernel ends a claim when its holder dies, so holding one proves that
// whatever was left unfinished is not still running.
func (s *Store) Claim(name string) (release func(), err error) {
	release, err = ClaimIn(filepath.Dir(s.path), name)
	if errors.Is(err, ErrClaimed) {
		return nil, err
	}
	return release, s.explain(err)
}

// ClaimIn is Claim in the home at dir, whose journal need not be open.
func ClaimIn(dir, name string) (release func(), err error) {
	path := filepath.Join(dir, "locks", lockName(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			_ = file.Close()
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return nil, ErrClaimed
			}
			return nil, err
		}
		// The last holder may have removed the file after it was opened here.
		if stillAt(path, file) {
			return func() {
				_ = os.Remove(path)
				_ = file.Close()
			}, nil
		}
		_ = file.Close()
	}
}

func stillAt(path string, file *os.File) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err == nil && os.SameFile(held, current)
}

// lockName is a file name for any name, such as the id of an imported conversation.
func lockName(name string) string {
	const longest = 200
	if escaped := url.PathEscape(name); len(escaped) <= longest && strings.Trim(escaped, ".") != "" {
		return escaped
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
}
