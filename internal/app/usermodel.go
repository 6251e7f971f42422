package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/memory/fact"
	"github.com/assay-agent/assay/internal/memory/usermodel"
)

// UserModel is that of the home's owner. Guests and groups are not studied.
func (a *App) UserModel() usermodel.Model {
	return usermodel.Model{Notes: a.Notes(journal.Owner{}), Rules: a.memoryRules}
}

// ModelUser runs the user model now, since the user asked.
func (a *App) ModelUser(ctx context.Context) (usermodel.Report, error) {
	if !a.Config.Memory.Enabled {
		return usermodel.Report{}, errMemoryOff
	}
	source, err := a.student()
	if err != nil {
		return usermodel.Report{}, err
	}
	return a.UserModel().Run(ctx, source, false)
}

func (a *App) student() (opinion.Source, error) {
	model, err := a.model("roles.reflect", a.Config.Roles.Reflect)
	if err == nil {
		err = a.Home.unlock()
	}
	return opinion.Source{Store: a.Store, Model: model}, err
}

func (a *App) modelUserIfDue(ctx context.Context, notify func(string)) error {
	if !a.Config.Memory.Enabled || !a.Config.Memory.UserModeling {
		return nil
	}
	if due, err := a.UserModel().Due(); !due || err != nil {
		return err
	}
	source, err := a.student()
	if err != nil {
		return err
	}
	if left, err := a.mayStudy(ctx, source.Model); !left || err != nil {
		return err
	}
	report, err := a.UserModel().Run(ctx, source, true)
	for _, added := range report.Saved {
		notify(added.Describe())
	}
	for _, question := range report.Questions {
		notify(question.Describe())
	}
	if errors.Is(err, usermodel.ErrBusy) {
		return nil
	}
	return err
}

// mayStudy reports whether other background work has left some of today's allowance.
func (a *App) mayStudy(ctx context.Context, model llm.Model) (bool, error) {
	today, err := a.Store.SpentUnaskedToday()
	usd, tokens := today.USD, today.Unpriced
	if model.Info(ctx).Price != nil || usd > 0 {
		return usd < a.Config.Budget.BackgroundDailyUSD, err
	}
	return tokens < a.Config.Budget.BackgroundDailyTokens, err
}

// Answered is what an answer to one of the user model's questions did.
type Answered struct {
	Question int64  `json:"question"`
	Changed  bool   `json:"changed"`
	Outcome  string `json:"outcome"`
}

// Answer settles a question. To change a directive without new words removes it.
func (a *App) Answer(id int64, change bool, words string, warn func(string)) (Answered, error) {
	open, err := a.UserModel().Questions()
	if err != nil {
		return Answered{}, err
	}
	at := slices.IndexFunc(open, func(q usermodel.Question) bool { return q.ID == id })
	if at < 0 {
		return Answered{}, Usagef("`assay memory questions` shows those that are.", "question %d is not open", id)
	}
	q, answered := open[at], Answered{Question: id, Changed: change, Outcome: "It stands, and you will not be asked again."}
	switch {
	case change && q.Directive != "":
		answered.Outcome, err = a.changeDirective(q.Directive, words)
	case change:
		var added fact.Added
		added, err = a.Remember(journal.Owner{}, fact.Draft{Text: cmp.Or(words, q.Observed), Replaces: q.Fact}, warn)
		answered.Outcome = added.Describe()
	}
	if err != nil {
		return Answered{}, err
	}
	return answered, a.UserModel().Close(q, change)
}

// changeDirective adds before it removes, so that a mistake leaves the old rule in force. Its patterns carry over.
func (a *App) changeDirective(id, words string) (outcome string, err error) {
	rules, err := a.Directives().List()
	for _, rule := range rules {
		if rule.ID != id || words == "" {
			continue
		}
		added, err := a.AddDirective(words, rule.Deny)
		if err != nil || added.ID == id {
			return "It stands.", err
		}
		outcome = " Directive " + added.ID + " takes its place, with the same deny patterns."
	}
	if err == nil {
		_, err = a.RemoveDirective(id)
	}
	return "Removed directive " + id + "." + outcome, err
}
