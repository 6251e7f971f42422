package app

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/memory/rules"
	"github.com/assay-agent/assay/internal/text"
)

// mostRules bounds one offer, since each directive goes into every request.
const mostRules = 20

// offerRules asks apart about the rules that memory never held, which are less sure to be meant for good.
func (p *pastImport) offerRules(ctx context.Context) error {
	memories, _ := p.source.Memories() // importMemories has named the problems
	var notes []string
	for _, memory := range memories {
		notes = append(notes, memory.Text)
	}
	all := p.rules.Rules(notes)
	saved := len(all)
	if i := slices.IndexFunc(all, func(r rules.Rule) bool { return r.Fate == rules.Unsaved }); i >= 0 {
		saved = i
	}
	if err := p.offerDirectives(ctx, "Make these rules directives, which only you can change?", all[:saved]); err != nil {
		return err
	}
	return p.offerDirectives(ctx, "Make directives of these too? You said them, and Hermes never saved them.", all[saved:])
}

func (p *pastImport) offerDirectives(ctx context.Context, question string, found []rules.Rule) error {
	const noun = "directive"
	inForce, err := p.Directives().List()
	if err != nil {
		return err
	}
	var wanted []rules.Rule
	var items []string
	for i, rule := range found {
		switch {
		case p.wasCarried(noun, keylessName(rule.Text)):
			p.present(noun, 1)
		case slices.ContainsFunc(inForce, func(d directive.Directive) bool { return strings.EqualFold(strings.TrimRight(d.Text, ".!"), rule.Text) }):
		case i < mostRules:
			wanted, items = append(wanted, rule), append(items, describeRule(rule))
		}
	}
	if more := len(found) - mostRules; more > 0 {
		p.leave(text.Count(more, "further rule"), fmt.Sprintf("one offer holds %d; add others with `assay directives add`", mostRules))
	}
	if len(wanted) == 0 || !p.confirm(ctx, question, items...) {
		return nil
	}
	for _, rule := range wanted {
		err := p.once(noun, keylessName(rule.Text), func() error {
			_, err := p.AddDirective(p.Home.secrets.Text(rule.Text), nil)
			return err
		})
		if IsUsage(err) {
			p.leave("the rule “"+rule.Text+"”", err.Error())
		} else if err != nil {
			return err
		}
	}
	return nil
}

func describeRule(rule rules.Rule) string {
	var past []string
	if !rule.Stated.IsZero() {
		past = append(past, "you said so on "+rule.Stated.Format("2 January 2006"))
	}
	switch rule.Fate {
	case rules.Softened:
		past = append(past, "memory now says “"+rule.Now+"”")
	case rules.Dropped:
		past = append(past, "memory has dropped it")
	case rules.Kept:
		past = append(past, "it is in memory")
	}
	if len(past) == 0 {
		return rule.Text
	}
	return rule.Text + " (" + strings.Join(past, "; ") + ")"
}
