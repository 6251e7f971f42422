package app

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Overrides are settings that hold until the app is closed. A zero field changes nothing.
type Overrides struct {
	Provider, Model string
	MaxSteps        int
	Toolsets        []string
}

// Override applies overrides. Call it before anything else uses the app.
func (a *App) Override(o Overrides) error {
	if o.MaxSteps < 0 {
		return Usagef("", "--max-turns must be 1 or more, not %d", o.MaxSteps)
	}
	a.Config.Agent.MaxSteps = cmp.Or(o.MaxSteps, a.Config.Agent.MaxSteps)
	if err := a.useToolsets(o.Toolsets); err != nil {
		return err
	}
	if o.Provider != "" && o.Provider != "auto" && !strings.EqualFold(o.Provider, providerOf(a.Config.Model)) {
		return a.useProvider(o.Provider, o.Model)
	}
	if o.Model != "" {
		a.UseModel(o.Model)
	}
	return nil
}

func providerOf(m config.Model) string { return cmp.Or(m.Provider, "custom") }

// useProvider takes the provider's address and key from a role or a fallback that uses it, if any does.
func (a *App) useProvider(provider, name string) error {
	if err := checkProviderChange(config.Change{Key: "model.provider", Value: provider}); err != nil {
		return Usagef("", "--provider: %s", strings.TrimPrefix(err.Error(), "model.provider "))
	}
	cfg, chosen := &a.Config, config.Model{Provider: provider}
	for _, known := range slices.Backward(Assignments(*cfg)) {
		if strings.EqualFold(known.Model.Provider, provider) {
			chosen = known.Model
		}
	}
	if cmp.Or(name, chosen.Name) == "" {
		return Usagef("Add --model NAME.", "no model of %s is set up", provider)
	}
	// The others must keep their own provider, or its address would be sent this one's key.
	others := []*config.Model{&cfg.Roles.Reflect, &cfg.Roles.Summary, &cfg.Roles.Auditor, &cfg.Web.Vision}
	for i := range cfg.Fallback {
		others = append(others, &cfg.Fallback[i])
	}
	for _, other := range others {
		if other.IsSet() {
			*other = cfg.Role(*other)
			other.Provider = providerOf(*other)
		}
	}
	cfg.Model = chosen
	a.UseModel(name)
	return nil
}

func (a *App) useToolsets(names []string) error {
	var chosen []string
	for _, name := range names {
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case name == "all" || name == "*" || name == "coding" || strings.HasPrefix(name, "hermes-"):
			return nil
		case tool.InToolset(name) != nil:
			chosen = append(chosen, name)
		case a.servedToolset(name) != "":
			chosen = append(chosen, a.servedToolset(name))
		default:
			advice := "They are: " + strings.Join(tool.ToolsetNames(), ", ") + "."
			if near := text.Nearest(name, tool.ToolsetNames()); near != "" {
				advice = "Did you mean " + near + "?"
			}
			return Usagef(advice, "there is no toolset %q", text.Line(name, 60))
		}
	}
	a.toolsets = chosen
	return nil
}

// narrow keeps the chosen toolsets, and the tools of none, through which guards work.
func (a *App) narrow(all *tool.Set) *tool.Set {
	if a.toolsets == nil {
		return all
	}
	return all.Keeping(func(name string) bool {
		return tool.ToolsetOf(name) == "" || slices.ContainsFunc(a.toolsets, func(set string) bool { return inToolset(name, set) })
	})
}

func inToolset(name, set string) bool {
	return tool.ToolsetOf(name) == set || slices.Contains(tool.InToolset(set), name) || tool.ServedIn(name, set)
}

// EmptyToolsets names the chosen toolsets of which the session has no tool.
func (s *Session) EmptyToolsets() []string {
	tools := s.Tools()
	return slices.DeleteFunc(slices.Clone(s.app.toolsets), func(set string) bool {
		return slices.ContainsFunc(tools, func(t tool.Listing) bool { return inToolset(t.Name, set) })
	})
}

// Tools describes the session's tools.
func (s *Session) Tools() []tool.Listing { return s.agent.Door.Tools.List() }

// Tools describes the tools of a new conversation in folder. It needs no model.
func (a *App) Tools(folder string) []tool.Listing {
	models, err := a.models()
	if err != nil {
		models.main = keyless{a.Config.Model, err}
	}
	session := a.assemble(NewConversation(folder), User{}, models)
	defer session.Close()
	return session.Tools()
}

// UseModel has another of the provider's models answer in this session.
func (s *Session) UseModel(name string) error {
	if err := s.app.Home.refuseFoundKeys("the model's name", name); err != nil {
		return err
	}
	model, err := s.app.model("model", config.Model{Name: name})
	if err == nil {
		s.agent.Model = model
	}
	return err
}
