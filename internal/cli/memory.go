package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/fact"
)

// memoryDesk is the memory commands, for the command line and the chat alike.
type memoryDesk struct {
	*console
	owner journal.Owner
	all   bool
	limit int
	draft fact.Draft
}

type memoryAction func(ctx context.Context, a *app.App, words string) error

func memoryCommand(c *console) *cobra.Command {
	d := &memoryDesk{console: c}
	command := func(use, short, example string, least, most int, do memoryAction) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Example: "  assay memory " + example, Args: arguments(least, most),
			RunE: withApp(func(ctx context.Context, a *app.App, args []string) error { return do(ctx, a, strings.Join(args, " ")) }),
		}
	}
	list := command("list", "List the notes and the facts", "list --all", 0, 0, d.list)
	list.Flags().BoolVar(&d.all, "all", false, "include those that were superseded or removed")
	search := command("search QUERY", "Find facts and notes, the best first", "search -- staging database", 1, -1, d.search)
	search.Flags().IntVar(&d.limit, "limit", 10, "show at most `N`")
	add := command("add TEXT", "State a fact", `add "Staging runs on port 5433."`, 1, -1, d.add)
	add.Flags().Int64Var(&d.draft.Replaces, "replaces", 0, "supersede the fact numbered `N`")
	add.Flags().BoolVar(&d.draft.Separate, "separate", false, "supersede nothing, even a fact that it seems to update")
	forget := command("forget NUMBER|WORDS", "Erase a fact or a note, with its history", "forget 12", 1, -1, d.forget)
	forget.Flags().BoolVar(&d.all, "all", false, "erase every one that holds the words")
	why := command("why NUMBER|WORDS", "Show where a fact came from, and what it replaced", "why 12", 1, -1, d.why)
	for _, cmd := range []*cobra.Command{list, search, add, forget, why} {
		owner, run := ownerFlags(cmd), cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			d.owner = owner()
			return run(cmd, args)
		}
	}
	return group("memory", "What Assay remembers: list, add to or erase it", list, search, add, forget, why,
		command("model", "Update the user model from your recent messages", "model", 0, 0, d.model),
		command("questions", "List what the user model has asked you", "questions", 0, 0, d.questions),
		command("answer NUMBER keep|change [TEXT]", "Answer one of those questions", "answer 31 keep", 2, -1, d.answer))
}

// memory is /memory.
func (ch *chat) memory(ctx context.Context, arg string) (string, error) {
	d := &memoryDesk{console: ch.console, limit: 10}
	verb, words, _ := strings.Cut(arg, " ")
	words = strings.TrimSpace(words)
	do := map[string]memoryAction{"": d.list, "list": d.list, "model": d.model, "questions": d.questions}[verb]
	if words != "" {
		do = map[string]memoryAction{"search": d.search, "add": d.add, "forget": d.forget, "why": d.why, "answer": d.answer}[verb]
	}
	if do == nil || strings.HasPrefix(words, "--") {
		return "", errors.New("use /memory, or /memory with search QUERY, add TEXT, forget NUMBER, why NUMBER, model, questions or answer NUMBER keep|change; for options, use `assay memory`")
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	err := do(ctx, ch.app, words)
	if verb == "forget" && err == nil && !ch.session.IsNew() {
		ch.notice("If the model has seen it in this conversation, it still does until /new.")
	}
	return "", err
}

func (d *memoryDesk) list(_ context.Context, a *app.App, _ string) error {
	memories, err := a.Memories(d.owner, d.all, d.notice)
	if err != nil {
		return err
	}
	if !a.Config.Memory.Enabled {
		d.notice("Memory is off (memory.enabled), so the model is shown none of this.")
	}
	if open, err := a.UserModel().Questions(); err != nil {
		return err
	} else if len(open) > 0 {
		d.notice("The user model has asked you something: see `assay memory questions`.")
	}
	return d.report(memories, func() {
		d.showMemories(memories, "Nothing is remembered yet. State a fact with `assay memory add TEXT`.")
	})
}

func (d *memoryDesk) search(ctx context.Context, a *app.App, query string) error {
	if err := checkLimit(d.limit); err != nil {
		return err
	}
	memories, err := a.SearchMemory(ctx, d.owner, query, d.limit, d.notice)
	if err != nil {
		return err
	}
	return d.report(orEmpty(memories), func() { d.showMemories(memories, "Nothing matches.") })
}

func (d *memoryDesk) add(_ context.Context, a *app.App, words string) error {
	d.draft.Text = words
	added, err := a.Remember(d.owner, d.draft, d.notice)
	if err != nil {
		return err
	}
	return d.report(struct {
		fact.Added
		Kind string `json:"kind"`
	}{added, fact.Kind(added.Fact)}, func() { d.printf("%s", added.Describe()) })
}

func (d *memoryDesk) forget(_ context.Context, a *app.App, name string) error {
	forgotten, err := a.Forget(d.owner, name, d.all, d.notice)
	if forgotten.Erased == nil {
		return err
	}
	return errors.Join(d.report(forgotten, func() { d.showForgotten(forgotten) }), err)
}

func (d *memoryDesk) why(_ context.Context, a *app.App, name string) error {
	story, err := a.WhyMemory(d.owner, name, d.notice)
	if err != nil {
		return err
	}
	return d.report(story, func() { d.showStory(story) })
}
