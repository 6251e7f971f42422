package secret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/assay-agent/assay/internal/secret/manager"
)

const (
	// DefaultTTL is how long a copy of a linked secret stays fresh.
	DefaultTTL = time.Hour
	// retryAfter keeps a manager that hangs from delaying every use.
	retryAfter = time.Minute
)

// An outage is a manager's failure to refresh one secret.
type outage struct {
	source string
	at     time.Time
	cause  error
}

// Link makes name a cached copy of a secret in a password manager, fresh for
// ttl (zero means DefaultTTL). It fetches the secret at once, so that a wrong
// source is reported now and replaces nothing.
func (v *Vault) Link(name string, source manager.Source, ttl time.Duration) error {
	if err := ValidateName(name); err != nil {
		return err
	}
	if ttl < 0 {
		return fmt.Errorf("secret %s: the time to keep a copy cannot be negative; try 1h", name)
	}
	s, err := v.load()
	if err != nil {
		return err
	}
	value, err := v.managers.Fetch(context.Background(), source, s.values(false))
	if err != nil {
		return fmt.Errorf("secret %s was not linked: %w", name, err)
	}
	return v.put(name, record{Value: []byte(value), Source: source.String(), TTL: cmp.Or(ttl, DefaultTTL)})
}

func (r record) expired(now time.Time) bool {
	return r.Source != "" && !now.Before(r.Updated.Add(r.TTL))
}

// refresh returns the best value to be had for an expired secret. The vault is
// not locked while the manager runs.
func (v *Vault) refresh(ctx context.Context, s *state, name string) (string, error) {
	stale := s.Secrets[name]
	value, err := v.fetch(ctx, s, name)
	if err != nil {
		// A secret that was deleted from its manager has been withdrawn.
		if ctx.Err() != nil || errors.Is(err, manager.ErrNoItem) {
			return "", err
		}
		v.opts.Warn(fmt.Sprintf("using the expired copy of %s from %s: %v", name, stale.Updated.Local().Format("2006-01-02 15:04"), err))
		return string(stale.Value), nil
	}
	err = v.update(func(s *state) error {
		// It may have been set, linked anew or removed meanwhile.
		if r := s.Secrets[name]; r.Source == stale.Source {
			r.Value = []byte(value)
			s.put(name, r, v.opts.Now())
		}
		return nil
	})
	if err != nil {
		v.opts.Warn(fmt.Sprintf("the fresh value of %s could not be cached: %v", name, err))
	}
	return value, nil
}

func (v *Vault) fetch(ctx context.Context, s *state, name string) (string, error) {
	spec := s.Secrets[name].Source
	stored, _ := v.outages.Load(name)
	if o, ok := stored.(outage); ok && o.source == spec && v.opts.Now().Sub(o.at) < retryAfter {
		return "", o.cause
	}
	source, err := manager.Parse(spec)
	if err != nil {
		return "", err
	}
	value, err := v.managers.Fetch(ctx, source, s.values(false))
	if err == nil {
		err = validateValue(value)
	}
	if err != nil && ctx.Err() == nil {
		v.outages.Store(name, outage{spec, v.opts.Now(), err})
	}
	return value, err
}
