package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/probe"
	"github.com/assay-agent/assay/internal/llm/provider"
	"github.com/assay-agent/assay/internal/skill"
)

// Verification is what the probes found for one skill.
type Verification struct {
	Name      string            `json:"name"`
	Path      string            `json:"path"`
	Present   []string          `json:"present"`
	Missing   []journal.Missing `json:"missing"`
	Unchecked []journal.Missing `json:"unchecked"`         // these count neither way
	Skipped   string            `json:"skipped,omitempty"` // why it was not probed
	Stale     bool              `json:"stale"`
	Reason    string            `json:"stale_reason,omitempty"`
	News      []string          `json:"-"`

	skill skill.Skill
	needs []probe.Need
}

// Verify probes skills, endpoints included where commands could reach them.
func (a *App) Verify(ctx context.Context, skills []skill.Skill, progress Progress) ([]Verification, error) {
	return a.verify(ctx, skills, probe.Connect, progress)
}

// verify tries no endpoint if dial is nil.
func (a *App) verify(ctx context.Context, skills []skill.Skill, dial probe.Dialer, progress Progress) ([]Verification, error) {
	if err := a.Home.unlock(); err != nil {
		return nil, err
	}
	all := make([]Verification, len(skills))
	var endpoints []string
	for i, s := range skills {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		all[i] = readNeeds(s)
		for _, need := range all[i].needs {
			if need.What == probe.Endpoint {
				endpoints = append(endpoints, need.Name)
			}
		}
		progress("Reading skills", i+1, len(skills))
	}
	machine := probe.Machine{Secrets: a.Home.secrets.Names()}
	if !a.Config.Terminal.IsRemote() {
		machine.Env = a.Home.secrets.Environment()
		if dial != nil && a.Config.Sandbox.Network && !machine.Proxied() {
			machine.Endpoints = probe.Reach(ctx, dial, endpoints, a.modelEndpoints())
		}
	}
	for i := range all {
		if err := cmp.Or(ctx.Err(), a.recordProbe(ctx, machine, &all[i])); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readNeeds(s skill.Skill) Verification {
	v := Verification{Name: s.Ref, Path: s.Path, Present: []string{}, Missing: []journal.Missing{}, Unchecked: []journal.Missing{}, skill: s}
	switch whole, err := s.Whole(); {
	case err != nil:
		v.Skipped = err.Error()
	case !s.RunsHere():
		v.Skipped = "it is for another system"
	default:
		v.needs = probe.Needs(whole)
	}
	return v
}

func (a *App) recordProbe(ctx context.Context, machine probe.Machine, v *Verification) error {
	book := a.Ledger()
	before, err := book.Judge(v.skill)
	if err != nil {
		return err
	}
	result := machine.Run(v.needs, before[0].Standing, a.folderOf)
	v.Present, v.Missing, v.Unchecked = append(v.Present, result.Present...), append(v.Missing, result.Missing...), append(v.Unchecked, result.Unknown...)
	v.Stale, v.Reason = before[0].Stale != "", before[0].Stale
	if result.Version, err = skill.Version(v.skill); err != nil {
		v.Skipped = err.Error()
	}
	result.Model = book.Model
	facts, err := a.Store.About(journal.SkillTopic(v.skill.Name))
	if err != nil || v.Skipped != "" || !probe.IsNews(result.Probe, facts, a.Store.Now()) {
		return err
	}
	if err := a.Store.AppendToHome(&result.Probe); err != nil {
		return err
	}
	after, err := book.Judge(v.skill)
	if err != nil {
		return err
	}
	switch v.Stale, v.Reason = after[0].Stale != "", after[0].Stale; {
	case len(result.Missing) > 0 && !slices.Equal(result.Missing, before[0].Missing):
		v.News = []string{fmt.Sprintf("The skill %s is stale: %s.", v.Name, v.Reason)}
	case len(before[0].Missing) > 0 && !v.Stale:
		v.News = []string{fmt.Sprintf("The skill %s is no longer stale: what it lacked is there.", v.Name)}
	}
	if after[0].Tier == before[0].Tier {
		return nil
	}
	news, err := book.Settle(ctx, v.skill)
	v.News = append(v.News, news...)
	return err
}

func (a *App) folderOf(conversation string) string {
	if found, err := a.Store.Conversation(conversation); err == nil {
		return found.Folder
	}
	return ""
}

// modelEndpoints holds the main model's, if it is known. Reaching it shows that the network is up.
func (a *App) modelEndpoints() []string {
	address := a.Config.Model.BaseURL
	for _, preset := range provider.Presets() {
		if address == "" && preset.ID == a.Config.Model.Provider {
			address = preset.BaseURL
		}
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return nil
	}
	return []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), u.Scheme))}
}
