package witness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const (
	maxOffers           = 3
	maxOffersOnFailure  = 2
	maxRecallsOnFailure = 3 // in one turn
	maxSummary          = 240
	failureBytes        = 300
)

// Brief attaches the few skills that fit a request. No list of all skills is
// ever sent, so the prompt does not grow with the library.
func (w *Witness) Brief(ctx context.Context, turn *agent.Turn) (string, error) {
	w.offered, w.recalled, w.ToApprove = nil, nil, nil
	if len(turn.Request.Skills) > 0 { // the user has chosen
		var notes []string
		for _, use := range turn.Request.Skills {
			notes = append(notes, w.begin(ctx, turn, use))
		}
		return strings.Join(notes, "\n"), nil
	}
	matches := w.recall(ctx, turn.Request.Whole(), maxOffers)
	if len(matches) == 0 {
		return "", nil
	}
	for _, match := range matches {
		turn.Request.Offered = append(turn.Request.Offered, fmt.Sprintf("%s (%s)", match.Skill.Ref, match.Tier))
	}
	return "Skills that may fit (read one with skill_view):\n" + w.offer(matches), nil
}

// recallForFailure offers the skills that fit an error, once for each kind of error.
func (w *Witness) recallForFailure(ctx context.Context, call tool.Call, result *tool.Result) {
	failed := result.Status == tool.StatusFailed || result.Status == tool.StatusRefused && result.Class != ""
	if !failed || strings.HasPrefix(call.Name, "skill") || len(w.recalled) == maxRecallsOnFailure || slices.Contains(w.recalled, result.Fingerprint) {
		return
	}
	w.recalled = append(w.recalled, result.Fingerprint)
	matches := slices.DeleteFunc(w.recall(ctx, text.Tail(failure.Output(result.Text), failureBytes), maxOffersOnFailure), func(m ledger.Match) bool {
		return slices.ContainsFunc(w.offered, func(ref journal.SkillRef) bool { return ref.ID == m.ID }) ||
			slices.ContainsFunc(w.loaded, func(l *loaded) bool { return l.ID == m.ID })
	})
	if len(matches) > 0 {
		result.Notes = append(result.Notes, tool.Note{Kind: "skills", Text: "Skills that may fit this error (read one with skill_view):\n" + w.offer(matches)})
	}
}

func (w *Witness) recall(ctx context.Context, query string, limit int) []ledger.Match {
	matches, err := w.Ledger.Recall(ctx, query, limit)
	if err != nil && ctx.Err() == nil {
		agent.TurnOf(ctx).NotifyOnce("No skills are suggested, because the library could not be read: " + err.Error())
	}
	return matches
}

func (w *Witness) offer(matches []ledger.Match) string {
	for _, match := range matches {
		w.offered = append(w.offered, match.SkillRef)
	}
	return List(matches)
}

// List describes skills to a model, each with its tier.
func List(matches []ledger.Match) string {
	listed := make([]string, len(matches))
	for i, match := range matches {
		listed[i] = fmt.Sprintf("- %s: %s [%s]", match.Skill.Ref, text.Line(match.Skill.Description, maxSummary), match.Label()) + match.Skill.Caveat()
	}
	return strings.Join(listed, "\n")
}
