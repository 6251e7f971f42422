package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/transfer"
)

const (
	importBatch      = 1000
	importBatchBytes = 4 << 20
	maxBadLines      = 1000
)

// ImportReport is what became of a file's lines.
type ImportReport struct {
	Added         int       `json:"added"`
	Present       int       `json:"present"`       // imported before
	Conversations int       `json:"conversations"` // that were added to
	Rejected      int       `json:"rejected"`
	Zoneless      int       `json:"zoneless,omitempty"` // times that were read as local
	Errors        []BadLine `json:"errors"`             // the first of the rejected
}

// BadLine is a line that was not imported.
type BadLine struct {
	Line    int    `json:"line"`
	Problem string `json:"problem"`
}

type importer struct {
	*App
	owner  journal.Owner
	report ImportReport
	grown  map[string]bool
}

// Import adds the messages of a file to an owner's history, masked, and goes on past bad lines.
func (a *App) Import(ctx context.Context, owner journal.Owner, file io.Reader) (ImportReport, error) {
	im := &importer{App: a, owner: owner, report: ImportReport{Errors: []BadLine{}}, grown: map[string]bool{}}
	if err := a.Home.unlock(); err != nil {
		return im.report, err
	}
	var batch []transfer.Line
	size := 0
	for line, err := range transfer.Read(file) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			err = errors.Join(err, im.add(batch))
			return im.report, err
		}
		if batch, size = append(batch, line), size+len(line.Message.Text); len(batch) == importBatch || size > importBatchBytes {
			if err := im.add(batch); err != nil {
				return im.report, err
			}
			batch, size = batch[:0], 0
		}
	}
	err := im.add(batch)
	return im.report, err
}

func (im *importer) add(lines []transfer.Line) error {
	var messages []journal.Message
	refusals := map[string]error{}
	for i := range lines {
		line := &lines[i]
		id := line.Message.Conversation
		if _, held := refusals[id]; !held && line.Err == nil {
			var release func()
			if release, refusals[id] = im.hold(id); release != nil {
				defer release()
			}
		}
		if line.Err == nil {
			line.Err = refusals[id]
		}
		// Ids are stored as they are, since a mask could make two of them one.
		if line.Err == nil && len(im.Home.secrets.Find(id+"\n"+line.Message.ID)) > 0 {
			line.Err = errors.New(`its "conversation" or "id" holds a key`)
		}
		if line.Err == nil {
			messages = append(messages, line.Message)
		}
	}
	fates, err := im.Store.Import(im.owner, messages)
	if err != nil {
		return err
	}
	for _, line := range lines {
		if line.Err == nil {
			line.Err, fates = fates[0], fates[1:]
		}
		im.count(line)
	}
	return nil
}

// hold keeps an import out of the middle of a turn. A conversation with no folder has never had one.
func (im *importer) hold(id string) (release func(), err error) {
	if folder, err := im.Store.FolderOf(id); folder == "" {
		return nil, err
	}
	conversation, err := im.Store.Conversation(id)
	if err == nil {
		err = agent.Open(im.Store, conversation).Recover()
	}
	if err == nil {
		release, err = im.Store.Claim(id)
	}
	if errors.Is(err, journal.ErrClaimed) {
		err = fmt.Errorf("the conversation %q is in the middle of a turn; import the file again afterwards", id)
	}
	return release, err
}

func (im *importer) count(line transfer.Line) {
	switch r := &im.report; {
	case line.Err == nil:
		im.grown[line.Message.Conversation] = true
		if r.Added, r.Conversations = r.Added+1, len(im.grown); line.Zoneless {
			r.Zoneless++
		}
	case errors.Is(line.Err, journal.ErrPresent):
		r.Present++
	default:
		if r.Rejected++; len(r.Errors) < maxBadLines {
			r.Errors = append(r.Errors, BadLine{line.Number, im.Home.secrets.Text(line.Err.Error())})
		}
	}
}

// Export gives write the messages of the named conversations, or of all of an owner's, oldest first.
func (a *App) Export(owner journal.Owner, ids []string, write func(journal.Message) error) error {
	conversations, err := a.findAll(ids)
	if len(ids) == 0 {
		conversations, err = a.Store.Conversations(journal.Filter{Asker: owner})
		slices.Reverse(conversations)
	}
	if err == nil {
		err = a.Home.unlock()
	}
	if err != nil {
		return err
	}
	for _, conversation := range conversations {
		messages, err := a.Store.Messages(conversation.ID)
		if err != nil {
			return err
		}
		for _, message := range messages {
			message.Text = a.Home.secrets.Text(message.Text) // a secret may have become known since
			if err := write(message); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *App) findAll(ids []string) (found []*journal.Conversation, err error) {
	for _, id := range ids {
		conversation, err := a.Find(id)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(c *journal.Conversation) bool { return c.ID == conversation.ID }) {
			found = append(found, conversation)
		}
	}
	return found, nil
}
