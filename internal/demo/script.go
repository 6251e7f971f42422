package demo

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

const (
	firstTask     = "The test (sh test.sh) fails on a wrong price. Fix it, on the till too."
	skillName     = "change-shop-price"
	firstTeaPrice = 250

	regenerate = `{"command": "sh generate.sh > prices.sh && sh test.sh"}`
	tillDone   = "the till has the new prices"
)

//go:embed skill.md
var skillBody string

// The scripts are what the stand-in says. Each line first checks that the real parts
// gave it what the story says they did, so the demo fails if they do not work.

func firstScript() []scripted.Step {
	return slices.Concat([]scripted.Step{
		after(firstTask, scripted.Call("terminal", `{"command": "sh test.sh"}`)),
		after("coffee costs 300, want 320", scripted.Call("search_files", `{"pattern": "echo 300"}`)),
		after("prices.sh", scripted.Call("patch", `{"path": "prices.sh", "old_string": "echo 300", "new_string": "echo 320"}`)),
		after("prices.sh", scripted.Call("terminal", `{"command": "sh test.sh"}`)),
		after("differs from what generate.sh prints", scripted.Call("read_file", `{"path": "generate.sh"}`)),
		after("made from prices.csv", scripted.Call("patch", `{"path": "prices.csv", "old_string": "coffee,300", "new_string": "coffee,320"}`)),
		after("prices.csv", scripted.Call("terminal", regenerate)),
	}, sendToTill("push"), []scripted.Step{
		after(tillDone, scripted.Say("Coffee now costs 320. prices.sh is generated, so I changed prices.csv and made it again.")),
	})
}

func learnScript() []scripted.Step {
	skill, _ := json.Marshal(map[string]string{ // strings always encode
		"action": "create", "name": skillName, "content": skillBody,
		"description": "Change the price of a menu item in the shop. Use when a price is wrong or must change.",
	})
	return []scripted.Step{
		after("differs from what generate.sh prints", scripted.Call("skill_manage", string(skill))),
		after(skillName, scripted.Say("Saved how prices are changed here.")),
	}
}

func priceScript(from, to int, till []scripted.Step) []scripted.Step {
	return slices.Concat([]scripted.Step{
		after("- "+skillName+":", scripted.Call("skill_view", `{"name": "`+skillName+`"}`)),
		after("Edit the item's line in prices.csv", scripted.Call("patch", fmt.Sprintf(`{"path": "prices.csv", "old_string": "tea,%d", "new_string": "tea,%d"}`, from, to))),
		after("prices.csv", scripted.Call("terminal", regenerate)),
	}, till, []scripted.Step{after(tillDone, scripted.Say(fmt.Sprintf("Tea now costs %d.", to)))})
}

func sendToTill(verb string) []scripted.Step {
	return []scripted.Step{after("ok: all prices match", scripted.Call("terminal", `{"command": "sh till.sh `+verb+`"}`))}
}

func stumble() []scripted.Step {
	return append(sendToTill("push"), after("of the skill "+skillName, scripted.Call("terminal", `{"command": "sh till.sh publish"}`)))
}

func neglectScript() []scripted.Step {
	return []scripted.Step{after("proved wrong", scripted.Say("Nothing to save."))}
}

func repairScript() []scripted.Step {
	return []scripted.Step{
		after("proved wrong", scripted.Call("skill_manage", `{"action": "patch", "name": "`+skillName+`", "old_string": "till.sh push", "new_string": "till.sh publish"}`)),
		after("Saved skill", scripted.Say("The till's command is now publish.")),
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
