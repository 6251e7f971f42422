package cron

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/assay-agent/assay/internal/text"
)

// How much of each kind of material the model is given, in bytes.
const (
	scriptBytes = 30_000
	sourceBytes = 8_000
	diffBytes   = 4_000
)

//go:embed brief.md
var brief string

// Brief tells the model what kind of turn this is.
func (r *Run) Brief() string {
	said := brief + "The job is " + r.Job.Name + "."
	if r.Late {
		said += " " + Lateness(r.Due)
	}
	return said
}

// Task is the job's prompt as a quotation. So it is not taken for words that the
// user says now, from which a directive or a stated fact could be made.
func (r *Run) Task() string {
	prompt := cmp.Or(r.Job.Prompt, "Follow the skills that are loaded, if any, and report on the material below, if there is any.")
	return "> " + strings.ReplaceAll(prompt, "\n", "\n> ")
}

// ScriptMaterial presents what the job's script printed.
func ScriptMaterial(output string) string {
	return material("The job's script printed", output, scriptBytes)
}

// SourceMaterial presents another run's output.
func SourceMaterial(job, output string) string {
	return material("The latest output of the job "+job, output, sourceBytes)
}

// MonitorMaterial presents what a monitor shows. before is nil if that is not known.
func MonitorMaterial(before *string, now string) string {
	if before == nil {
		return material("The monitor has nothing earlier to compare with, and shows", now, sourceBytes)
	}
	return material("What the monitor shows has changed", udiff.Unified("before", "now", *before+"\n", now+"\n"), diffBytes) + material("It now shows", now, sourceBytes)
}

func material(title, body string, limit int) string {
	return fmt.Sprintf("%s:\n%s\n\n", title, text.Indent(text.Clip(body, limit), "    "))
}
