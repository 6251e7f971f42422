// Package demo shows Assay at work with no key and no network. Only the model
// is a stand-in: the loop, the tools, the journal and the library are real.
package demo

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

//go:embed project
var project embed.FS

// pause lets a person follow each step.
const pause = 450 * time.Millisecond

// Stage is where the demo is shown.
type Stage struct {
	Keep, Paced  bool
	Heading, Say func(string)
	Show         func(agent.Event)
}

// Outcome is what happened in the demo.
type Outcome struct {
	Model  string       `json:"model"`
	Tasks  []app.Report `json:"tasks"`
	Skill  string       `json:"skill"`
	Folder string       `json:"folder,omitempty"` // if it was kept
}

type demo struct {
	Stage
	app     *app.App
	project string
	outcome Outcome
}

// Run plays the demo in a scratch folder.
func Run(ctx context.Context, stage Stage) (Outcome, error) {
	scratch, err := os.MkdirTemp("", "assay-demo-")
	if err != nil {
		return Outcome{}, fmt.Errorf("the demo needs a temporary folder (set TMPDIR to one that is writable): %w", err)
	}
	if !stage.Keep {
		defer os.RemoveAll(scratch)
	}
	d := &demo{Stage: stage, outcome: Outcome{Model: "scripted", Skill: skillName}}
	if err := d.prepare(scratch); err != nil {
		return Outcome{}, err
	}
	defer d.app.Close()
	if err := d.play(ctx); err != nil {
		return Outcome{}, cmp.Or(ctx.Err(), err)
	}
	if stage.Keep {
		d.outcome.Folder = scratch
		d.Say(fmt.Sprintf("Look around with: ASSAY_HOME=%s assay sessions list --all", d.app.Home.Dir))
	}
	return d.outcome, nil
}

func (d *demo) prepare(scratch string) error {
	scratch, err := filepath.EvalSymlinks(scratch)
	if err != nil {
		return err
	}
	files, err := fs.Sub(project, "project")
	if err != nil {
		return err
	}
	d.project = filepath.Join(scratch, "shop")
	if err := os.CopyFS(d.project, files); err != nil {
		return err
	}
	if d.app, err = app.Open(app.ScratchHome(filepath.Join(scratch, "home"))); err != nil {
		return err
	}
	d.app.StandIn = scripted.New(script()...)
	return nil
}

func (d *demo) play(ctx context.Context) error {
	d.Say("The model in this demo is a scripted stand-in, so it shows the mechanism and not\nwhat a real model would do. The loop, tools, journal and skill library are real.")

	d.Heading("1. A test fails, and the obvious fix is the wrong one")
	if err := d.task(ctx, firstTask); err != nil {
		return err
	}

	d.Heading("2. After the answer, reflection reads the journal")
	if err := d.app.Reflect(ctx, func(news string) { d.Say("✦ " + news) }); err != nil {
		return err
	}
	learned, err := d.app.Library.Get(ctx, skillName)
	if err != nil {
		return fmt.Errorf("reflection saved no skill: %w", err)
	}
	d.Say("\n  " + strings.ReplaceAll(strings.TrimSpace(learned.Body), "\n", "\n  "))
	d.wait(ctx, 5*pause)

	d.Heading("3. In a new conversation, the skill is offered and used")
	if err := os.WriteFile(filepath.Join(d.project, "menu.txt"), []byte("coffee 320\ntea 275\n"), 0o600); err != nil {
		return err
	}
	if err := d.task(ctx, secondTask); err != nil {
		return err
	}

	d.Heading("Done")
	d.Say(fmt.Sprintf("The script took %d steps without the skill and %d with it.\nTo work with a real model, run: assay setup", d.outcome.Tasks[0].Steps, d.outcome.Tasks[1].Steps))
	return nil
}

func (d *demo) task(ctx context.Context, task string) error {
	session, err := d.app.Start(app.NewConversation(d.project), app.User{Yes: true})
	if err != nil {
		return err
	}
	defer session.Close()
	d.Say("> " + task)
	report := session.Send(ctx, app.Input{Text: task}, func(event agent.Event) {
		d.Show(event)
		if event.Entry != nil {
			if _, ok := event.Entry.Body.(*journal.Result); ok {
				d.wait(ctx, pause)
			}
		}
	})
	d.outcome.Tasks = append(d.outcome.Tasks, report)
	if report.Status != journal.StatusDone {
		return &app.Problem{Cause: fmt.Sprintf("the demo went wrong (%s): %s", report.Status, report.Error), Advice: "It needs a POSIX shell. `assay doctor` checks for one."}
	}
	return nil
}

func (d *demo) wait(ctx context.Context, duration time.Duration) {
	if d.Paced {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
}
