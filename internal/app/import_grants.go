package app

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
)

// importApprovals needs no confirmation: the user has already said all of it to Hermes.
func (m *migration) importApprovals(context.Context) error {
	for _, entry := range m.settings.CommandAllowlist {
		what := "command_allowlist: " + entry
		patterns := hermes.AllowedCommands(entry)
		if len(patterns) == 0 {
			m.leave(what, "it is a kind of danger, and Assay's grants name commands; add them with `assay grants add --command`")
			continue
		}
		if !strings.HasPrefix(patterns[0], entry) && !m.wasCarried("grant", grantName(journal.Grant{Commands: patterns})) {
			m.note("\"" + entry + "\" in command_allowlist becomes a grant for " + strings.Join(patterns, ", ") + ". `assay grants rm` takes it back.")
		}
		if err := m.grantOnce(what, journal.Grant{Commands: patterns}); err != nil {
			return err
		}
	}
	for _, name := range m.settings.Terminal.EnvPassthrough {
		if err := m.grantOnce("env_passthrough: "+name, journal.Grant{Secrets: []string{name}}); err != nil {
			return err
		}
	}
	for _, pattern := range m.settings.DeniedCommands {
		if err := m.importDenial(pattern); err != nil {
			return err
		}
	}
	return nil
}

func (m *migration) importDenial(pattern string) error {
	err := policy.ValidatePattern(pattern)
	if strings.ContainsAny(pattern, "|;&") { // Hermes matches the whole line
		err = errors.New("it spans several commands, and a deny pattern is matched against one at a time")
	}
	if err == nil {
		err = m.once("denied command", pattern, func() error {
			_, err := m.AddDirective("Never run `"+pattern+"`.", []string{pattern})
			return err
		})
		if !IsUsage(err) {
			return err
		}
	}
	m.leave("approvals.deny: "+pattern, "Assay does not enforce it: "+err.Error())
	return nil
}

func grantName(g journal.Grant) string {
	encoded, _ := json.Marshal(g) // it is only strings
	return string(encoded)
}

func (m *migration) grantOnce(what string, g journal.Grant) error {
	name := grantName(g)
	checked, err := m.checkGrant(g)
	if IsUsage(err) {
		m.leave(what, err.Error())
		return nil
	} else if err != nil {
		return err
	}
	return m.once("grant", name, func() error {
		inForce, err := m.Grants().List()
		if err == nil && !slices.ContainsFunc(inForce, func(old Grant) bool { return grantName(old.Grant) == grantName(checked.Grant) }) {
			_, err = m.Grants().Add(checked.Grant)
		}
		return err
	})
}

// offerGrants puts what all the jobs need to one question.
func (m *migration) offerGrants(ctx context.Context) error {
	var items []string
	for _, wanted := range m.wanted {
		if !m.wasCarried("grant", grantName(wanted.grant)) {
			items = append(items, wanted.job+": "+describeNeeds(wanted.grant))
		}
	}
	if len(items) > 0 && !m.confirm(ctx, "Give each job what it needs to run unattended?", items...) {
		return nil
	}
	for _, wanted := range m.wanted {
		if err := m.grantOnce("the grant for the job "+wanted.job, wanted.grant); err != nil {
			return err
		}
	}
	return nil
}

func describeNeeds(g journal.Grant) string {
	var parts []string
	add := func(kind string, items []string) {
		if len(items) > 0 {
			parts = append(parts, kind+" "+strings.Join(items, ", "))
		}
	}
	add("secrets", g.Secrets)
	add("hosts", g.Hosts)
	add("paths", g.Paths)
	add("commands", slices.Concat(g.Commands, g.Exact))
	return strings.Join(parts, "; ")
}
