package checkup

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/assay-agent/assay/internal/hermes"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/curate"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
	"github.com/assay-agent/assay/internal/trust"
)

// readHermesHistory goes through the conversations once, and keeps only sums. One is weighed while the next is read.
func (s *Subject) readHermesHistory(ctx context.Context, home hermes.Home, skills []hermes.Skill) error {
	witness, records, quarters := hermes.NewWitness(skills), map[string]*record{}, map[time.Time]bool{}
	read := make(chan *hermes.Conversation, 4)
	var weighing sync.WaitGroup
	weighing.Go(func() {
		for c := range read {
			s.Keys.searchConversation(c)
			if s.History.add(c); c.Owner == (journal.Owner{}) {
				s.Heard.Read(c.Entries)
			}
			for _, entry := range c.Entries {
				if _, ok := entry.Body.(*journal.Request); ok {
					quarters[entry.Time.Truncate(15*time.Minute).UTC()] = true
				}
			}
			for _, fact := range witness.Facts(c) {
				id := fact.Body.(journal.SkillFact).Ref().ID
				if records[id] == nil {
					records[id] = &record{}
				}
				records[id].add(fact)
			}
		}
	})
	problems, err := home.Conversations(ctx, func(c *hermes.Conversation) error {
		read <- c
		return nil
	})
	close(read)
	weighing.Wait()
	s.missedAll(problems)
	for quarter := range quarters {
		s.Uses = append(s.Uses, quarter)
	}
	for i := range s.Skills {
		if k := &s.Skills[i]; records[k.ID] != nil {
			records[k.ID].describe(k)
			s.Blames[k.ID] = records[k.ID].blames(k.Skill)
		}
	}
	return err
}

func (h *History) add(c *hermes.Conversation) {
	if h.Messages += c.Messages; c.Part == 0 {
		h.Conversations++
	}
	for _, entry := range c.Entries {
		if h.First.IsZero() || entry.Time.Before(h.First) {
			h.First = entry.Time
		}
		if entry.Time.After(h.Last) {
			h.Last = entry.Time
		}
	}
}

// searchConversation looks through all the text that the file holds of one.
func (k *Keys) searchConversation(c *hermes.Conversation) {
	for _, entry := range c.Entries {
		k.Search(c.ID, entry.Time, entry.Text())
		if reply, ok := entry.Body.(*journal.Reply); ok {
			k.Search(c.ID, entry.Time, reply.Message.Reasoning)
		}
	}
	for _, unsent := range c.Unsent {
		k.Search(c.ID, c.Started, unsent.Text)
	}
}

// record is what a history shows of one skill.
type record struct {
	loads       int
	first, last time.Time
	lines       map[string]*streak // by their text
}

// streak is a line's failures since it last worked. The rules of blame need no more than its end.
type streak struct {
	worked        *journal.Entry
	failures      []journal.Entry // the latest
	conversations []string
}

const streakKept = 5

func (r *record) add(fact journal.Entry) {
	run, ok := fact.Body.(*journal.LineRun)
	if !ok {
		if r.loads++; r.first.IsZero() || fact.Time.Before(r.first) {
			r.first = fact.Time
		}
		if fact.Time.After(r.last) {
			r.last = fact.Time
		}
		return
	}
	if r.lines == nil {
		r.lines = map[string]*streak{}
	}
	line := r.lines[run.Text]
	switch {
	case run.Fault == "":
		r.lines[run.Text] = &streak{worked: &fact}
	case line == nil:
		r.lines[run.Text] = &streak{failures: []journal.Entry{fact}, conversations: []string{fact.Conversation}}
	case len(line.conversations) == 0 || line.conversations[len(line.conversations)-1] != fact.Conversation:
		line.failures = append(line.failures[max(0, len(line.failures)+1-streakKept):], fact)
		line.conversations = append(line.conversations, fact.Conversation)
	}
}

// describe keeps Hermes's own count where that is higher: it outlives conversations that were pruned.
func (r *record) describe(k *curate.Skill) {
	if k.Loads = max(k.Loads, r.loads); r.last.After(k.LastLoad) {
		k.LastLoad = r.last
	}
	if r.loads > 0 && r.first.Before(k.Born) {
		k.Born = r.first
	}
}

// blames returns those that stand against the skill as it now is, by the rules of Assay's own library.
func (r *record) blames(k skill.Skill) []trust.Blame {
	var facts []journal.Entry
	for _, line := range r.lines {
		if len(line.failures) > 0 && line.worked != nil {
			facts = append(facts, *line.worked)
		}
		facts = append(facts, line.failures...)
	}
	if len(facts) == 0 {
		return nil
	}
	version, _ := skill.Version(k) // without one, blame follows the lines' text
	commands := lines.Of(k)
	blames := trust.Judge(trust.Subject{
		SkillRef: journal.SkillRef{Name: k.Name, ID: k.ID, Version: version},
		LineOf:   func(command string) int { return lines.Find(commands, command) },
	}, facts, time.Now()).Blames
	for i, blame := range blames {
		if line := r.lines[blame.Text]; len(blame.Conversations) == streakKept {
			blames[i].Conversations = line.conversations
		}
	}
	slices.SortFunc(blames, func(a, b trust.Blame) int { return slices.Compare([]int{a.Left(), a.Line}, []int{b.Left(), b.Line}) })
	return blames
}
