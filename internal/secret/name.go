package secret

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

const (
	// MaxNameBytes is the longest name of a secret.
	MaxNameBytes = 128
	// MaxValueBytes is the longest value. It fits in an environment variable.
	MaxValueBytes = 64 << 10
)

// ValidateName checks that name could be an environment variable's. The error
// does not repeat it, since a key typed in place of a name is a common slip.
func ValidateName(name string) error {
	if name == "" || len(name) > MaxNameBytes || isDigit(rune(name[0])) || strings.ContainsFunc(name, notInName) {
		return fmt.Errorf("a secret's name is up to %d letters, digits and underscores and does not start with a digit, as in GITHUB_TOKEN", MaxNameBytes)
	}
	return nil
}

func validateValue(value string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return errors.New("the value is empty, so nothing was stored")
	case len(value) > MaxValueBytes:
		return fmt.Errorf("the value is over %d KiB; keep it in a file and store the file's password instead", MaxValueBytes>>10)
	case strings.ContainsRune(value, 0):
		return errors.New("the value holds a NUL byte, which no command could receive; store it as base64")
	}
	return nil
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func notInName(r rune) bool {
	return r != '_' && !isDigit(r) && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// nameFrom makes a valid name of any hint, leaving room for a number.
func nameFrom(hint string) string {
	if ValidateName(hint) != nil {
		hint = strings.ToUpper(strings.Join(strings.FieldsFunc(hint, notInName), "_"))
	}
	if hint == "" {
		return "SECRET"
	}
	if isDigit(rune(hint[0])) {
		hint = "SECRET_" + hint
	}
	return text.Head(hint, MaxNameBytes-8)
}

func (c *contents) freeName(base string) string {
	name := base
	for n := 2; c.Secrets[name].Value != nil; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}

// nameOf returns the first name that holds value, or "".
func (c *contents) nameOf(value string) string {
	for _, name := range c.names() {
		if r := c.Secrets[name]; string(r.Value) == value && !r.Plain {
			return name
		}
	}
	return ""
}
