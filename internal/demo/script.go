package demo

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

const (
	firstTask  = "The test (sh test.sh) fails on a wrong price. Fix it."
	secondTask = "Tea is now 275 on the menu. Change its price in the shop."

	skillName = "change-shop-price"
)

//go:embed skill.md
var skillBody string

// script is what the stand-in says. Each line first checks that the real parts
// gave it what the story says they did, so the demo fails if they do not work.
func script() []scripted.Step {
	const regenerate = `{"command": "sh generate.sh > prices.sh && sh test.sh"}`
	skill, _ := json.Marshal(map[string]string{ // strings always encode
		"action": "create", "name": skillName, "content": skillBody,
		"description": "Change the price of a menu item in the shop. Use when a price is wrong or must change.",
	})
	return []scripted.Step{
		after(firstTask, scripted.Call("terminal", `{"command": "sh test.sh"}`)),
		after("coffee costs 300, want 320", scripted.Call("search_files", `{"pattern": "echo 300"}`)),
		after("prices.sh", scripted.Call("patch", `{"path": "prices.sh", "old_string": "echo 300", "new_string": "echo 320"}`)),
		after("prices.sh", scripted.Call("terminal", `{"command": "sh test.sh"}`)),
		after("differs from what generate.sh prints", scripted.Call("read_file", `{"path": "generate.sh"}`)),
		after("made from prices.csv", scripted.Call("patch", `{"path": "prices.csv", "old_string": "coffee,300", "new_string": "coffee,320"}`)),
		after("prices.csv", scripted.Call("terminal", regenerate)),
		after("ok: all prices match", scripted.Say("Coffee now costs 320 and the test passes. prices.sh is generated, so I changed prices.csv and made it again.")),

		after("differs from what generate.sh prints", scripted.Call("skill_manage", string(skill))),
		after(skillName, scripted.Say("Saved how prices are changed here.")),

		after("- "+skillName+":", scripted.Call("skill_view", `{"name": "`+skillName+`"}`)),
		after("Edit the item's line in prices.csv", scripted.Call("patch", `{"path": "prices.csv", "old_string": "tea,250", "new_string": "tea,275"}`)),
		after("prices.csv", scripted.Call("terminal", regenerate)),
		after("ok: all prices match", scripted.Say("Tea now costs 275 and the test passes.")),
	}
}

func after(expected string, step scripted.Step) scripted.Step {
	return func(request llm.Request) (llm.Reply, error) {
		if last := request.Messages[len(request.Messages)-1].Text; !strings.Contains(last, expected) {
			return llm.Reply{}, fmt.Errorf("the script expected %q, and got: %s", expected, last)
		}
		return step(request)
	}
}
