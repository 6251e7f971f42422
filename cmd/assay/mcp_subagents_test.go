package main

import "testing"

func TestASubagentHasItsParentsMCPServersAndGrants(t *testing.T) {
	p := newTroupe(t)
	(&toolUser{machine: p.machine, starts: t.TempDir() + "/starts"}).addShellServer(0)
	p.ok("grants", "add", "--command", "mcp__my_sh__look_up")
	p.plays("LEAD", delegates(`{"tasks": [{"goal": "WHOLE"}, {"goal": "NAMED", "toolsets": ["mcp-my-sh"]}, {"goal": "NARROW", "toolsets": ["file"]}]}`), answers("Finished."))
	for _, goal := range []string{"WHOLE", "NAMED", "NARROW"} {
		p.plays(goal, uses("mcp__my_sh__look_up", "{}"), uses("mcp__my_sh__erase", "{}"), answers("Finished."))
	}
	p.wantExit(0, "run", "LEAD")
	p.wantText(p.told("WHOLE"), "done by", "nobody to ask")
	p.wantText(p.told("NAMED"), "done by")
	p.wantText(p.told("NARROW"), `no tool named "mcp__my_sh__look_up"`)
}
