package checkup

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/window"
)

// newPrefix sums its parts, the largest first. Those of one name become one.
func newPrefix(sender, basis string, parts []Part) Prefix {
	p := Prefix{Sender: sender, Basis: basis, Parts: []Part{}}
	for _, part := range parts {
		p.Bytes += part.Bytes
		if i := slices.IndexFunc(p.Parts, func(other Part) bool { return other.Name == part.Name }); i >= 0 {
			p.Parts[i].Bytes += part.Bytes
		} else if part.Bytes > 0 {
			p.Parts = append(p.Parts, part)
		}
	}
	for i := range p.Parts {
		p.Parts[i].Tokens = agent.EstimateTokens(p.Parts[i].Bytes)
	}
	p.Tokens = agent.EstimateTokens(p.Bytes)
	slices.SortStableFunc(p.Parts, func(a, b Part) int { return b.Bytes - a.Bytes })
	return p
}

// AddAssayPrefix adds what Assay sends, as `assay context` measures it.
func (s *Subject) AddAssayPrefix(measured []window.Part) {
	parts := make([]Part, len(measured))
	for i, part := range measured {
		if parts[i] = (Part{Name: part.Name, Bytes: part.Bytes, Measured: true}); strings.HasPrefix(part.Name, "tool ") {
			parts[i].Name = toolSchemas
		}
	}
	basis := s.Kind.oneOf("for a new conversation", "with the same SOUL.md and memories", "with no settings") + "; it lists no skills, and adds the few that match to each request"
	s.Prefixes = append(s.Prefixes, newPrefix("Assay", basis, parts))
}

const (
	toolSchemas = "tool schemas"
	skillIndex  = "list of skills"
)

func (s *Subject) heavyPrefix() []Finding {
	var items []Item
	for _, advice := range s.Advice {
		items = append(items, Item{Subject: "prefix", Detail: advice})
	}
	return []Finding{{
		Check: "heavy_prefix", Level: Low, Items: items, Command: Command(s.Program, "context"),
		Title:  Count(len(items), "part") + " of the prefix could be trimmed",
		Remedy: "Every request pays for these.",
	}}
}
