package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
)

// NewConversation returns a conversation of the user's that works in folder.
func NewConversation(folder string) *journal.Conversation {
	return journal.NewConversation(journal.PurposeChat, "", folder)
}

// Latest returns the conversation that was last active in folder, or nil.
func (a *App) Latest(folder string) (*journal.Conversation, error) {
	found, err := a.Store.Conversations(journal.Filter{Folder: folder, Limit: 1})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

// Find returns the conversation that the user named.
func (a *App) Find(id string) (*journal.Conversation, error) {
	conversation, err := a.Store.Conversation(id)
	if errors.Is(err, journal.ErrNotFound) {
		return nil, Usagef("`assay sessions list` shows the ids.", "%v", err)
	}
	return conversation, err
}

// Resumable is Find for a conversation that is to go on. A whole title serves as well.
func (a *App) Resumable(id string) (*journal.Conversation, error) {
	conversation, err := a.Find(id)
	if err != nil || conversation.ID != id { // a title comes before a part of an id
		if titled, _ := a.findByTitle(id); titled != nil {
			conversation, err = titled, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if conversation.Purpose != journal.PurposeChat {
		return nil, Usagef("`assay sessions show` prints it.", "%s is Assay's own %s, and cannot be continued", conversation.ID, conversation.Purpose)
	}
	if conversation.Folder == "" { // it was imported, and goes on here
		folder, err := os.Getwd()
		if err == nil {
			folder, err = filepath.EvalSymlinks(folder)
		}
		if err == nil {
			err = a.Store.Settle(conversation, folder)
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := os.Stat(conversation.Folder); err != nil {
		return nil, Usagef("Put the folder back, or start a new conversation.", "the folder of that conversation is gone: %v", err)
	}
	return conversation, nil
}

// Record returns a conversation's entries. If its last turn was cut short by a
// crash, that is recorded first, so that no call is shown without a result.
func (a *App) Record(conversation *journal.Conversation) ([]journal.Entry, error) {
	// On a full disk the record must still be readable.
	_ = agent.Open(a.Store, conversation).Recover()
	return a.Store.Entries(conversation.ID, 0)
}

// SearchHistory searches the asker's conversations, by meaning too if it can. query.Only may be a short id.
func (a *App) SearchHistory(ctx context.Context, asker journal.Owner, query journal.Query) ([]journal.Entry, error) {
	if query.Hybrid = a.Hybrid; query.Only != "" {
		conversation, err := a.Store.ConversationOf(asker, query.Only)
		if errors.Is(err, journal.ErrNotFound) {
			return nil, Usagef("`assay sessions list` shows the ids.", "%v", err)
		} else if err != nil {
			return nil, err
		}
		query.Only = conversation.ID
	}
	return a.Store.Search(ctx, asker, query)
}
