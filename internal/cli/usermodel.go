package cli

import (
	"context"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/text"
)

func (d *memoryDesk) model(ctx context.Context, a *app.App, _ string) error {
	report, err := a.ModelUser(ctx)
	if err != nil {
		return err
	}
	return d.report(report, func() {
		if report.Messages == 0 {
			d.printf("You have written nothing since the user model last read your messages.")
			return
		}
		d.printf("Read %s, for %s: %s and %s.", text.Count(report.Messages, "message"), text.Count(report.Tokens, "token"),
			text.Count(len(report.Saved), "new fact"), text.Count(len(report.Questions), "question"))
		for _, added := range report.Saved {
			d.printf("%s", added.Describe())
		}
		for _, dropped := range report.Dropped {
			d.printf("Dropped %s", dropped)
		}
		for _, question := range report.Questions {
			d.printf("\n%s", question.Describe())
		}
	})
}

func (d *memoryDesk) questions(_ context.Context, a *app.App, _ string) error {
	questions, err := a.UserModel().Questions()
	if err != nil {
		return err
	}
	return d.report(questions, func() {
		if len(questions) == 0 {
			d.progress("No question is open.")
		}
		for _, question := range questions {
			d.printf("%s\n\n", question.Describe())
		}
	})
}

func (d *memoryDesk) answer(_ context.Context, a *app.App, words string) error {
	number, rest, _ := strings.Cut(words, " ")
	choice, rest, _ := strings.Cut(strings.TrimSpace(rest), " ")
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil || choice != "change" && (choice != "keep" || rest != "") {
		return app.Usagef("`assay memory questions` shows the numbers.", "answer with NUMBER keep, or NUMBER change [TEXT]")
	}
	answered, err := a.Answer(id, choice == "change", strings.TrimSpace(rest), d.notice)
	if err != nil {
		return err
	}
	return d.report(answered, func() { d.printf("%s", answered.Outcome) })
}
