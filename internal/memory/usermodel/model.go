// Package usermodel studies the messages of the home's owner in three passes:
// what is missing, what conflicts, what to keep. It writes only inferred facts.
// Where the messages go against something that the user stated, it asks.
package usermodel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/notes"
)

const (
	leastMessages = 20
	maxMessages   = 200
	restBetween   = 24 * time.Hour

	// Of the conversations' tokens, all background work together stays under one part in
	// backgroundShare. The user model waits while it has had more than one in ownShare, so that trials get theirs.
	backgroundShare = 5
	ownShare        = 100
	// passTokens is allowed for each pass's instructions, schema and answer.
	passTokens = 1_000
)

// ErrBusy means that another process is running the passes.
var ErrBusy = errors.New("another Assay process is updating the user model")

// Model is the user model of the home's owner.
type Model struct {
	Notes notes.Book // with the owner's facts
	Rules func() (fact.Rules, error)
}

// Report is what a run came to.
type Report struct {
	Messages  int          `json:"messages"`
	Saved     []fact.Added `json:"saved"`
	Questions []Question   `json:"questions"`
	Dropped   []string     `json:"dropped"` // what code refused, and why
	Tokens    int          `json:"tokens"`
}

func (m Model) store() *journal.Store { return m.Notes.Facts.Journal }

// state is derived from the topic's entries.
type state struct {
	lastRun   time.Time
	through   int64
	skip      []int64
	questions []journal.Entry
	answered  map[int64]bool
}

func (m Model) state() (state, error) {
	entries, err := m.store().About(journal.TopicUserModel)
	s := state{answered: map[int64]bool{}}
	for _, entry := range entries {
		switch body := entry.Body.(type) {
		case *journal.Modeling:
			if s.through, s.skip = max(s.through, body.Through), append(s.skip, body.Skip...); body.Ran {
				s.lastRun = entry.Time
			}
		case *journal.MemoryQuestion:
			s.questions = append(s.questions, entry)
		case *journal.MemoryAnswer:
			s.answered[body.Question] = true
		}
	}
	return s, err
}

// unread returns the newest first.
func (m Model) unread(s state) ([]journal.Entry, error) {
	messages, err := m.store().OwnersRequests(s.through, maxMessages)
	return slices.DeleteFunc(messages, func(e journal.Entry) bool { return slices.Contains(s.skip, e.Seq) }), err
}

// Due reports whether a run that nobody asked for is worth its cost.
func (m Model) Due() (bool, error) {
	s, err := m.state()
	if err != nil || m.store().Now().Sub(s.lastRun) < restBetween {
		return false, err
	}
	messages, err := m.unread(s)
	if len(messages) < leastMessages {
		return false, err
	}
	tokens, err := m.store().RecentTokens(0)
	_, listed := listMessages(messages, maxMessageBytes)
	background := 3*passTokens + agent.EstimateTokens(2*len(listed)+3*maxKnownBytes)
	for _, purpose := range journal.Unasked() {
		background += tokens[purpose]
	}
	return max(background*backgroundShare, tokens[journal.PurposeUserModel]*ownShare) < tokens[journal.PurposeChat], err
}

// Run studies the messages since the last run. In the background it does nothing unless it is Due.
func (m Model) Run(ctx context.Context, source opinion.Source, background bool) (Report, error) {
	report := Report{Saved: []fact.Added{}, Questions: []Question{}, Dropped: []string{}}
	release, err := m.store().Claim("user-model")
	if errors.Is(err, journal.ErrClaimed) {
		return report, ErrBusy
	} else if err != nil {
		return report, err
	}
	defer release()
	if background {
		if due, err := m.Due(); !due || err != nil {
			return report, err
		}
	}
	s, err := m.state()
	if err != nil {
		return report, err
	}
	messages, err := m.unread(s)
	if len(messages) == 0 {
		return report, err
	}
	// Recorded first, so that a model which fails is not asked again after every answer.
	if err := m.store().AppendToHome(&journal.Modeling{Ran: true}); err != nil {
		return report, err
	}
	study := &study{Model: m, source: source, state: s, report: &report}
	if err := study.run(ctx, messages); err != nil {
		return report, err
	}
	return report, m.store().AppendToHome(&journal.Modeling{Through: messages[0].Seq})
}
