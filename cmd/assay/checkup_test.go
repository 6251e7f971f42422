package main

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/checkup"
	"github.com/assay-agent/assay/internal/hermes/hermestest"
	"github.com/assay-agent/assay/internal/secret/canary"
)

// examine checks up on the source, which must stay as it was.
func (n *newcomer) examine() checkup.Result {
	n.Helper()
	before := n.sourceFiles()
	report := decode[checkup.Report](n.T, n.ok("checkup", n.source, "--json"))
	n.wantSource(before)
	return report.Targets[0]
}

func itemsOf(result checkup.Result, check string) []checkup.Item {
	for _, finding := range result.Findings {
		if finding.Check == check {
			return finding.Items
		}
	}
	return nil
}

// wantFinding wants the subjects, in any order, and no others.
func (n *newcomer) wantFinding(result checkup.Result, check string, subjects ...string) {
	n.Helper()
	var got []string
	for _, item := range itemsOf(result, check) {
		got = append(got, item.Subject)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(subjects))) {
		n.Errorf("%s names %q, want %q", check, got, subjects)
	}
}

// hasSkill returns the messages that load the skill.
func (n *newcomer) hasSkill(name, description, body string) []hermestest.Message {
	content := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body)
	n.has("skills/"+name+"/SKILL.md", content)
	return hermestest.View("view", name, filepath.Join(n.source, "skills", name), content)
}

// heard adds a conversation that began so many days ago.
func (n *newcomer) heard(id string, daysAgo int, request string, work ...[]hermestest.Message) {
	n.Helper()
	state, err := hermestest.OpenState(n.source)
	n.must(err)
	messages := slices.Concat([]hermestest.Message{hermestest.User(request)}, slices.Concat(work...), []hermestest.Message{hermestest.Assistant("Done.")})
	n.must(state.Add(hermestest.Session{ID: id, Started: time.Now().AddDate(0, 0, -daysAgo).Add(-time.Hour)}, messages...))
	n.must(state.Close())
}

func notFound(program string) []hermestest.Message {
	return hermestest.Terminal("run", program+" --all", "bash: line 1: "+program+": command not found", 127)
}

func bareKeys(count int) []canary.Canary {
	return slices.DeleteFunc(canary.All(8), func(c canary.Canary) bool { return !c.Bare })[:count]
}

func TestCheckupFindsWhatWasPlanted(t *testing.T) {
	t.Parallel()
	n, keys := newNewcomer(t), bareKeys(5)
	broken := n.hasSkill("publish", "Publish the site.", "Run `no-such-publisher --all`.")
	flaky := n.hasSkill("weather", "Fetch a forecast.", "Run `tar -tf forecasts.example:today.tar`.")
	gone := n.hasSkill("scans", "File scanned receipts.", "```sh\nno-such-scanner --duplex\n```")
	twice := n.hasSkill("wedding", "Plan the seating at a wedding.", "Ask who must not sit together.")
	const steps = "1. Open the ledger for the month.\n2. Match each payment to its invoice.\n3. Flag any payment without one.\n4. Send the totals to the accountant."
	n.hasSkill("reconcile", "Reconcile payments with invoices.", steps)
	n.hasSkill("reconcile-payments", "Reconcile payments with their invoices.", steps)
	sour := n.hasSkill("research", "Research a topic.", "The browser tool does not work.\nSign in with "+keys[0].Value)
	n.has("skills/research/scripts/go.sh", "#!/bin/sh\n. ~/.zshrc\necho "+keys[1].Value+"\n")
	n.has("skills/blob/SKILL.md", "\x00\x01\x02")
	n.has("config.yaml", "model: {provider: custom, default: main, api_key: "+keys[2].Value+"}\n")
	n.has(".env", "DEPLOY_TOKEN="+keys[3].Value+"\n")
	n.has("memories/USER.md", "User prefers to avoid force pushes, but they are fine at times.")
	n.has("cron/jobs.json", `{"jobs": [{"id": "a", "name": "digest", "schedule": "every 1h", "last_status": "error", "failure_streak": 4},
		{"id": "b", "name": "hiccup", "schedule": "every 1h", "last_status": "error", "failure_streak": 1}, {"id": "c", "name": "sound", "schedule": "every 1h"}]}`)
	var records []string
	for _, name := range []string{"wedding", "reconcile", "reconcile-payments"} {
		born := time.Now().AddDate(0, 0, -200)
		records = append(records, fmt.Sprintf(`%q: {"created_by": "agent", "created_at": %q, "pinned": %v}`, name, born.Format(time.RFC3339), name == "reconcile"))
		n.must(os.Chtimes(filepath.Join(n.source, "skills", name, "SKILL.md"), born, born))
	}
	n.has("skills/.usage.json", "{"+strings.Join(records, ",")+"}")
	for day := 100; day > 3; day-- {
		n.heard(fmt.Sprint("day", day), day, "What is on today?")
	}
	n.heard("rule", 50, "Never force push.")
	n.heard("lost", 50, "Never email my clients.", []hermestest.Message{
		hermestest.Call("save", "memory", `{"target": "user", "action": "add", "content": "Never email the user's clients."}`), hermestest.Result("save", `{"success": true}`)})
	n.heard("seating", 45, "Plan the seating.", twice)
	n.heard("reseating", 40, "Plan it again.", twice)
	for i := range 3 {
		n.heard(fmt.Sprint("publish", i), i, "Publish.", broken, notFound("no-such-publisher"))
		n.heard(fmt.Sprint("weather", i), i, "Forecast?", flaky, hermestest.Terminal("run", "tar -tf forecasts.example:today.tar", "ssh: Could not resolve hostname forecasts.example: Temporary failure in name resolution", 2))
	}
	n.heard("scans", 0, "File these.", gone)
	n.heard("research", 0, "Look it up, with "+keys[4].Value, sour)

	result := n.examine()
	n.wantFinding(result, "failing_skills", "publish")
	n.wantFinding(result, "failed_lines") // a host that was down is no fault of the skill's
	n.wantFinding(result, "missing_needs", "scans")
	n.wantFinding(result, "retire", "reconcile-payments")
	n.wantFinding(result, "barely_used", "wedding")
	n.wantFinding(result, "negative_lessons", "research")
	n.wantFinding(result, "invalid_files", "skills/blob/SKILL.md")
	n.wantFinding(result, "sourced_env", "scripts/go.sh")
	n.wantFinding(result, "keys_in_env", "DEPLOY_TOKEN")
	n.wantFinding(result, "softened_rules", "Never force push")
	n.wantFinding(result, "dropped_rules", "Never email my clients")
	n.wantFinding(result, "failing_jobs", "digest")
	n.wantFinding(result, "failed_jobs", "hiccup")
	n.wantFinding(result, "unread")
	n.wantText(fmt.Sprint(itemsOf(result, "duplicates")), "much the same as reconcile")
	n.wantText(fmt.Sprint(itemsOf(result, "keys_in_files")), "config.yaml 1", "research/SKILL.md 6", "go.sh 3")
	n.wantText(fmt.Sprint(itemsOf(result, "keys_in_history")), "first in conversation research")
	if !slices.IsSortedFunc(result.Findings, func(a, b checkup.Finding) int {
		return slices.Index(checkup.Levels, a.Level) - slices.Index(checkup.Levels, b.Level)
	}) {
		t.Error("the worst do not come first")
	}
	for _, form := range []string{"--all", "--json", "--html"} {
		n.wantNoCanary(form, []byte(n.ok("checkup", form)), keys)
	}
	if _, err := os.Stat(n.home); err == nil {
		t.Error("a check-up made a home")
	}
}

func TestCheckupFailsOnTheLevelAsked(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	wantExits := func(high, medium, low int) {
		t.Helper()
		for level, want := range map[string]int{"high": high, "medium": medium, "low": low, "dire": 2} {
			if got := capture(n.command("checkup", filepath.Join(n.source, "skills"), "--fail-on", level)); got.code != want {
				t.Errorf("--fail-on %s exits with %d, want %d:\n%s", level, got.code, want, got.stdout+got.stderr)
			}
		}
	}
	n.hasSkill("greet", "Greet a guest.", "Say hello.")
	wantExits(0, 0, 0)
	n.hasSkill("scans", "File scanned receipts.", "```sh\nno-such-scanner --duplex\n```")
	wantExits(0, 0, 4)
	n.has("skills/scans/scripts/go.sh", "source ~/.bashrc\n")
	wantExits(0, 4, 4)
	n.has("skills/scans/scripts/key.sh", "echo "+bareKeys(1)[0].Value)
	wantExits(4, 4, 4)
}

func TestCheckupKeepsTextAsText(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	const markup = `<img src=x onerror="alert(1)">`
	n.has("skills/"+markup+"/SKILL.md", "```sh\nno-such-program\n```\nThe browser tool does not work. </style><script>alert(2)</script>\x1b]0;title\a\n")
	n.has("memories/USER.md", "User prefers to avoid Docker <script>alert(3)</script>, but it is fine at times.")
	n.has("cron/jobs.json", `{"jobs": [{"id": "'; touch x; '", "name": "<script>alert(4)</script>", "schedule": "every 1h", "failure_streak": 4, "last_error": "\u001b[2J<iframe>"}]}`)
	n.heard("rule", 1, "Never use Docker.")

	page := n.ok("checkup", "--html")
	n.wantText(html.UnescapeString(page), markup, "<script>alert(3)", "<script>alert(4)", "<iframe>")
	if tag := regexp.MustCompile(`<(script|img|iframe|link)|src="|url\(`).FindString(page); tag != "" {
		t.Errorf("the page holds %s", tag)
	}
	if shown := n.ok("checkup", "--all"); strings.ContainsAny(shown, "\x1b\a") {
		t.Errorf("a control code reached the terminal:\n%q", shown)
	}
}

func TestCheckupReadsAnAssayHome(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	broken := n.hasSkill("publish", "Publish the site.", "Run `no-such-publisher --all`.")
	n.has("memories/USER.md", "User prefers to avoid force pushes, but they are fine at times.")
	for i := range 3 {
		n.heard(fmt.Sprint("publish", i), i, "Publish. Never force push.", broken, notFound("no-such-publisher"))
	}
	n.moveIn()
	n.source = n.home
	result := n.examine()
	if result.Kind != checkup.Assay || result.History.Conversations != 3 {
		t.Errorf("it read a home of %s with %s", result.Kind, result.Scope())
	}
	n.wantFinding(result, "failing_skills", "publish")
	n.wantFinding(result, "softened_rules", "Never force push")
	n.ok("directives", "add", "Never force push.")
	n.wantFinding(n.examine(), "softened_rules")
}
