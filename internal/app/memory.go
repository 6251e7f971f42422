package app

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/agent/prompt"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/notes"
)

var errMemoryOff = Usagef("Turn it on with `assay config set memory.enabled true`.", "memory is off")

// Facts is what is remembered for one person or group. The zero Owner is the home's.
func (a *App) Facts(owner journal.Owner) fact.Store {
	return fact.Store{
		Journal: a.Store, Owner: owner, Hybrid: a.Hybrid,
		Vet: func(text string) error { return a.Home.refuseKeys("the text", text) },
		Superseded: func(old fact.Fact) error {
			if old.Note == "" && old.Source.Kind != fact.FromNotes && old.Source.Kind != fact.FromConversation {
				return nil // it was never a note
			}
			if err := a.Notes(owner).Strike(old.Text); err != nil {
				return fmt.Errorf("it is saved, but the notes may still hold what it supersedes: %w", err)
			}
			return nil
		},
	}
}

// Notes is the resident notes of one person or group.
func (a *App) Notes(owner journal.Owner) notes.Book {
	return notes.Book{Dir: a.Home.notes(owner), Facts: a.Facts(owner)}
}

// notes names a guest's folder by a hash, since an id may hold any characters and a disk may ignore case.
func (h Home) notes(owner journal.Owner) string {
	if owner == (journal.Owner{}) {
		return h.join("memories")
	}
	kind, sum := "people", sha256.Sum256([]byte(owner.Person))
	if owner.Group {
		kind = "groups"
	}
	return h.join("memories", kind, hex.EncodeToString(sum[:16]))
}

func (a *App) memoryRules() (rules fact.Rules, err error) {
	directives, err := a.Directives().List()
	for _, d := range directives {
		rules = append(rules, fact.Rule{ID: d.ID, Text: d.Text})
	}
	return rules, err
}

// remembers is false of Assay's own conversations: a trial must start with no memory.
func (a *App) remembers(record *journal.Conversation) bool {
	return a.Config.Memory.Enabled && record.Purpose == journal.PurposeChat
}

// remembering adds memory to what surrounds the agent in a conversation.
func (a *App) remembering(record *journal.Conversation, o oversight) oversight {
	if !a.remembers(record) {
		return o
	}
	owner := record.Owner
	recall := &fact.Recall{Store: a.Facts(owner), Rules: a.memoryRules}
	o.views, o.briefers = append(o.views, recall), append(o.briefers, recall)
	o.tools = append(o.tools, a.Notes(owner).Tool(a.memoryRules))
	return o
}

func (a *App) listener(owner journal.Owner) fact.Listener {
	return fact.Listener{Store: a.Facts(owner), Rules: a.memoryRules, SavingTools: []string{notes.ToolName, directive.ToolName}}
}

// notesParts changes nothing unless the prompt is for a turn.
func (a *App) notesParts(ctx context.Context, record *journal.Conversation, window func() int, warn func(string)) ([]prompt.Part, error) {
	if !a.remembers(record) {
		return nil, nil
	}
	rules, err := a.memoryRules()
	return notes.Reader{Book: a.Notes(record.Owner), Rules: rules, Window: window, Warn: warn, DryRun: agent.TurnOf(ctx) == nil}.Parts(), err
}

// Remember saves a fact that the user stated by command. warn is told if a directive outranks it.
func (a *App) Remember(owner journal.Owner, draft fact.Draft, warn func(string)) (fact.Added, error) {
	if !a.Config.Memory.Enabled {
		return fact.Added{}, errMemoryOff
	}
	rules, err := a.memoryRules()
	if err != nil {
		return fact.Added{}, err
	}
	draft.Stated, draft.Source = true, journal.FactSource{Kind: fact.FromCommand}
	added, err := a.Facts(owner).Add(draft)
	if outranked := rules.Reworded(draft.Text); err == nil && outranked != nil {
		warn("The model will not be shown it: " + outranked.Error() + ". `assay directives` changes one.")
	}
	return added, memoryMistake(err)
}

func memoryMistake(err error) error {
	switch {
	case errors.Is(err, fact.ErrUnknown):
		return Usagef("`assay memory list --all` shows the numbers.", "%v", err)
	case errors.Is(err, fact.ErrInvalid):
		return Usagef("", "%v", err)
	}
	return err
}

// embedFacts rebuilds the vectors after a change of model. Other people's catch up as they are searched.
func (a *App) embedFacts(ctx context.Context, _ func(string)) error {
	if !a.Config.Memory.Enabled {
		return nil
	}
	return a.Facts(journal.Owner{}).Embed(ctx)
}
