package app

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/guard/grant"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/secret"
)

// Grant is a standing grant.
type Grant = grant.Grant

// Grants is what the user has allowed.
func (a *App) Grants() grant.Book { return grant.Book{Store: a.Store} }

// AddGrant checks a grant and puts it in force.
func (a *App) AddGrant(g journal.Grant) (Grant, error) {
	if len(g.Secrets)+len(g.Hosts)+len(g.Paths)+len(g.Commands) == 0 {
		return Grant{}, Usagef("Name something with --secret, --host, --path or --command.", "the grant gives nothing")
	}
	for _, name := range g.Secrets {
		if err := secret.ValidateName(name); err != nil {
			return Grant{}, Usagef("", "--secret: %v", err)
		}
	}
	for _, host := range g.Hosts {
		if host == "" || strings.ContainsAny(host, "/@ ") {
			return Grant{}, Usagef("Give a name alone, such as api.example.org or *.example.org.", "--host: %q is not a host name", host)
		}
	}
	for _, pattern := range g.Commands {
		if strings.Trim(pattern, "* \t") == "" {
			return Grant{}, Usagef("Name a program, as in --command 'git push *'. To approve everything, use --yes.", "--command: %q names no command", pattern)
		}
	}
	for i, path := range g.Paths {
		absolute, err := expandPath(path)
		if err != nil || path == "" {
			return Grant{}, Usagef("", "--path: %q cannot be used", path)
		}
		if resolved, err := filepath.EvalSymlinks(absolute); err == nil {
			absolute = resolved
		}
		if relative, err := filepath.Rel(a.Home.Dir, absolute); err == nil && filepath.IsLocal(relative) {
			return Grant{}, Usagef("", "--path: Assay's own home cannot be granted")
		}
		g.Paths[i] = absolute
	}
	return a.Grants().Add(g)
}

// RemoveGrant takes a grant back.
func (a *App) RemoveGrant(id string) (Grant, error) {
	removed, err := a.Grants().Remove(id)
	if errors.Is(err, grant.ErrNotFound) {
		err = Usagef("`assay grants list` shows the ids.", "%v", err)
	}
	return removed, err
}
