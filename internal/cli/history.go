package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/text"
)

// shortVersion is how much of a version's hash is shown.
const shortVersion = 8

func historyCommands(c *console) []*cobra.Command {
	return []*cobra.Command{{
		Use: "log NAME", Short: "List a skill's versions", Example: "  assay skills log deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(_ context.Context, a *app.App, s skill.Skill, _ []string) error {
			log, err := a.SkillLog(s)
			if err != nil {
				return err
			}
			return c.report(log, func() { c.table(logRows(log)) })
		}),
	}, {
		Use: "diff NAME [FROM [TO]]", Short: "Compare two versions of a skill; alone, show its latest change",
		Example: "  assay skills diff deploy-site 3fa9c2d1", Args: arguments(1, 3),
		RunE: withSkill(func(_ context.Context, a *app.App, s skill.Skill, versions []string) error {
			diff, err := a.SkillDiff(s, versions)
			if err != nil {
				return err
			}
			return c.report(struct {
				Diff string `json:"diff"`
			}{diff}, func() { c.printDiff(diff) })
		}),
	}, {
		Use: "rollback NAME [VERSION]", Short: "Go back to an earlier version of a skill, and to its evidence",
		Example: "  assay skills rollback deploy-site", Args: arguments(1, 2),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, version []string) error {
			if err := a.RollBackSkill(ctx, s, strings.Join(version, "")); err != nil {
				return err
			}
			return c.reportStanding(a, s)
		}),
	}, {
		Use: "edit NAME", Short: "Edit a skill in $VISUAL or $EDITOR; the new version starts as experimental",
		Example: "  assay skills edit deploy-site", Args: arguments(1, 1),
		RunE: withSkill(func(ctx context.Context, a *app.App, s skill.Skill, _ []string) error {
			editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
			if editor == "" && !c.interactive() {
				return app.Usagef("Set EDITOR, or change "+s.Path+" yourself.", "there is no editor to open")
			}
			changed, err := a.EditSkill(ctx, s, func(path string) error { return openEditor(cmp.Or(editor, "vi"), path) })
			if err != nil {
				return err
			}
			if !changed {
				c.progress("Nothing was changed.")
			}
			return c.reportStanding(a, s)
		}),
	}, proposalsCommand(c)}
}

func logRows(log []app.SkillChange) [][]string {
	rows := [][]string{{"WHEN", "VERSION", "CHANGE", "WHY"}}
	for _, step := range log {
		version, what, why := text.Head(step.Version, shortVersion), fmt.Sprintf("%s by %s", step.Change, step.By), step.Reason
		if step.Live {
			version += " *"
		}
		if step.Change == journal.ChangeSeen {
			what = "found in the folder"
		}
		if step.Source != "" {
			why += " (conversation " + step.Source
			for _, entry := range step.Cites {
				why += fmt.Sprintf(" #%d", entry)
			}
			why += ")"
		}
		rows = append(rows, []string{step.Time.Format(minute), version, what, text.Line(why, 300)})
	}
	return rows
}

func (c *console) printDiff(diff string) {
	for line := range strings.Lines(diff) {
		c.line(&c.out, cmp.Or(map[byte]style{'+': green, '-': red, '@': cyan}[line[0]], plain), strings.TrimRight(line, "\n"))
	}
}

// openEditor runs the user's own editor on their terminal. The setting may hold arguments.
func openEditor(editor, path string) error {
	process, err := os.StartProcess("/bin/sh", []string{"sh", "-c", editor + ` "$1"`, "sh", path}, &os.ProcAttr{Files: []*os.File{os.Stdin, os.Stderr, os.Stderr}})
	if err != nil {
		return err
	}
	state, err := process.Wait()
	if err == nil && !state.Success() {
		err = fmt.Errorf("%s ended with %s", editor, state)
	}
	return err
}
