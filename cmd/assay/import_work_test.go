package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assay-agent/assay/internal/work/board"
)

func (n *newcomer) wantJobs(want map[string]string) {
	n.Helper()
	got := map[string]string{}
	for _, job := range decode[[]struct {
		Name, Schedule string
		Enabled        bool
	}](n.T, n.ok("cron", "list", "--json")) {
		got[job.Name] = fmt.Sprint(job.Schedule, " ", job.Enabled)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		n.Errorf("the jobs differ:\n%s", diff)
	}
}

func TestJobsArrivePausedUntilTheCutover(t *testing.T) {
	t.Parallel()
	n, keys := newNewcomer(t), bareKeys(1)
	n.has("config.yaml", "timezone: Europe/Berlin\n")
	n.has(".env", "DEPLOY_TOKEN=made-up-deploy\n")
	n.has("scripts/ping.sh", "#!/bin/sh\necho \"$DEPLOY_TOKEN\" | wc -c\n")
	n.has("cron/jobs.json", `{"jobs": [
		{"id": "aaaaaaaaaaaa", "name": "brief", "prompt": "Summarise, with `+keys[0].Value+`", "schedule": {"kind": "cron", "expr": "0 9 * * 1-5"}},
		{"id": "bbbbbbbbbbbb", "name": "ping", "script": "ping.sh", "no_agent": true, "schedule": {"kind": "interval", "minutes": 30, "display": "30m"}},
		{"id": "cccccccccccc", "name": "idle", "prompt": "Rest.", "enabled": false, "state": "paused", "schedule": {"kind": "once", "run_at": "2099-01-01T09:00:00"}},
		{"id": "dddddddddddd", "name": "spent", "prompt": "Once.", "state": "completed", "schedule": {"kind": "once", "run_at": "2020-01-01T09:00:00"}},
		{"id": "eeeeeeeeeeee", "name": "garbled", "prompt": "Never.", "schedule": {"kind": "cron", "expr": "61 * * * *"}}]}`)
	report := n.moveIn()
	n.wantJobs(map[string]string{"brief": "0 9 * * 1-5 false", "ping": "every 30m false", "idle": "2099-01-01T09:00:00+01:00 false"})
	n.wantText(fmt.Sprint(report.Left), "job spent it has had its last run", `job garbled the schedule "61 * * * *"`)
	if n.wantText(fmt.Sprint(report.Offers), "ping", "DEPLOY_TOKEN"); n.countOf("grants") != 0 {
		t.Error("something was granted unasked")
	}
	n.wantCleanHome(keys)

	n.moveIn("--cutover", "--yes")
	n.wantJobs(map[string]string{"brief": "0 9 * * 1-5 true", "ping": "every 30m true", "idle": "2099-01-01T09:00:00+01:00 false"})
	n.wantText(n.ok("grants", "list"), "bbbbbbbbbbbb", "DEPLOY_TOKEN")

	n.ok("cron", "pause", "brief")
	n.ok("cron", "remove", "idle")
	n.moveIn("--cutover")
	n.wantJobs(map[string]string{"brief": "0 9 * * 1-5 false", "ping": "every 30m true"})
}

func TestBoardArrivesHeldAndSurvivesABackup(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("config.yaml", "")
	db, err := sql.Open("sqlite", filepath.Join(n.source, "kanban.db"))
	n.must(err)
	_, err = db.Exec(`CREATE TABLE tasks (id, title, status, result, created_at);
		CREATE TABLE task_links (parent_id, child_id);
		CREATE TABLE task_comments (task_id, author, body);
		INSERT INTO tasks VALUES ('t_00000001', 'design', 'done', 'see the sketch', 1), ('t_00000002', 'build', 'ready', '', 2),
			('t_00000003', 'ship', 'todo', '', 3), ('t_00000004', 'migrate', 'running', '', 4);
		INSERT INTO task_links VALUES ('t_00000001', 't_00000002'), ('t_00000002', 't_00000003');
		INSERT INTO task_comments VALUES ('t_00000002', 'sam', 'use staging')`)
	n.must(err)
	n.must(db.Close())
	wantBoard := func(held bool) {
		t.Helper()
		got := map[string]board.Status{}
		for _, task := range decode[[]board.Task](t, n.ok("kanban", "list", "--json")) {
			if got[task.Title] = task.Status; !task.Closed() && task.Held != held {
				t.Errorf("%s is held: %v", task.Title, task.Held)
			}
		}
		if diff := cmp.Diff(map[string]board.Status{"design": "done", "build": "ready", "ship": "todo", "migrate": "blocked"}, got); diff != "" {
			t.Errorf("the board differs:\n%s", diff)
		}
		n.wantText(n.ok("kanban", "show", "t_00000002"), "use staging", "t_00000001 (done)", "t_00000003 (todo)")
	}
	n.moveIn()
	wantBoard(true)
	if early := capture(n.command("kanban", "claim", "t_00000002")); early.code == 0 {
		t.Error("a task was claimed while Hermes may still run it")
	}
	n.moveIn("--cutover")
	wantBoard(false)

	archive := filepath.Join(t.TempDir(), "home.zip")
	n.ok("backup", archive, "--no-key")
	n.home = filepath.Join(t.TempDir(), "restored")
	n.ok("restore", archive)
	wantBoard(false)
}
