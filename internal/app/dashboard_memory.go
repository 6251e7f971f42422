package app

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/usermodel"
)

const memoriesPerPage = 40

// MemoryShelf is the user's rules, and a page of what is remembered of them.
type MemoryShelf struct {
	Page[Memory]
	Directives []directive.Directive `json:"directives"` // the removed ones too
	Questions  []usermodel.Question  `json:"questions"`
	Warnings   []string              `json:"warnings"`
}

// Memories returns those that match words, or else the notes and then the facts, the latest first.
func (d *Dashboard) Memories(ctx context.Context, words string, withHistory bool, first int) (MemoryShelf, error) {
	shelf := MemoryShelf{Warnings: []string{}}
	warn := func(warning string) { shelf.Warnings = append(shelf.Warnings, warning) }
	if !d.app.Config.Memory.Enabled {
		warn("Memory is off (memory.enabled), so the model is shown none of the notes and facts.")
	}
	var all []Memory
	var err error
	if strings.TrimSpace(words) != "" {
		all, err = d.app.SearchMemory(ctx, journal.Owner{}, words, memoriesPerPage, warn)
	} else {
		all, err = d.app.Memories(journal.Owner{}, withHistory, warn)
		slices.SortStableFunc(all, func(a, b Memory) int { return cmp.Or(strings.Compare(b.Note, a.Note), olderFirst(b, a)) })
	}
	rules, listing := d.app.Directives().History()
	questions, asking := d.app.UserModel().Questions()
	shelf.Page, shelf.Directives, shelf.Questions = pageOf(all, first, memoriesPerPage), listed(rules), listed(questions)
	return shelf, cmp.Or(err, listing, asking)
}

// WhyMemory tells where a fact came from, and what it replaced.
func (d *Dashboard) WhyMemory(id int64) (MemoryStory, error) {
	return d.app.WhyMemory(journal.Owner{}, strconv.FormatInt(id, 10), d.desk.Trouble)
}

// MemoryChange names a fact by its number, or a note that has none by its text.
type MemoryChange struct {
	ID   int64  `json:"id"`
	Text string `json:"text"`
}

// Remember states a fact, in place of the numbered one if there is one.
func (d *Dashboard) Remember(_ context.Context, change MemoryChange) (done Done, err error) {
	added, err := d.app.Remember(journal.Owner{}, fact.Draft{Text: change.Text, Replaces: change.ID}, done.note)
	if err == nil {
		done.Said = added.Describe()
	}
	return done, err
}

// Forget erases a fact or a note, with its history.
func (d *Dashboard) Forget(_ context.Context, change MemoryChange) (done Done, err error) {
	if change.ID != 0 {
		change.Text = strconv.FormatInt(change.ID, 10)
	}
	forgotten, err := d.app.Forget(journal.Owner{}, change.Text, false, done.note)
	if done.Said = "Erased, with its history."; len(forgotten.Conversations) > 0 {
		done.note("The words still stand where they were said. To erase that too: assay sessions delete " + strings.Join(forgotten.Conversations, " "))
	}
	return done, err
}

// Answer settles a question of the user model. To accept is to change what it asked about.
func (d *Dashboard) Answer(_ context.Context, decision Decision) (done Done, err error) {
	answered, err := d.app.Answer(decision.Number, decision.Accept, "", done.note)
	done.Said = answered.Outcome
	return done, err
}

// DirectiveChange is a rule to add, or the id of one to remove.
type DirectiveChange struct {
	ID   string   `json:"id"`
	Text string   `json:"text"`
	Deny []string `json:"deny"`
}

// AddDirective puts a rule in force.
func (d *Dashboard) AddDirective(_ context.Context, change DirectiveChange) (Done, error) {
	added, err := d.app.AddDirective(change.Text, change.Deny)
	return Done{Said: "Directive " + added.ID + " is in force."}, err
}

// RemoveDirective ends a rule.
func (d *Dashboard) RemoveDirective(_ context.Context, change DirectiveChange) (Done, error) {
	removed, err := d.app.RemoveDirective(change.ID)
	return Done{Said: "Removed directive " + removed.ID + "."}, err
}
