package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/trust"
)

// chapter is a part of the story, with the tier that the skill must have at its end.
type chapter struct {
	heading string
	play    func(context.Context) error
	tier    trust.Tier
}

func (d *demo) play(ctx context.Context) error {
	d.Say("The model in this demo is a scripted stand-in, so it shows the mechanism and not\nwhat a real model would do. The loop, tools, checks, journal and library are real.")
	for i, c := range []chapter{
		{"A test fails, and the obvious fix is the wrong one", d.firstRepair, ""},
		{"After the answer, reflection reads the journal", d.learn, trust.Experimental},
		{"The skill is offered and used, and three checks earn it trust", d.useThrice, trust.Recommended},
		{"The till's API changes, and the failure is traced to its line", d.changeAPI, trust.Experimental},
		{"The line fails in three conversations running", d.failAgain, trust.Quarantined},
		{"Now reflection repairs it, and the new version starts from nothing", d.repair, trust.Experimental},
		{"It earns trust again", d.useThrice, trust.Recommended},
	} {
		d.Heading(fmt.Sprintf("%d. %s", i+1, c.heading))
		if err := c.play(ctx); err != nil {
			return err
		}
		if err := d.expectTier(ctx, c.tier); err != nil {
			return err
		}
	}
	d.Heading("Done")
	d.Say("At no point did the model's opinion of its own work count.\nTo work with a real model, run: assay setup")
	return nil
}

func (d *demo) expectTier(ctx context.Context, want trust.Tier) error {
	if want == "" {
		return nil
	}
	learned, err := d.app.Library.Get(ctx, skillName)
	if err != nil {
		return fmt.Errorf("reflection saved no skill: %w", err)
	}
	records, err := d.app.Ledger().Judge(learned)
	if err != nil {
		return err
	}
	if got := records[0]; got.Tier != want {
		return fmt.Errorf("the demo went wrong: the skill is %s (%s), not %s", got.Tier, got.Reason, want)
	}
	d.outcome.Tiers = append(d.outcome.Tiers, want)
	return nil
}

func (d *demo) firstRepair(ctx context.Context) error {
	return d.task(ctx, task{text: firstTask, script: firstScript()})
}

func (d *demo) learn(ctx context.Context) error {
	if err := d.reflect(ctx, learnScript()); err != nil {
		return err
	}
	learned, err := d.app.Library.Get(ctx, skillName)
	d.Say("\n" + text.Indent(strings.TrimSpace(learned.Body), "  "))
	d.wait(ctx, 5*pause)
	return err
}

func (d *demo) useThrice(ctx context.Context) error {
	for range 3 {
		if err := d.raisePrice(ctx, d.teaPrice > firstTeaPrice, sendToTill(d.verb)...); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) changeAPI(ctx context.Context) error {
	client := filepath.Join(d.project, "till.sh")
	old, err := os.ReadFile(client)
	if err != nil {
		return err
	}
	if err := os.WriteFile(client, []byte(strings.NewReplacer("push", "publish", "version 1", "version 2").Replace(string(old))), 0o600); err != nil {
		return err
	}
	d.verb = "publish"
	if err := d.raisePrice(ctx, false, stumble()...); err != nil {
		return err
	}
	d.Say("Reflection is asked for a repair. The stand-in declines, to show what happens then.")
	return d.reflect(ctx, neglectScript())
}

func (d *demo) failAgain(ctx context.Context) error {
	if err := d.raisePrice(ctx, true, stumble()...); err != nil {
		return err
	}
	if err := d.reflect(ctx, neglectScript()); err != nil {
		return err
	}
	return d.raisePrice(ctx, true, stumble()...)
}

func (d *demo) repair(ctx context.Context) error { return d.reflect(ctx, repairScript()) }

// raisePrice is a new conversation that follows the skill, with a check that the till has the new price.
func (d *demo) raisePrice(ctx context.Context, brief bool, till ...scripted.Step) error {
	from := d.teaPrice
	d.teaPrice += 5
	if err := os.WriteFile(filepath.Join(d.project, "menu.txt"), fmt.Appendf(nil, "coffee 320\ntea %d\n", d.teaPrice), 0o600); err != nil {
		return err
	}
	return d.task(ctx, task{
		text:   fmt.Sprintf("Tea is now %d on the menu. Change its price in the shop.", d.teaPrice),
		check:  fmt.Sprintf("grep -qx 'tea %d' till.txt", d.teaPrice),
		script: priceScript(from, d.teaPrice, till),
		brief:  brief,
	})
}
