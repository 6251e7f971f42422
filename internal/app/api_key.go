package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
)

// APIKey is what a client of the API must present.
type APIKey struct {
	Name  string `json:"name"` // of the variable or secret that holds it
	Value string `json:"key"`
}

// APIKey finds the key in the environment or the vault, and makes one if there is none.
func (h Home) APIKey(ctx context.Context) (APIKey, error) {
	if err := cmp.Or(h.Create(), h.unlock()); err != nil {
		return APIKey{}, err
	}
	for _, name := range []string{keeper.APIKeyVariable, keeper.HermesAPIKeyVariable} {
		if value, err := h.secrets.Lookup(ctx, name); !errors.Is(err, secret.ErrNotFound) {
			return APIKey{Name: name, Value: strings.TrimSpace(value)}, err
		}
	}
	// Capture never overwrites, so two first uses at once agree on one key.
	name, err := h.Vault().Capture(keeper.APIKeyVariable, "assay-"+rand.Text()+rand.Text())
	if err == nil && name != keeper.APIKeyVariable {
		err = h.Vault().Remove(name)
	}
	if err != nil {
		return APIKey{}, h.explain(err)
	}
	value, err := h.secrets.Lookup(ctx, keeper.APIKeyVariable)
	return APIKey{Name: keeper.APIKeyVariable, Value: value}, err
}

// Weakness says why the key could be guessed, or is "".
func (k APIKey) Weakness() string {
	const shortest, fewestKinds = 16, 8
	words := strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(k.Value))
	switch {
	case len(k.Value) < shortest:
		return "is shorter than 16 characters"
	case len(slices.Compact(slices.Sorted(slices.Values([]byte(k.Value))))) < fewestKinds:
		return "has fewer than 8 different characters"
	case slices.ContainsFunc([]string{"changeme", "yourkey", "yourapi", "yoursecret", "example", "password", "placeholder", "localdev", "123456789"},
		func(stock string) bool { return strings.Contains(words, stock) }):
		return "looks like a placeholder"
	}
	return ""
}
