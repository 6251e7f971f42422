package learn

import (
	"context"
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/tool"
)

// FactToolName is the name of the tool with which reflection saves a fact.
const FactToolName = "save_fact"

// Memory is where reflection saves facts.
type Memory struct {
	Facts func(journal.Owner) fact.Store
	Rules func() (fact.Rules, error)
}

type factArgs struct {
	Text     string `json:"text" jsonschema:"one sentence, in the user's exact words if they said it"`
	Evidence []int  `json:"evidence" jsonschema:"the numbers of the entries that show it"`
	Replaces int    `json:"replaces,omitempty" jsonschema:"the number of a fact that it makes out of date"`
}

// tools saves for whoever held the conversation. Only the home's owner reads notify.
func (m *Memory) tools(ctx context.Context, owner journal.Owner, r *record, notify func(string)) (tools []*tool.Tool, known string, err error) {
	if m == nil {
		return nil, "", nil
	}
	matches, err := m.Facts(owner).Fitting(ctx, r.requests)
	for i, match := range matches[:min(len(matches), fact.MaxAttached)] {
		if i == 0 {
			known = "\n\nThe related facts that are known already:\n"
		}
		known += fact.Line(match.Fact)
	}
	return []*tool.Tool{tool.New(tool.Def[factArgs]{
		Name:        FactToolName,
		Description: "Save a lasting fact about the user or their work.",
		Run: func(_ context.Context, args factArgs) tool.Result {
			added, err := m.save(owner, r, args)
			if err != nil {
				return tool.Refusef("Not saved: %v.", err)
			}
			if !added.Known && owner == (journal.Owner{}) {
				notify(added.Describe())
			}
			return tool.OK(added.Describe())
		},
	})}, known, err
}

func (m *Memory) save(owner journal.Owner, r *record, args factArgs) (fact.Added, error) {
	rules, err := m.Rules()
	if err == nil {
		err = rules.Reworded(args.Text)
	}
	if err != nil {
		return fact.Added{}, err
	}
	draft, err := screenFact(r.entries, args)
	if err != nil {
		return fact.Added{}, err
	}
	if !draft.Stated {
		draft.Source.Untrusted = r.untrusted
	}
	return m.Facts(owner).Add(draft)
}

// screenFact holds a fact against the entries that it cites.
func screenFact(entries []journal.Entry, args factArgs) (fact.Draft, error) {
	draft := fact.Draft{Text: args.Text, Replaces: int64(args.Replaces), Source: journal.FactSource{Kind: fact.FromReflection}}
	var cites []int64
	for _, number := range args.Evidence[:min(len(args.Evidence), maxCites)] {
		cites = append(cites, int64(number))
	}
	t := newTestimony(entries)
	cites, err := t.resolve(cites)
	if err != nil {
		return draft, err
	}
	cited := slices.DeleteFunc(slices.Clone(entries), func(e journal.Entry) bool { return !slices.Contains(cites, e.Seq) })
	if quote, ok := fact.Quotes(cited, args.Text); ok {
		draft.Stated, draft.Source.Evidence = true, []journal.Citation{quote}
		return draft, nil
	}
	if t.showsOutage(args.Text, cites) {
		return draft, errOutage
	}
	if limitWords().claim.MatchString(args.Text) {
		return draft, errors.New("what does not work today may work tomorrow, so it is no lasting fact")
	}
	about := fact.Distinctive(args.Text)
	for _, entry := range cited {
		if slices.ContainsFunc(journal.FactWords(t.withCall(entry)), func(word string) bool { return slices.Contains(about, word) }) {
			draft.Source.Evidence = append(draft.Source.Evidence, fact.Cite(entry))
		}
	}
	if len(draft.Source.Evidence) == 0 {
		return draft, errors.New("none of the entries that it cites speaks of it")
	}
	return draft, nil
}

// withCall is an entry's text, after that of the call which it answers.
func (t testimony) withCall(entry journal.Entry) string {
	if result, ok := entry.Body.(*journal.Result); ok {
		for _, earlier := range slices.Backward(t.entries) {
			if call, ok := earlier.Body.(*journal.Call); ok && call.ID == result.CallID && earlier.Seq < entry.Seq {
				return earlier.Text() + "\n" + entry.Text()
			}
		}
	}
	return entry.Text()
}
