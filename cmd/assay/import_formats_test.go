package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCutoverLeavesNoJobWaitingForIt(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	const live, idle, gone = `{"id": "a", "name": "live", "prompt": "p", "schedule": "0 9 * * *"}`,
		`{"id": "b", "name": "idle", "prompt": "p", "schedule": "0 9 * * *", "enabled": false}`, `{"id": "c", "name": "gone", "prompt": "p", "schedule": "0 9 * * *"}`
	n.has("cron/jobs.json", "["+live+","+idle+","+gone+"]")
	n.wantText(strings.Join(n.moveIn("--cutover", "--dry-run").Notes, "\n"), "would resume 2 jobs")
	n.moveIn()

	n.has("cron/jobs.json", "["+live+","+idle+", {")
	n.wantText(strings.Join(n.moveIn("--cutover").Notes, "\n"), "Resumed 1 job: live.", "now paused here: idle.")
	n.wantText(n.ok("cron", "show", "gone"), "until cutover")

	n.has("cron/jobs.json", "["+live+","+idle+"]")
	n.wantText(strings.Join(n.moveIn("--cutover").Notes, "\n"), "now paused here: gone.")
	if list := n.ok("cron", "list"); strings.Contains(list, "cutover") || strings.Count(list, "enabled") != 1 {
		t.Errorf("after the cutover:\n%s", list)
	}
}

func TestJobsAreReadAsLenientlyAsHermesReadsThem(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("cron/jobs.json", `{"jobs": [
		{"id": "a", "prompt": "Say \"one\"`+"\n\t"+`in C:\\", "schedule": "0 9 * * *", "last_run_at": "2026-03-01 09:00:00+0100"},
		{"id": "b", "prompt": "p", "schedule": "0 9 * * *", "last_run_at": "2026-03-15T12:00:00.123456"}]}`)
	n.moveIn()
	n.wantText(n.ok("cron", "show", "a", "--json"), `Say \"one\"\n\tin C:\\"`, "2026-03-01T08:00:00Z")
	n.wantText(n.ok("cron", "show", "b"), "ran 2026-03-1")
}

func TestOnlyExternalFoldersThatExistArrive(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.write(filepath.Join(n.user, "team", "shared", "SKILL.md"), "---\nname: shared\ndescription: Share.\n---\nShare it.")
	n.has("skills/own/SKILL.md", "---\nname: own\ndescription: Own.\n---\nOwn it.")
	n.has("config.yaml", "skills: {external_dirs: [$HOME/team, ~/gone, skills]}")
	n.wantText(n.ok("import", "hermes"), "~/gone: there is no such folder")
	list := capture(n.command("skills", "list"))
	if list.stderr != "" || !strings.Contains(list.stdout, "Share.") || strings.Count(list.stdout, "Own.") != 1 {
		t.Errorf("skills list gave %+v", list)
	}
}

func TestNamesakesAreNotTakenForAnEarlierImport(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("config.yaml", "command_allowlist: [recursive delete, recursive delete (long flag)]\nmcp_servers: {my.notes: {command: one}, my-notes: {command: two}}\n")
	said := n.ok("import", "hermes")
	n.wantText(said, "  1 MCP server\n", "  1 grant\n", "the MCP server my-notes: it would be called")
	if strings.Contains(said, "From before") {
		t.Errorf("a first import said:\n%s", said)
	}
}

func TestLostRestraintsAreNotBuriedAmongOtherSettings(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	var settings strings.Builder
	for i := range 300 {
		fmt.Fprintf(&settings, "unheard_of_%d: 1\n", i)
	}
	n.has("config.yaml", settings.String()+"agent: {system_prompt: Be brief., disabled_toolsets: [terminal]}\nskills: {write_approval: true}\n"+
		"memory: {write_approval: false}\nmcp_servers: {notes: {command: run, tools: {exclude: [erase]}}}\n")
	said := n.ok("import", "hermes")
	n.wantText(said, "agent.system_prompt: the agent will not", "agent.disabled_toolsets: those tools are on", "skills.write_approval: Assay's agent",
		"(--json has the rest): Assay has no such settings")
	n.wantText(n.ok("config", "get", "mcp_servers.notes.tools.exclude"), `["erase"]`)
	if strings.Contains(said, "memory.write_approval") {
		t.Errorf("a switch that was off is named:\n%s", said)
	}
}

func TestASecondImportSaysThatItDoesNotFollowSettings(t *testing.T) {
	t.Parallel()
	const notice = "config.yaml has changed since"
	n := newNewcomer(t)
	n.has("config.yaml", "agent: {max_turns: 40}\n")
	n.has("cron/output/a1/run.md", "All well.")
	if said := n.ok("import", "hermes") + n.ok("import", "hermes"); strings.Contains(said, notice) || !strings.Contains(said, "cron/output/: what past runs") {
		t.Errorf("with no change, it said:\n%s", said)
	}
	n.has("config.yaml", "agent: {max_turns: 50}\n")
	n.wantText(n.ok("import", "hermes"), notice)
	n.wantText(n.ok("config", "get", "agent.max_steps"), "40")
}

func TestScriptsArriveWithNoJob(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("config.yaml", "")
	n.has("scripts/tidy.sh", "echo tidy\n")
	if added := addedOf(n.moveIn()); added["script"] != 1 {
		t.Errorf("it brought %v", added)
	}
}

func TestEnvIsReportedByItsOwnNamesAndNeverByItsValues(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has(".env", "DEPLOY_TOKEN="+shapeless+"\nDB_PASSWORD='made-${quokka}-up'\n")
	n.has("memories/USER.md", "User is Sam.")
	n.has("config.yaml", "mcp_servers:\n  a:\n    command: run\n    env:\n      OTHER_TOKEN: "+shapeless+"\n")
	checked, imported := n.ok("checkup", n.source, "--json"), n.ok("import", "hermes")
	n.wantText(checked, `"DEPLOY_TOKEN"`)
	n.wantText(imported, ".env:2: the value of DB_PASSWORD")
	if strings.Contains(checked+imported, "quokka") {
		t.Errorf("a piece of the password was shown:\n%s%s", checked, imported)
	}
}

func TestADamagedHistoryIsNotCalledEmpty(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("state.db", strings.Repeat("no database ", 100))
	n.write(filepath.Join(n.home, "assay.db"), strings.Repeat("no database ", 100))
	for _, home := range []string{n.source, n.home} {
		n.wantText(n.ok("checkup", home), "its conversations could not be read")
	}
}

func TestASecondImportTellsWhatChangedInMemory(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("SOUL.md", "Be terse.")
	n.has("memories/USER.md", "User is Sam.\n§\nUser lives in Lisbon.")
	n.moveIn()
	n.has("SOUL.md", "Be warm.")
	n.has("memories/USER.md", "User is Sam.\n§\nUser lives in Porto.")
	report := n.moveIn()
	if said := strings.Join(report.Notes, "\n"); !strings.Contains(said, "Lisbon") || strings.Contains(said, "Sam") {
		t.Errorf("the notes are %q", report.Notes)
	}
	soul := filepath.Join(n.home, "SOUL.md")
	wantSoul := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(soul); string(got) != want {
			t.Errorf("SOUL.md says %q", got)
		}
	}
	wantSoul("Be warm.")

	n.write(soul, "Be my own.")
	n.has("SOUL.md", "Be loud.")
	n.wantText(n.ok("import", "hermes"), "SOUL.md: Assay has its own")
	wantSoul("Be my own.")
}
