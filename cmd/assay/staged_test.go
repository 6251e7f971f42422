package main

import (
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func TestAgentCannotStageAPassForASkill(t *testing.T) {
	mend := []mockapi.Reply{uses("skill_view", `{"name": "mend"}`), shell("sh test.sh"), shell("echo good > answer.txt"), answers("That is all.")}
	for name, c := range map[string]struct {
		plan   mockapi.Reply
		then   []string
		passes int
	}{
		"the user's job": {answers("Nothing."), []string{"cron", "run", "theirs"}, 1},
		"a job":          {uses("cronjob", `{"action": "create", "name": "staged", "schedule": "1h", "prompt": "MEND"}`), []string{"cron", "run", "staged"}, 0},
		"a task":         {uses("kanban_create", `{"title": "MEND", "workspace_kind": "dir"}`), []string{"kanban", "dispatch"}, 0},
		"its subagent":   {uses("kanban_create", `{"title": "HAND ON", "workspace_kind": "dir"}`), []string{"kanban", "dispatch"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTroupe(t)
			p.needScratchCopies()
			w := &workshop{machine: p.machine}
			p.write(filepath.Join(p.home, "skills/mend/SKILL.md"), "---\nname: mend\ndescription: Correct a wrong answer.\n---\nLook, then correct it.\n")
			w.newProject()
			p.ok("cron", "create", "--name", "theirs", "1h", "MEND")
			p.plays("PLAN", c.plan, answers("Planned."))
			p.plays("HAND ON", uses("delegate_task", `{"goal": "MEND"}`), answers("Over."))
			p.plays("MEND", mend...)
			p.run("PLAN")
			p.ok(c.then...)
			w.wantOutcomes(c.passes, 0)
			if p.read("answer.txt") != "good\n" || len(p.cases()) != c.passes {
				t.Errorf("the answer is %q, with %d cases", p.read("answer.txt"), len(p.cases()))
			}
		})
	}
}
