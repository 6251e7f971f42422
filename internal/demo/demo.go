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
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/trust"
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
	Tiers  []trust.Tier `json:"tiers"`            // that the skill has had, chapter by chapter
	Folder string       `json:"folder,omitempty"` // if it was kept
}

type demo struct {
	Stage
	app     *app.App
	project string
	outcome Outcome

	teaPrice int
	verb     string // that the till takes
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
	d := &demo{Stage: stage, teaPrice: firstTeaPrice, verb: "push", outcome: Outcome{Model: "scripted", Skill: skillName}}
	if err := d.prepare(scratch); err != nil {
		return Outcome{}, err
	}
	defer d.app.Close()
	if err := d.play(ctx); err != nil {
		return Outcome{}, cmp.Or(ctx.Err(), err)
	}
	if stage.Keep {
		d.outcome.Folder = scratch
		d.Say(fmt.Sprintf("Look around with: ASSAY_HOME=%s assay skills why %s", d.app.Home.Dir, skillName))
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
	d.app, err = app.Open(app.ScratchHome(filepath.Join(scratch, "home")))
	return err
}

// task is one conversation of the story.
type task struct {
	text, check string
	script      []scripted.Step
	brief       bool // it repeats an earlier one, so only what it proves is shown
}

func (d *demo) task(ctx context.Context, t task) error {
	d.app.StandIn = scripted.New(t.script...)
	session, err := d.app.Start(app.NewConversation(d.project), app.User{Yes: true})
	if err != nil {
		return err
	}
	defer session.Close()
	d.Say("> " + t.text)
	if t.check != "" {
		if err := session.SetGoal(ctx, journal.Goal{Checks: []string{t.check}}, t.text); err != nil {
			return err
		}
	}
	report := session.Send(ctx, app.Input{Text: t.text}, func(event agent.Event) {
		if t.brief && !isTelling(event) {
			return
		}
		d.Show(event)
		if event.Entry != nil {
			switch event.Entry.Body.(type) {
			case *journal.Result, *journal.Check, *journal.Notice:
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

func isTelling(event agent.Event) bool {
	if event.Entry == nil {
		return false
	}
	switch body := event.Entry.Body.(type) {
	case *journal.Check:
		return body.Verdict != ""
	case *journal.Result:
		return body.Status != tool.StatusOK
	case *journal.Notice:
		return true
	}
	return false
}

func (d *demo) reflect(ctx context.Context, script []scripted.Step) error {
	d.app.StandIn = scripted.New(script...)
	return d.app.Reflect(ctx, func(news string) { d.Say("✦ " + news) })
}

func (d *demo) wait(ctx context.Context, duration time.Duration) {
	if d.Paced {
		select {
		case <-ctx.Done():
		case <-time.After(duration):
		}
	}
}
