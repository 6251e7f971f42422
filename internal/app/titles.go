package app

import (
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

// Retitle gives a conversation a title of the user's, by which it can be resumed.
func (a *App) Retitle(conversation *journal.Conversation, title string) error {
	if err := a.Home.refuseKeys("the title", title); err != nil {
		return err
	}
	if title = text.Line(title, 200); title == "" {
		return Usagef("", "the title is empty")
	}
	return a.Store.Retitle(conversation, title)
}

// findByTitle returns the latest of the owner's conversations with this title, or nil.
func (a *App) findByTitle(title string) (*journal.Conversation, error) {
	all, err := a.Store.Conversations(journal.Filter{})
	for _, conversation := range all {
		if strings.EqualFold(conversation.Title, strings.TrimSpace(title)) {
			return conversation, nil
		}
	}
	return nil, err
}

// IdleSince lists the owner's conversations that were last active before a time.
func (a *App) IdleSince(cutoff time.Time) ([]*journal.Conversation, error) {
	all, err := a.Store.Conversations(journal.Filter{})
	return slices.DeleteFunc(all, func(c *journal.Conversation) bool { return !c.Updated.Before(cutoff) }), err
}

// LastInput is the message that began the session's last turn.
func (s *Session) LastInput() (Input, error) {
	entries, err := s.conversation.Entries(0)
	if err != nil {
		return Input{}, err
	}
	for _, entry := range slices.Backward(entries) {
		if request, ok := entry.Body.(*journal.Request); ok {
			input := Input{Text: request.Text, Piped: request.Piped, Images: request.Images}
			for _, use := range request.Skills {
				if !strings.HasPrefix(request.Text, "/") { // which loads its skill anew
					input.Skills = append(input.Skills, use.Name)
				}
			}
			return input, nil
		}
	}
	return Input{}, Usagef("", "this conversation has no turn to retry")
}
