package journal

import (
	"database/sql"
	"slices"

	"github.com/assay-agent/assay/internal/llm"
)

// Branch starts a conversation with a copy of what the model knows of another.
// Cost, evidence and grants stay with the original, so that none counts twice.
func (s *Store) Branch(from *Conversation, title string) (*Conversation, error) {
	entries, err := s.Entries(from.ID, 0)
	if err != nil {
		return nil, err
	}
	branch := NewConversation(from.Purpose, "", from.Folder)
	branch.Owner, branch.Title = from.Owner, s.masked(title)
	err = s.write(func(tx *sql.Tx) error {
		var old, renewed []int64
		renumber := func(seq int64) int64 {
			if i, _ := slices.BinarySearch(old, seq); seq > 0 && i < len(old) {
				return renewed[i]
			} else if seq > 0 && i > 0 {
				return renewed[i-1] + 1
			}
			return 0
		}
		for _, entry := range Live(entries) {
			body := branched(entry.Body, renumber)
			if body == nil {
				continue
			}
			added := Entry{Conversation: branch.ID, Time: entry.Time}
			if err := s.insertEntry(tx, &added, body); err != nil {
				return err
			}
			old, renewed = append(old, entry.Seq), append(renewed, added.Seq)
		}
		if err := s.insertEntry(tx, &Entry{Conversation: branch.ID, Time: s.Now()}, &Notice{Text: "Branched from conversation " + from.ID + "."}); err != nil {
			return err
		}
		return branch.save(tx, nil)
	})
	if err != nil {
		return nil, err
	}
	return s.Conversation(branch.ID)
}

// branched is an entry as a branch holds it, or nil if it has no place there.
func branched(body Body, renumber func(int64) int64) Body {
	switch was := body.(type) {
	case *Prefix, *Request, *Imported, *Steer, *Nudge, *Call, *Result, *Snapshot, *Goal, *Check, *GoalReview, *Dilution:
		return body
	case *Reply:
		return &Reply{Message: was.Message, Finish: was.Finish}
	case *Compaction:
		compaction := *was
		compaction.Expense, compaction.KeepFrom, compaction.MaskBefore = Expense{}, renumber(was.KeepFrom), renumber(was.MaskBefore)
		return &compaction
	case *TurnEnd:
		end := *was
		end.Usage, end.Times, end.Reflect = llm.Usage{}, Times{}, ""
		return &end
	}
	return nil
}
