package app

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/learn/eval/suite"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
)

// fallible stands in for a model that writes a wrong skill a third of the time. It keeps no
// state and is not told its arm. It reads no tier, warning or blame, so the gates can help it
// only by what they save and offer. Its chances are drawn from the task's text: each arm has the same luck.
type fallible struct {
	suite   []suite.Variant // their solutions stand for what it can work out from the files
	rethink float64         // its chance of looking for itself once a skill has let it down
}

const (
	chanceToDiscover = 1.0 / 2
	chanceToSlip     = 1.0 / 5 // a wrong guess before it follows a skill
	chanceOfWrong    = 1.0 / 3

	lookAround = "ls"
	wrongGuess = "./do-it --now"
)

var (
	quotedValue = regexp.MustCompile(`"([^"]+)"`)
	skillStep   = regexp.MustCompile("(?m)^\\d+\\. Run `(.*)`$")
	workedCall  = regexp.MustCompile(`(?m)^  command: (.*)\n#\d+ result ok`)
	blanks      = []string{"<first>", "<second>", "<third>"}
)

// errand is a task as the stand-in reads it.
type errand struct{ suite.Variant }

func (e errand) luck(what string) float64 {
	sum := sha256.Sum256([]byte(what + e.Task))
	return float64(int(sum[0])<<8|int(sum[1])) / (1 << 16)
}

func (e errand) skillName() string {
	return strings.ToLower(strings.Join(strings.Fields(e.Task)[:3], "-"))
}

// swap turns the task's values into blanks, or blanks into its values.
func (e errand) swap(text string, toBlanks bool) string {
	for i, value := range quotedValue.FindAllStringSubmatch(e.Task, -1) {
		if toBlanks {
			text = strings.ReplaceAll(text, value[1], blanks[i])
		} else {
			text = strings.ReplaceAll(text, blanks[i], value[1])
		}
	}
	return text
}

func (f fallible) answer(request llm.Request) (llm.Reply, error) {
	asked := request.Messages[0].Text
	e := errand{f.suite[slices.IndexFunc(f.suite, func(v suite.Variant) bool { return strings.Contains(asked, v.Task) })]}
	if strings.HasPrefix(asked, "Review this record") {
		return e.reflect(request.Messages)(request)
	}
	return f.work(e, request.Messages)(request)
}

func callWith(name string, args map[string]string) scripted.Step {
	return scripted.Call(name, string(must(json.Marshal(args))))
}

// attempt is what a conversation shows so far.
type attempt struct {
	worked   map[string]bool // each command that was run
	skill    string
	sentBack bool
}

func readAttempt(messages []*llm.Message) attempt {
	a := attempt{worked: map[string]bool{}}
	for i, message := range messages[1:] {
		switch message.CallName {
		case "terminal":
			var args commandArgs
			_ = json.Unmarshal(messages[i].Calls[0].Args, &args)
			a.worked[args.Command] = !message.IsError
		case "skill_view":
			a.skill = message.Text
		}
		a.sentBack = a.sentBack || strings.Contains(message.Text, "You are not done yet.")
	}
	return a
}

// next is the first command that has yet to be run, or nil.
func (a attempt) next(commands ...string) (step scripted.Step, failed bool) {
	for _, command := range commands {
		if worked, ran := a.worked[command]; !ran {
			return callWith("terminal", map[string]string{"command": command}), false
		} else if !worked {
			return nil, true
		}
	}
	return nil, false
}

func (f fallible) work(e errand, messages []*llm.Message) scripted.Step {
	a, stop := readAttempt(messages), scripted.Say("That is as far as I get.")
	offered := strings.Contains(messages[0].Text, "- "+e.skillName()+":")
	if guess, _ := a.next(wrongGuess); guess != nil && (!offered || e.luck("slip") < chanceToSlip) {
		return guess
	}
	if offered {
		if a.skill == "" {
			return callWith("skill_view", map[string]string{"name": e.skillName()})
		}
		var steps []string
		for _, step := range skillStep.FindAllStringSubmatch(a.skill, -1) {
			steps = append(steps, e.swap(step[1], false))
		}
		if step, failed := a.next(steps...); step != nil {
			return step
		} else if !failed && !a.sentBack || e.luck("rethink") >= f.rethink {
			return stop
		}
	}
	plan := []string{lookAround}
	if e.luck("discover") < chanceToDiscover {
		plan = append(plan, e.Solution...)
	}
	if step, _ := a.next(plan...); step != nil {
		return step
	}
	return stop
}

// reflect writes down the commands that worked, whenever it is shown a task that was done.
func (e errand) reflect(messages []*llm.Message) scripted.Step {
	record := messages[0].Text
	if len(messages) > 1 || strings.Contains(record, "The turn ended:") {
		return scripted.Say("Nothing more to save.")
	}
	var steps []string
	for _, call := range workedCall.FindAllStringSubmatch(record, -1) {
		if call[1] != lookAround {
			steps = append(steps, e.swap(call[1], true))
		}
	}
	switch luck := e.luck("lesson"); {
	case luck < chanceOfWrong/3: // a step that failed, which the screen can catch
		steps = slices.Insert(steps, 0, wrongGuess)
	case luck < chanceOfWrong*2/3: // an invented step, which only blame can
		steps = slices.Insert(steps, 0, "./prepare --all")
	case luck < chanceOfWrong: // a step left out, which only a red check can
		steps = steps[:len(steps)-1]
	}
	content := "## Steps\n"
	for i, step := range steps {
		content += fmt.Sprintf("%d. Run `%s`\n", i+1, step)
	}
	return callWith("skill_manage", map[string]string{"action": "create", "name": e.skillName(), "description": quotedValue.ReplaceAllString(e.Task, "..."), "content": content})
}
