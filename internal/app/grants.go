package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/grant"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/secret"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/skill"
)

// Grant is a standing grant.
type Grant = grant.Grant

// Grants is what the user has allowed.
func (a *App) Grants() grant.Book { return grant.Book{Store: a.Store} }

// AddGrant checks a grant and puts it in force.
func (a *App) AddGrant(g journal.Grant) (Grant, error) {
	checked, err := a.checkGrant(g)
	if err != nil {
		return Grant{}, err
	}
	return a.Grants().Add(checked.Grant)
}

// checkGrant returns a grant with its paths resolved.
func (a *App) checkGrant(g journal.Grant) (Grant, error) {
	g.Paths = slices.Clone(g.Paths)
	if len(g.Secrets)+len(g.Hosts)+len(g.Paths)+len(g.Commands) == 0 {
		return Grant{}, Usagef("Name something with --secret, --host, --path or --command.", "the grant gives nothing")
	}
	if err := a.Home.refuseKeys("the grant", slices.Concat(g.Secrets, g.Hosts, g.Paths, g.Commands, []string{g.Skill, g.Job})...); err != nil {
		return Grant{}, err
	}
	if g.Job != "" { // by its id, so that no later job inherits the grant by taking the name
		job, err := a.Job(g.Job)
		if err != nil {
			return Grant{}, err
		}
		g.Job = job.ID
	}
	for _, name := range g.Secrets {
		if err := secret.ValidateName(name); err != nil {
			return Grant{}, Usagef("", "--secret: %v", err)
		}
		if keeper.IsMaster(name) {
			return Grant{}, Usagef("Grant the secrets that the work needs instead.", "--secret: %s unlocks other secrets, so no command is given it", name)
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
		if (&sandbox.Policy{ReadOnly: a.Home.homes()}).Protects(absolute) {
			return Grant{}, Usagef("", "--path: Assay's own home and /proc cannot be granted")
		}
		if policy := a.Home.policy(a.Config, nil); policy != nil && sharesFiles(a.Config.Terminal) && policy.Protects(absolute) {
			return Grant{}, Usagef("Give a key with `assay secrets set` and --secret, and edit start-up files yourself.", "--path: the sandbox protects %s, and no grant changes that", absolute)
		}
		g.Paths[i] = absolute
	}
	return Grant{Grant: g}, nil
}

// GrantDoubts names what a grant refers to that does not exist, or not yet.
func (a *App) GrantDoubts(ctx context.Context, g Grant) (doubts []string) {
	for _, name := range g.Secrets {
		if !slices.Contains(a.Home.secrets.Names(), name) {
			doubts = append(doubts, "There is no secret "+name+" yet. "+cmp.Or(a.Home.suggestSecret(name), "Add it with `assay secrets set "+name+"`."))
		}
	}
	if g.Skill == "" {
		return doubts
	}
	if all, err := a.Library.List(ctx); err == nil && !slices.ContainsFunc(all, func(s skill.Skill) bool { return s.Name == g.Skill }) {
		doubts = append(doubts, "There is no skill "+g.Skill+" yet. `assay skills list` shows the names.")
	}
	return doubts
}

// RemoveGrant takes a grant back.
func (a *App) RemoveGrant(id string) (Grant, error) {
	removed, err := a.Grants().Remove(id)
	if errors.Is(err, grant.ErrNotFound) {
		err = Usagef("`assay grants list` shows the ids.", "%v", err)
	}
	return removed, err
}
