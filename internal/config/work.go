package config

import (
	"errors"
	"strings"
)

// Work says where the queue is.
type Work struct {
	DatabaseURL string // of PostgreSQL, or the name of a secret that holds it; empty for the home's own file
}

// DatabaseSecret is the name of the secret that holds the URL, or "".
func (w Work) DatabaseSecret() string {
	if strings.Contains(w.DatabaseURL, "://") {
		return ""
	}
	return w.DatabaseURL
}

func (w *Work) fields() []field {
	return []field{
		{"work.database_url", stringValue{&w.DatabaseURL, checkDatabase}, "a PostgreSQL URL, or a secret that holds one, through which other machines take jobs"},
	}
}

// checkDatabase does not repeat the value, which may hold a password.
func checkDatabase(value string) error {
	if strings.HasPrefix(value, "postgres://") || strings.HasPrefix(value, "postgresql://") || checkKeyName(value) == nil {
		return nil
	}
	return errors.New("must be a URL such as postgres://assay@db.example.com/assay, or the name of a variable or secret that holds one")
}
