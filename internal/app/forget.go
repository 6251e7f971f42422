package app

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/notes"
	"github.com/assay-agent/assay/internal/text"
)

// Forgotten is what an erasure came to.
type Forgotten struct {
	Erased        []Memory `json:"erased"`
	Conversations []string `json:"conversations"` // in which the words were said, and still stand
}

// namedMemories returns the one with a number, or those that hold some words, and then all.
func (a *App) namedMemories(owner journal.Owner, name string, several bool, warn func(string)) (named, all []Memory, err error) {
	if all, err = a.Memories(owner, true, warn); err != nil {
		return nil, nil, err
	}
	wording := journal.Wording(name)
	tests := []func(Memory) bool{
		func(m Memory) bool { return !several && journal.Wording(m.Text) == wording },
		func(m Memory) bool { return strings.Contains(journal.Wording(m.Text), wording) },
	}
	advice := "`assay memory list --all` shows what is remembered."
	if id, err := strconv.ParseInt(strings.TrimPrefix(wording, "#"), 10, 64); err == nil && !several {
		tests = []func(Memory) bool{func(m Memory) bool { return m.ID == id && id != 0 }}
		advice += " A number names a fact; `assay memory forget --all` takes it as a word."
	}
	for _, is := range tests {
		if len(named) == 0 && wording != "" {
			named = slices.DeleteFunc(slices.Clone(all), func(m Memory) bool { return !is(m) })
		}
	}
	if len(named) == 0 {
		return nil, nil, Usagef(advice, "no fact or note matches %q", text.Line(name, 60))
	}
	differs := func(m Memory) bool {
		return journal.Wording(m.Text) != journal.Wording(named[0].Text) && (m.thread == 0 || m.thread != named[0].thread)
	}
	if other := slices.IndexFunc(named, differs); other >= 0 && !several {
		return nil, nil, Usagef("Give its number or more of its words. `assay memory forget --all` erases every one.",
			"several memories match, such as %q and %q", text.Line(named[0].Text, 60), text.Line(named[other].Text, 60))
	}
	return named, all, nil
}

// Forget erases what the user named, with its history. With every, name is words that any number of memories hold.
func (a *App) Forget(owner journal.Owner, name string, every bool, warn func(string)) (Forgotten, error) {
	named, all, err := a.namedMemories(owner, name, every, warn)
	if err != nil {
		return Forgotten{}, err
	}
	named, all = narrowed(named, name), narrowed(all, name)
	forgotten := Forgotten{Erased: withKin(named, all)}
	var facts []fact.Fact
	var texts []string
	skip := &journal.Modeling{}
	for _, memory := range forgotten.Erased {
		if texts = append(texts, memory.Text); memory.inFile != "" {
			texts = append(texts, memory.inFile)
		}
		if memory.ID != 0 {
			facts = append(facts, fact.Fact{ID: memory.ID, Fact: journal.Fact{Thread: memory.thread, Source: memory.Source}})
		}
		for _, cited := range memory.Source.Evidence {
			skip.Skip = append(skip.Skip, cited.Entry)
		}
	}
	if len(skip.Skip) > 0 { // or the user model would learn it again
		if err := a.Store.AppendToHome(skip); err != nil {
			return Forgotten{}, err
		}
	}
	if err := a.removeMemories(journal.FactErasure{Owner: owner, Facts: facts}, texts); err != nil {
		return Forgotten{}, err
	}
	if service := a.Config.MemoryService.Provider; service != "" {
		warn("Your outside memory service (" + service + ") keeps what it has been sent. This erases nothing there.")
	}
	if every {
		texts = append(texts, name)
	}
	holding, err := a.Store.Holding(owner, texts)
	forgotten.Conversations = slices.Compact(slices.Sorted(slices.Values(slices.Concat(holding, fact.Conversations(facts...)))))
	forgotten.Conversations = append([]string{}, forgotten.Conversations...)
	return forgotten, errors.Join(err, a.Store.Purge())
}

// narrowed puts, in place of a note that was written by hand, those of its lines that hold some words.
func narrowed(memories []Memory, words string) (narrow []Memory) {
	for _, m := range memories {
		lines, inFile := notes.LinesWith(m.Text, words), notes.LinesWith(m.inFile, words)
		if m.ID != 0 || len(lines) == 0 || len(lines) != len(inFile) {
			narrow = append(narrow, m)
			continue
		}
		for i := range lines {
			m.Text, m.inFile = lines[i], inFile[i]
			narrow = append(narrow, m)
		}
	}
	return narrow
}

// withKin adds every version of the named memories, and whatever else says the same as one.
func withKin(named, all []Memory) []Memory {
	for {
		threads, wordings := map[int64]bool{}, map[string]bool{}
		for _, m := range named {
			threads[m.thread], wordings[journal.Wording(m.Text)] = m.thread != 0, true
		}
		kin := slices.DeleteFunc(slices.Clone(all), func(m Memory) bool { return !threads[m.thread] && !wordings[journal.Wording(m.Text)] })
		if len(kin) == len(named) {
			return kin
		}
		named = kin
	}
}

// removeMemories starts with the notes: if it is cut short, the facts are still there to be named again.
func (a *App) removeMemories(erasure journal.FactErasure, texts []string) error {
	if err := a.Notes(erasure.Owner).Strike(texts...); err != nil {
		return &Problem{Cause: "the notes cannot be changed: " + err.Error(), Advice: "Mend that and run this again. No fact has been erased."}
	}
	var ids []int64
	for _, f := range erasure.Facts {
		ids = append(ids, f.ID)
	}
	erasure.Texts, erasure.Tools = texts, []string{notes.ToolName, learn.FactToolName}
	erasure.System = func(system string) string { return notes.Without(system, texts) }
	erasure.Context = func(attached string) string { return fact.Without(attached, ids) }
	return errors.Join(a.Store.RemoveFacts(erasure), a.forgetOutside(erasure.Owner, erasure.Conversations))
}

// forgetDrawnFrom removes the facts and notes that were drawn from one owner's
// conversations, and counts them. Deleting the conversations then purges the store.
func (a *App) forgetDrawnFrom(owner journal.Owner, conversations ...string) (int, error) {
	drawn, err := a.Store.FactsFrom(conversations)
	if err != nil {
		return 0, err
	}
	versions, err := a.Store.Facts(owner, true)
	if err != nil {
		return 0, err
	}
	doomed, wordings := map[int64]bool{}, map[string]string{}
	for _, f := range drawn {
		doomed[f.ID], wordings[journal.Wording(f.Text)] = true, f.Text
	}
	count := len(wordings)
	for _, f := range versions {
		switch _, same := wordings[journal.Wording(f.Text)]; {
		case doomed[f.ID] || !same:
		case f.Ended: // it only repeats the words that it ended
			drawn = append(drawn, f)
		default: // it is known from elsewhere too
			delete(wordings, journal.Wording(f.Text))
		}
	}
	return count, a.removeMemories(journal.FactErasure{Owner: owner, Facts: drawn, Conversations: conversations}, slices.Collect(maps.Values(wordings)))
}
