package skills

import (
	"fmt"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust"
)

// expired takes the place of a line that said that something does not work here.
const expired = "(A note that something did not work here has expired. Try it again.)"

// Attach returns a skill as it is put before a model that did not call for it, in at most limit bytes.
func Attach(r ledger.Record, conversation string, now time.Time, limit int) (string, tool.SkillUse) {
	head := text.Head(standing(r)+introduction(r.Skill, limit/8), limit/2) + "\n"
	body := instructions(r, conversation, now)
	if shown := text.Head(body, limit-len(head)); len(shown) < len(body) {
		body = fmt.Sprintf("%s\n[%d more bytes: skill_view with offset=%d reads on.]", shown, len(body)-len(shown), len(shown))
	}
	return head + body, *loadOf(r)
}

func loadOf(r ledger.Record) *tool.SkillUse {
	load := use(tool.SkillLoaded, r.Skill, r.Version)
	load.Tier = string(r.Tier)
	return load
}

// standing tells the model how far to rely on a skill.
func standing(r ledger.Record) string {
	var b strings.Builder
	switch r.Tier {
	case trust.Experimental:
		fmt.Fprintf(&b, "Skill %s is experimental (unproven): check its steps as you follow them.\n", r.Skill.Ref)
	case trust.Quarantined:
		fmt.Fprintf(&b, "Warning: skill %s is quarantined, because %s. Do not follow it without checking each step.\n", r.Skill.Ref, r.Reason)
	default:
		fmt.Fprintf(&b, "Skill %s is %s: %s.\n", r.Skill.Ref, r.Tier, r.Reason)
	}
	if r.Stale != "" {
		fmt.Fprintf(&b, "It is stale: %s.\n", r.Stale)
	}
	for _, blame := range r.Blames {
		if blame.Left() > 0 {
			fmt.Fprintf(&b, "Its line %d (`%s`) failed when last used: %s.\n", blame.Line, text.Line(blame.Text, 120), blame.Cause())
		}
	}
	if len(r.Proposals) > 0 {
		b.WriteString("A change to it is proposed, and waits for the user.\n")
	}
	return b.String()
}

// Warnings are what the user is told when a skill loads.
func Warnings(r ledger.Record) (warnings []string) {
	if r.Tier == trust.Quarantined {
		warnings = append(warnings, fmt.Sprintf("The skill %s is quarantined: %s.", r.Skill.Ref, r.Reason))
	}
	if r.Stale != "" {
		warnings = append(warnings, fmt.Sprintf("The skill %s is stale: %s.", r.Skill.Ref, r.Stale))
	}
	if n := len(r.Proposals); n > 0 {
		warnings = append(warnings, fmt.Sprintf("The skill %s has %s waiting: see `assay skills proposals`.", r.Skill.Ref, text.Count(n, "proposal")))
	}
	if why := r.Skill.Unfit(); why != "" {
		warnings = append(warnings, fmt.Sprintf("The skill %s is not offered here: %s.", r.Skill.Ref, why))
	}
	if r.Version == "" {
		warnings = append(warnings, fmt.Sprintf("The skill %s cannot earn trust; `assay skills list` says why.", r.Skill.Ref))
	}
	return append(warnings, lacking(r.Skill, false)...)
}

// UnsetVariables are further warnings, for a load that is no tool call and so passes no guard of secrets.
func UnsetVariables(s skill.Skill) []string { return lacking(s, true) }

func lacking(s skill.Skill, variables bool) (warnings []string) {
	for _, lack := range s.Lacks() {
		if lack.Variable == variables {
			warnings = append(warnings, fmt.Sprintf("The skill %s needs %s", s.Ref, lack.Advice))
		}
	}
	return warnings
}

func instructions(r ledger.Record, conversation string, now time.Time) string {
	pairs := []string{skill.DirVariable, r.Skill.Dir(), "${HERMES_SESSION_ID}", conversation}
	for _, limit := range r.Limits {
		if !now.Before(limit.Expires) {
			pairs = append(pairs, limit.Text, expired)
		}
	}
	return strings.NewReplacer(pairs...).Replace(r.Skill.Body)
}

// unexpand puts the skill's folder back as a variable in text that a model copied
// from a view, so that it matches the file and the skill stays portable.
func unexpand(s skill.Skill, copied string) string {
	if !strings.Contains(s.Body, skill.DirVariable) || strings.Contains(s.Body, s.Dir()) {
		return copied
	}
	return strings.ReplaceAll(copied, s.Dir(), skill.DirVariable)
}
