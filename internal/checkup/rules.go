package checkup

import (
	"fmt"
	"path/filepath"

	"github.com/assay-agent/assay/internal/memory/rules"
)

// lostRules reports the user's rules that memory has not kept.
func (s *Subject) lostRules() []Finding {
	var notes []string
	for _, note := range s.Memories {
		notes = append(notes, note.Text)
	}
	var softened, dropped []Item
	for _, rule := range s.Heard.Rules(append(notes, s.Binding...)) {
		item := Item{Subject: rule.Text, Detail: "memory once held this, and "}
		if !rule.Stated.IsZero() {
			item.Detail = "you said so on " + Date(rule.Stated) + ", and memory "
		}
		switch {
		case rule.Fate == rules.Softened && rule.Note < len(s.Memories):
			item.Detail, item.Quote, item.Path = item.Detail+"now says", rule.Now, s.Memories[rule.Note].Path
			item.Line = lineOf(item.Path, rule.Now)
			item.Command = s.restore(rule, edit(item.Path, item.Line))
			softened = append(softened, item)
		case rule.Fate == rules.Dropped:
			item.Detail += "has since lost it"
			item.Command = s.restore(rule, edit(filepath.Join(s.Dir, "SOUL.md"), 0))
			dropped = append(dropped, item)
		}
	}
	remedy := s.Kind.oneOf("If you still mean it, make it a directive, which only you can change.",
		"If you still mean it, put your own words back, or into SOUL.md. `assay import hermes` offers such rules as directives, which only you can change.", "")
	return []Finding{{
		Check: "softened_rules", Level: High, Items: softened, Remedy: remedy,
		Title: fmt.Sprintf("%s that you stated %s softened in memory", Count(len(softened), "rule"), agree(len(softened), "was", "were")),
	}, {
		Check: "dropped_rules", Level: Medium, Items: dropped, Remedy: remedy,
		Title: fmt.Sprintf("%s that you stated %s dropped from memory", Count(len(dropped), "rule"), agree(len(dropped), "was", "were")),
	}}
}

func (s *Subject) restore(rule rules.Rule, byHand string) string {
	if s.Kind == Assay {
		return s.own("directives add", rule.Text)
	}
	return byHand
}
