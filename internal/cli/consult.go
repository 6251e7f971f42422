package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
)

func consultCommand(c *console) *cobra.Command {
	var (
		brief app.AuditBrief
		about string
	)
	checkpoint := func(name, short, example string, subject *string, subjectFlag string) *cobra.Command {
		cmd := &cobra.Command{
			Use: name + " [" + strings.ToUpper(subjectFlag) + "]", Short: short, Example: example,
			RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
				if *subject = strings.TrimSpace(*subject + " " + strings.Join(args, " ")); *subject == "" {
					return app.Usagef("For example:\n"+example, "the %s is missing", subjectFlag)
				}
				brief.Checkpoint = name
				return consult(ctx, c, a, brief, about)
			}),
		}
		cmd.Flags().StringVar(subject, subjectFlag, "", "the "+subjectFlag+", if it is not given as an argument")
		cmd.Flags().StringVar(&about, "conversation", "", "quote the conversation with this `ID` as evidence")
		cmd.Flags().StringVar(&brief.Constraints, "constraints", "", "what must hold, beside your directives")
		return cmd
	}
	plan := checkpoint("plan", "Ask the auditor about a plan", `  assay consult plan "move the logs to S3" --facts "40 GB, read daily" --criteria "no gap"`, &brief.Goal, "goal")
	plan.Flags().StringVar(&brief.Facts, "facts", "", "what is confirmed")
	plan.Flags().StringVar(&brief.Criteria, "criteria", "", "what would show success")
	plan.Flags().StringVar(&brief.Next, "plan", "", "what you mean to do")
	reason := checkpoint("reason", "Ask the auditor about a conclusion", `  assay consult reason "why is it slow?" --evidence "since Monday" --judgment "the new index"`, &brief.Question, "question")
	reason.Flags().StringVar(&brief.Evidence, "evidence", "", "what was observed")
	reason.Flags().StringVar(&brief.Judgment, "judgment", "", "your preliminary conclusion")

	log := &cobra.Command{
		Use: "log", Short: "Show the consultations, their catches and their cost", Example: "  assay consult log --json",
		Args: arguments(0, 0),
		RunE: withApp(func(_ context.Context, a *app.App, _ []string) error { return showConsultLog(c, a) }),
	}
	return group("consult", "Get a second opinion from the auditor", log, plan, reason)
}

func consult(ctx context.Context, c *console, a *app.App, brief app.AuditBrief, about string) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	if warning := a.AuditWarning(); warning != "" {
		c.notice(warning)
	}
	consultation, err := a.Consult(ctx, brief, about)
	if err != nil {
		return err
	}
	failed := consultation.Verdict == journal.VerdictFailed
	err = c.report(consultation, func() {
		if !failed {
			c.printf("%s", consultation.Describe())
		}
	})
	if failed {
		return errors.New(consultation.Describe())
	}
	return err
}

func showConsultLog(c *console, a *app.App) error {
	log, err := a.ConsultLog()
	if err != nil {
		return err
	}
	return c.report(log, func() {
		for _, entry := range log.Consultations {
			c.printf("%s  %s: %s (%s) %s", entry.Time.Format(minuteLayout), entry.Checkpoint, entry.Verdict, entry.Trigger, entry.Conversation)
			c.printf("%s", text.Indent(strings.Join(entry.Reasons, "\n"), "    "))
		}
		c.printf("%s: %d with a catch, %d failed; %d tokens, $%.4f", text.Count(len(log.Consultations), "consultation"),
			log.Catches, log.Failures, log.Usage.Input+log.Usage.Output, log.Usage.CostUSD)
	})
}
