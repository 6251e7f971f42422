package main

import (
	"slices"
	"testing"
)

func TestHermesVerbsThatAssayLacksAreExplained(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.wantText(capture(n.command("kanban", "attach", "t_1a2b3c4d", "notes.md")).stderr, "no attachments")
	n.wantText(capture(n.command("import", "backup.zip")).stderr, "assay restore FILE", "assay import hermes DIR")
}

func TestCronEditTakesHermesFlagsForSkills(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.ok("cron", "create", "every 1h", "Review.", "--name", "brief", "--skill", "review-a-diff")
	want := func(skills []string, flags ...string) {
		t.Helper()
		job := decode[struct{ Skills []string }](t, n.ok(append([]string{"cron", "edit", "brief", "--json"}, flags...)...))
		if !slices.Equal(job.Skills, skills) {
			t.Errorf("%v left %v", flags, job.Skills)
		}
	}
	want([]string{"review-a-diff", "write-a-skill"}, "--add-skill", "write-a-skill")
	want([]string{"write-a-skill"}, "--remove-skill", "review-a-diff", "--agent")
	want(nil, "--clear-skills")
}
