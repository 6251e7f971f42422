package app

import (
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/kanban"
	"github.com/assay-agent/assay/internal/work/board"
)

func (a *App) boardDesk(record *journal.Conversation, user User) *kanban.Desk {
	desk := &kanban.Desk{Open: func() (kanban.Board, error) { return a.OpenBoard() }, Profile: a.Home.ProfileName(), Folder: record.Folder, Toolsets: a.toolsets, Yes: user.Yes}
	if user.Place != "" {
		desk.Chat = board.Chat{Profile: desk.Profile, Place: user.Place}
	}
	return desk
}

// boardTools are for the home's owner in private, since a task runs with all of the owner's memory and history.
func (s *Session) boardTools() []*tool.Tool {
	if s.conversation.Owner != (journal.Owner{}) {
		return nil
	}
	return s.desk.Tools()
}
