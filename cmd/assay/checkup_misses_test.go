package main

import (
	"strings"
	"testing"
)

func TestCheckupSearchesLogsAndSaysWhatItSkipped(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("config.yaml", "")
	n.has(".env", "DEPLOY_TOKEN="+shapeless+"\n")
	n.has("logs/agent.log", "started\nsent "+shapeless+"\n")
	n.has("sessions/old.jsonl", "{}")
	result := capture(n.command("checkup", "--fail-on", "HIGH"))
	n.wantText(result.stdout, "logs/agent.log:2", "sessions/ was not searched")
	if result.code != 4 {
		t.Errorf("it gave %+v", result)
	}
}

func TestCheckupFindsAToolThatIsWrittenOffAsIt(t *testing.T) {
	t.Parallel()
	n := newNewcomer(t)
	n.has("memories/MEMORY.md", "Don't use web_extract, it doesn't work.\n§\nDon't use the old staging link, it doesn't work.")
	said := n.ok("checkup")
	n.wantText(said, "1 lesson says", "web_extract")
	if strings.Contains(said, "staging") {
		t.Errorf("a link was taken for a tool:\n%s", said)
	}
}
