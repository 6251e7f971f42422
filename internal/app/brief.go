package app

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

// situation tells the model when and where it is. That stays out of the system
// prompt, so that one cached prefix serves every day and folder.
type situation struct {
	helper  *sandbox.Helper
	briefed bool
}

func (s *situation) Brief(_ context.Context, turn *agent.Turn) (string, error) {
	brief := "Now: " + time.Now().Format("Mon 2006-01-02 15:04 MST")
	if !s.briefed {
		if brief += "\n" + s.Standing(); turn.Conversation().TurnCount() > 0 {
			brief += "\nAssay was restarted, so the shell's earlier cd and exports are gone."
		}
	}
	s.briefed = true
	return brief, nil
}

func (*situation) Apply(journal.Entry) {}

func (s *situation) Reset() { s.briefed = false }

func (s *situation) Standing() string {
	return fmt.Sprintf("System: %s. Working folder: %s", runtime.GOOS, s.helper.Dir())
}

const (
	maxOffers         = 3
	maxOfferedSummary = 240
)

// skillOffers attaches the few skills that match a request. No list of all
// skills is ever sent, so the prompt does not grow with the library.
type skillOffers struct {
	library *skill.Library
}

func (o skillOffers) Brief(ctx context.Context, turn *agent.Turn) (string, error) {
	matches, err := o.library.Recall(ctx, turn.Request.Whole(), maxOffers)
	if err != nil && ctx.Err() == nil {
		turn.Notify("No skills are suggested, because the library could not be read: " + err.Error())
	}
	if len(matches) == 0 {
		return "", nil
	}
	for _, match := range matches {
		turn.Request.Offered = append(turn.Request.Offered, match.Ref)
	}
	return "Skills that may fit (experimental, so unproven; read one with skill_view):\n" + listSkills(matches), nil
}

func listSkills(matches []skill.Match) string {
	lines := make([]string, len(matches))
	for i, match := range matches {
		lines[i] = fmt.Sprintf("- %s: %s", match.Ref, text.Line(match.Description, maxOfferedSummary))
	}
	return strings.Join(lines, "\n")
}
