package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

const (
	nounConversation = "conversation"
	progressEvery    = 500 // conversations
)

// conversationImport is one pass over Hermes's history.
type conversationImport struct {
	*pastImport
	witness *hermes.Witness

	seen           int
	known, counted bool   // of the conversation at hand: an earlier import had it; it has been counted as grown
	refusal        string // why it is left
}

func (p *pastImport) importConversations(ctx context.Context) error {
	im := &conversationImport{pastImport: p, witness: hermes.NewWitness(p.skills)}
	if err := im.learnKeys(ctx); err != nil {
		return err
	}
	problems, err := p.source.Conversations(ctx, im.take)
	if p.leaveUnread(problems); err != nil || p.dryRun {
		return err
	}
	p.progress("Indexing conversations…")
	return p.Store.Index(ctx)
}

// learnKeys reads everything before anything is stored. A key may stand bare in
// one message, and be given away only by a name in a later one.
func (im *conversationImport) learnKeys(ctx context.Context) error {
	holding := map[string]bool{}
	_, err := im.source.Conversations(ctx, func(c *hermes.Conversation) error {
		if c.Last() <= im.through[carriedID(nounConversation, c.ID)] {
			return nil
		}
		look := func(said string) {
			if im.Home.secrets.Text(said) != said {
				holding[c.ID] = true
			}
		}
		for _, entry := range c.Entries {
			if result, ok := entry.Body.(*journal.Result); !ok || result.Skill == nil { // a skill's keys are examples, or have been seen
				look(entry.Text())
			}
		}
		for _, row := range c.Unsent {
			look(row.Text)
		}
		return nil
	})
	if len(holding) > 0 {
		im.note("What looks like a key is masked in " + text.Count(len(holding), "conversation") + ". Hermes's state.db still holds it in plain text; `assay checkup` says where.")
	}
	return err
}

func (im *conversationImport) take(c *hermes.Conversation) error {
	mark := carriedID(nounConversation, c.ID)
	if c.Part == 0 {
		if err := im.begin(c, mark); err != nil {
			return err
		}
	}
	if c.Owner == (journal.Owner{}) {
		im.rules.Read(c.Entries)
	}
	facts := im.evidence(c)
	entries := c.Since(im.through[mark])
	if im.refusal != "" || len(entries) == 0 {
		return nil
	}
	if !im.dryRun {
		facts = slices.DeleteFunc(facts, func(e journal.Entry) bool { return hermes.MessageID(e.Seq) <= im.through[mark] })
		entries = append(facts, entries...) // a fact goes before the entry whose number it has, so that a turn's end is its last
		slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
		switch err := im.store(c, entries, &journal.Carried{Fingerprint: mark, Through: c.Last()}); {
		case errors.Is(err, journal.ErrClaimed):
			im.refuse(c, "it is in the middle of a turn in Assay; import again afterwards")
			return nil
		case err != nil:
			return err
		}
	}
	im.through[mark] = c.Last()
	if !im.counted && im.known {
		im.count("continued conversation", 1)
	} else if !im.counted {
		im.count(nounConversation, 1)
	}
	im.counted = true
	return nil
}

func (im *conversationImport) begin(c *hermes.Conversation, mark string) error {
	if im.seen++; im.seen%progressEvery == 0 {
		im.progress("Read " + text.Count(im.seen, "conversation") + "…")
	}
	if im.known, im.counted, im.refusal = im.through[mark] > 0, false, ""; im.known {
		im.present(nounConversation, 1)
		return nil
	}
	switch taken, err := im.Store.Has(c.ID); {
	case err != nil:
		return err
	case taken:
		im.refuse(c, "Assay has another with that id, which was kept")
	case len(im.Home.secrets.Find(c.ID)) > 0:
		im.refuse(c, "its id holds a key")
	}
	return nil
}

func (im *conversationImport) refuse(c *hermes.Conversation, why string) {
	im.refusal = why
	im.leave("conversation "+c.ID, why)
}

// evidence is about the skills that arrived. Another of the same name must not answer for them.
func (im *conversationImport) evidence(c *hermes.Conversation) (facts []journal.Entry) {
	for _, fact := range im.witness.Facts(c) {
		s := im.arrived[fact.Body.(journal.SkillFact).Ref().ID]
		if s == nil {
			continue
		}
		if use, ok := fact.Body.(*journal.SkillUsage); ok {
			use.Imported = 1
			s.loads++
		} else {
			s.runs = append(s.runs, fact)
		}
		facts = append(facts, fact)
	}
	return facts
}

func (im *conversationImport) store(c *hermes.Conversation, entries []journal.Entry, mark *journal.Carried) error {
	conversation := journal.Conversation{ID: c.ID, Purpose: journal.PurposeChat, Owner: c.Owner, Title: text.Line(im.Home.secrets.Text(c.Title), 200), Started: c.Started}
	if c.Source == hermes.SourceSubagent {
		conversation.Purpose, conversation.Parent = journal.PurposeSubagent, c.Parent
	}
	if filepath.IsAbs(c.Folder) {
		conversation.Folder, _ = filepath.EvalSymlinks(c.Folder) // with none, it goes on wherever it is resumed
	}
	if im.known {
		if !im.counted {
			if err := agent.Open(im.Store, &conversation).Recover(); err != nil {
				return err
			}
		}
		release, err := im.Store.Claim(c.ID)
		if err != nil {
			return err
		}
		defer release()
	}
	return im.Store.Transplant(conversation, entries, mark)
}
