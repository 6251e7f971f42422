package app

import (
	"context"
	"errors"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/directive"
)

// Directives is the user's rules.
func (a *App) Directives() directive.Book { return directive.Book{Store: a.Store} }

// AddDirective puts a rule in force. Commands that match a deny pattern are refused.
func (a *App) AddDirective(text string, deny []string) (directive.Directive, error) {
	if err := a.Home.refuseKeys("the rule", append([]string{text}, deny...)...); err != nil {
		return directive.Directive{}, err
	}
	for _, pattern := range deny {
		if err := policy.ValidatePattern(pattern); err != nil {
			return directive.Directive{}, Usagef("A pattern is matched against one simple command, as in --deny 'docker *'.", "--deny: %v", err)
		}
	}
	added, err := a.Directives().Add(journal.Directive{Text: text, Deny: deny})
	return added, directiveMistake(err)
}

// RemoveDirective ends a rule.
func (a *App) RemoveDirective(id string) (directive.Directive, error) {
	removed, err := a.Directives().Remove(id)
	return removed, directiveMistake(err)
}

func directiveMistake(err error) error {
	if errors.Is(err, directive.ErrInvalid) {
		return Usagef("`assay directives list` shows the rules and their ids.", "%v", err)
	}
	return err
}

func (a *App) renderDirectives() (string, error) {
	rules, err := a.Directives().List()
	return directive.Render(rules), err
}

func (a *App) denyRules(context.Context) ([]policy.Rule, error) {
	directives, err := a.Directives().List()
	var rules []policy.Rule
	for _, d := range directives {
		for _, pattern := range d.Deny {
			rules = append(rules, policy.Rule{ID: d.ID, Text: d.Text, Pattern: pattern})
		}
	}
	return rules, err
}
