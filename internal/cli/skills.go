package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func skillsCommand(c *console) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the skills", Example: "  assay skills list --json",
		Args: arguments(0, 0),
		RunE: withApp(func(ctx context.Context, a *app.App, _ []string) error { return listSkills(ctx, c, a) }),
	}
	show := &cobra.Command{
		Use: "show NAME", Aliases: []string{"inspect"}, Short: "Print a skill", Example: "  assay skills show deploy-site",
		Args: arguments(1, 1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error { return showSkill(ctx, c, a, args[0]) }),
	}
	var limit int
	search := &cobra.Command{
		Use: "search QUERY", Short: "Rank the skills for a request, as the agent's recall does", Example: "  assay skills search -- release a new version",
		Args: arguments(1, -1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			return searchSkills(ctx, c, a, strings.Join(args, " "), limit)
		}),
	}
	search.Flags().IntVar(&limit, "limit", 10, "show at most `N`")
	return group("skills", "List and search the skills, and see or decide how far they are trusted",
		slices.Concat([]*cobra.Command{list, show, search, trialCommand(c), verifyCommand(c), evolveCommand(c), evolutionsCommand(c), reviewCommand(c)}, trustCommands(c), projectCommands(c), historyCommands(c), sharingCommands(c))...)
}

func listSkills(ctx context.Context, c *console, a *app.App) error {
	all, err := a.Library.List(ctx)
	if err != nil {
		return err
	}
	problems, err := a.SkillProblems(ctx)
	if err != nil {
		return err
	}
	for _, problem := range problems {
		c.notice(problem.String())
	}
	if unread := a.Project().Unread(); unread != "" {
		c.notice(unread)
	}
	infos, err := a.Describe(all...)
	if err != nil {
		return err
	}
	return c.report(infos, func() {
		if len(infos) == 0 {
			c.progress("There are no skills yet. Assay learns them as it works, and you can copy your own into " + a.Home.Skills() + ".")
			return
		}
		rows := [][]string{{"NAME", "TIER", "OWNER", "LOADS", "PASSED", "DESCRIPTION"}}
		for i, info := range infos {
			rows = append(rows, []string{all[i].Ref, tierOf(info), string(info.Owner), strconv.Itoa(info.Loads), passed(info), text.Line(info.Description, max(c.out.width()-64, 16))})
		}
		c.table(rows)
	})
}

// tierOf is the tier with the flags that stand beside it.
func tierOf(info app.SkillInfo) string {
	tier := string(info.Tier)
	if info.Stale {
		tier += ", stale"
	}
	if info.Pinned {
		tier += ", pinned"
	}
	return tier
}

func passed(info app.SkillInfo) string {
	if recent := info.Record.Recent; recent.Total() > 0 {
		return strconv.Itoa(recent.Passes) + "/" + strconv.Itoa(recent.Total())
	}
	return "-"
}

func showSkill(ctx context.Context, c *console, a *app.App, name string) error {
	found, err := a.Skill(ctx, name)
	if err != nil {
		return err
	}
	infos, err := a.Describe(found)
	if err != nil {
		return err
	}
	info := infos[0]
	return c.report(struct {
		app.SkillInfo
		Body string `json:"body"`
	}{info, found.Body}, func() {
		c.printf("%s (%s, owner %s, loaded %s)\n%s\n%s\n\n%s", info.Name, tierOf(info), info.Owner, text.Count(info.Loads, "time"), info.Description, info.Path, strings.TrimSpace(found.Body))
	})
}

func searchSkills(ctx context.Context, c *console, a *app.App, query string, limit int) error {
	type hit struct {
		Name        string  `json:"name"`
		Path        string  `json:"path"`
		Score       float64 `json:"score"`
		Description string  `json:"description"`
		Tier        string  `json:"tier"`
	}
	if err := checkLimit(limit); err != nil {
		return err
	}
	matches, err := a.Ledger().Search(ctx, query, limit)
	if err != nil {
		return err
	}
	hits := []hit{}
	var rows [][]string
	for _, match := range matches {
		hits = append(hits, hit{match.Name, match.Skill.Path, match.Score, match.Skill.Description, string(match.Tier)})
		rows = append(rows, []string{match.Skill.Ref, string(match.Tier), text.Line(match.Skill.Description, max(c.out.width()-46, 24))})
	}
	return c.report(hits, func() {
		if c.table(rows); len(rows) == 0 {
			c.progress("No skill matches.")
		}
	})
}
