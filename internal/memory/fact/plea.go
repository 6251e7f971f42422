package fact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Listener saves what the user asked to have remembered, if the model did not.
// A model often answers "I will" and does nothing.
type Listener struct {
	Store Store
	Rules func() (Rules, error)

	SavingTools []string // a call of one of these on the same subject has seen to it
}

// Finish implements agent.Finisher.
func (l Listener) Finish(_ context.Context, turn *agent.Turn) error {
	lower := strings.ToLower(turn.Request.Text)
	mayPlead := strings.Contains(lower, "remember") || strings.Contains(lower, "forget") || strings.Contains(lower, "in mind")
	if !mayPlead || turn.End.Status == journal.StatusCancelled {
		return nil
	}
	entries, err := turn.Entries() // as stored, with secrets masked
	for _, entry := range entries {
		request, ok := entry.Body.(*journal.Request)
		if !ok {
			continue
		}
		for _, plea := range Pleas(request.Text) {
			if !slices.ContainsFunc(turn.Steps(), func(step tool.Step) bool { return l.saves(step, plea) }) {
				turn.Notify(l.save(plea, entry))
			}
		}
	}
	return err
}

func (l Listener) saves(step tool.Step, plea string) bool {
	if step.Result.Status != tool.StatusOK || !slices.Contains(l.SavingTools, step.Call.Name) || len(step.Result.Notes) == 0 {
		return false
	}
	about := Distinctive(plea)
	return 2*countIn(about, journal.FactWords(journal.Entry{Body: &journal.Call{Call: step.Call}}.Text())) >= len(about)
}

func (l Listener) save(plea string, request journal.Entry) (news string) {
	rules, err := l.Rules()
	if err == nil {
		err = rules.Reworded(plea)
	}
	var added Added
	if err == nil {
		added, err = l.Store.Add(Draft{Text: plea, Stated: true, Source: journal.FactSource{Kind: FromConversation, Evidence: []journal.Citation{Cite(request)}}})
	}
	if err != nil {
		return fmt.Sprintf("Did not remember %q: %v", text.Line(plea, 60), err)
	}
	return added.Describe()
}

// Describe tells the user what was saved.
func (a Added) Describe() string {
	news := fmt.Sprintf("Remembered fact %d (%s): %s", a.ID, Label(a.Fact), text.Line(a.Text, 200))
	switch {
	case a.Known:
		return fmt.Sprintf("Fact %d says so already.", a.ID)
	case a.Superseded != nil:
		return fmt.Sprintf("%s\nIt supersedes fact %d: %s", news, a.Superseded.ID, text.Line(a.Superseded.Text, 200))
	}
	return news
}
