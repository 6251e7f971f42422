package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/secret/manager"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
)

// Operator is how the vault reaches the person who runs Assay.
type Operator struct {
	Warn func(string)

	// AskHidden reads a line without showing it. It is nil when there is nobody to ask.
	AskHidden func(prompt string) (string, error)
}

func (h Home) openVault(operator Operator, keyring secret.Keyring) *secret.Vault {
	return secret.Open(h.vault(), secret.Options{
		Keyring: keyring,
		Warn:    operator.Warn,
		Passphrase: func() (string, error) {
			// A new vault has a passphrase only if the variable gives one, so that first use asks nothing.
			if phrase := os.Getenv(keeper.PassphraseVariable); phrase != "" || operator.AskHidden == nil || !secret.Open(h.vault(), secret.Options{}).Exists() {
				return phrase, nil
			}
			return operator.AskHidden("The vault's passphrase: ")
		},
		NewPassphrase: func() (string, error) {
			if phrase := os.Getenv(keeper.NewPassphraseVariable); phrase != "" || operator.AskHidden == nil {
				return phrase, nil
			}
			phrase, err := operator.AskHidden("New passphrase: ")
			if again, _ := operator.AskHidden("The same again: "); err == nil && again != phrase {
				return "", errors.New("the two passphrases differ")
			}
			return phrase, err
		},
	})
}

// Vault is the home's encrypted store of secrets.
func (h Home) Vault() *secret.Vault { return h.secrets.Vault }

// ListSecrets describes the vault's secrets. A command that fetches one may hold another, which is masked.
func (h Home) ListSecrets() ([]secret.Info, error) {
	infos, err := h.Vault().List()
	if err != nil {
		return nil, err
	}
	err = h.unlock()
	for i := range infos {
		infos[i].Source = h.secrets.Text(infos[i].Source)
	}
	return infos, err
}

// SetSecret stores a value, less the space around it. It reports whether the value is long enough to be masked.
func (h Home) SetSecret(name, value string) (masked bool, err error) {
	if err := h.CheckSecretName(name); err != nil {
		return false, err
	}
	if value = strings.TrimSpace(value); value == "" {
		return false, Usagef("Pipe it in, as in: printf %s \"$VALUE\" | assay secrets set "+name, "the value is empty")
	}
	return len(value) >= redact.MinKnownLength, h.explain(h.Vault().Set(name, value))
}

// SetPlain stores a setting under a variable's name. It is not masked, so it must not be a key.
func (h Home) SetPlain(name, value string) error {
	if err := cmp.Or(h.CheckSecretName(name), h.unlock()); err != nil {
		return err
	}
	if value = strings.TrimSpace(value); h.isSecret(name, value) {
		return Usagef("Leave out --plain.", "that looks like a secret, so it was not stored unmasked")
	}
	return h.explain(h.Vault().SetPlain(name, value))
}

// isSecret errs towards yes: a setting that is masked is a nuisance, and a key that is not is a leak.
func (h Home) isSecret(name, value string) bool {
	const shortestRandom = 16
	isRandom := func(word string) bool {
		return len(word) >= shortestRandom && strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter)
	}
	words := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return redact.IsSecretName(name) || keeper.IsMaster(name) || len(h.secrets.Find(name+"="+value)) > 0 || slices.ContainsFunc(words, isRandom) ||
		isRandom(value) && strings.Trim(value, "0123456789abcdefABCDEF-") == ""
}

// LinkSecret makes a secret a cached copy of one in a password manager.
func (h Home) LinkSecret(name, from string, ttl time.Duration) error {
	if err := h.CheckSecretName(name); err != nil {
		return err
	}
	source, err := manager.Parse(from)
	if err != nil {
		return Usagef("", "--from: %v", err)
	}
	return h.explain(h.Vault().Link(name, source, ttl))
}

// RemoveSecret deletes a secret. Its errors do not repeat name, which may be a key.
func (h Home) RemoveSecret(name string) error {
	err := h.Vault().Remove(name)
	if errors.Is(err, secret.ErrNotFound) && h.unlock() == nil {
		return Usagef(cmp.Or(h.suggestSecret(name), "`assay secrets list` shows the names."), "the vault has no secret of that name")
	}
	return h.explain(err)
}

func (h Home) suggestSecret(name string) string {
	if near := text.Nearest(name, h.secrets.Names()); near != "" && near != name {
		return "Did you mean " + near + "?"
	}
	return ""
}

// CheckSecretName returns why a secret cannot have this name, or nil.
func (h Home) CheckSecretName(name string) error {
	if len(h.secrets.Find(name)) > 0 {
		return Usagef("Give a name such as GITHUB_TOKEN. `assay secrets set NAME` reads the value from standard input.", "that is a key, not a name")
	}
	if err := secret.ValidateName(name); err != nil {
		return Usagef("", "%v", err)
	}
	return h.Create()
}

// unlock learns the vault's values. Nothing may be sent or stored without them, since they could not be masked.
func (h Home) unlock() error {
	err := h.secrets.Refresh()
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	advice := "Assay has stopped, because it cannot mask secrets that it cannot read."
	if source, _ := h.Vault().KeySource(); source == secret.FromPassphrase {
		advice += " Without a terminal, put the passphrase in " + keeper.PassphraseVariable + "."
	}
	return &Problem{Cause: err.Error(), Advice: advice}
}

// refuseKeys is for text that is kept word for word, where a mask would change its sense.
func (h Home) refuseKeys(what string, texts ...string) error {
	if err := h.unlock(); err != nil {
		return err
	}
	return h.refuseFoundKeys(what, texts...)
}

// refuseFoundKeys is refuseKeys for what must work while the vault is locked.
func (h Home) refuseFoundKeys(what string, texts ...string) error {
	if found := h.secrets.Find(strings.Join(texts, "\n")); len(found) > 0 {
		return Usagef("Store it with `assay secrets set NAME`, and write that name instead.", "%s holds a key (%s), so it was not saved", what, found[0].Name)
	}
	return nil
}

// isDatabase is true of the files on which this process may hold SQLite's locks. Opening one as a file would drop them.
func (h Home) isDatabase(path string) bool {
	home, err := filepath.EvalSymlinks(h.Root())
	return err == nil && strings.HasPrefix(path, home+"/") && strings.Contains(filepath.Base(path), ".db")
}
