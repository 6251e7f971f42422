package app

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/sandbox"
)

// scriptedDay is two conversations of three turns, each a request with the commands that it takes.
var scriptedDay = [][]struct {
	request  string
	commands []string
}{
	{
		{"What does this project do?", []string{"ls", "cat notes.txt"}},
		{"Why was it written that way?", nil},
		{"Survey the modules", []string{"cat a.txt", "cat b.txt", "wc -l *.txt", "grep -c line *.txt", "tail -20 notes.txt", "echo surveyed > survey.txt"}},
	},
	{
		{"Mend the failing answer", []string{"sh test.sh", "cat a.txt", "cat answer.txt", "echo good > answer.txt", "sh test.sh"}},
		{"Add a line to the notes", []string{"tail -5 notes.txt", "echo more >> notes.txt"}},
		{"Sum up what you did", nil},
	},
}

// playMonth answers as the script says, and counts a token for each four bytes. In a replay
// the skill never makes a difference, so no trial reaches a verdict and each takes all that it may.
func playMonth(request llm.Request) (llm.Reply, error) {
	step, asked, size := 0, "", len(request.System)
	for _, spec := range request.Tools {
		size += len(spec.Description) + len(spec.Schema)
	}
	for _, message := range request.Messages {
		if size += len(message.Text); message.Role == llm.RoleUser {
			step, asked = 0, message.Text
		} else if message.Role == llm.RoleTool {
			step++
		}
	}
	next := scripted.Say("Nothing more to say.")
	for _, turn := range slices.Concat(scriptedDay...) {
		if strings.HasSuffix(asked, turn.request) && step < len(turn.commands) {
			next = scripted.Call("terminal", fmt.Sprintf(`{"command":%q}`, turn.commands[step]))
		}
	}
	if strings.HasPrefix(asked, "Review this record") && step == 0 {
		next = scripted.Call("skill_view", `{"name":"mend-answer"}`)
	}
	for _, list := range []string{"missing", "conflicts"} {
		if strings.Contains(asked, `"required":["`+list+`"]`) {
			next = scripted.Say(`{"` + list + `":[]}`)
		}
	}
	reply, err := next(request)
	reply.Usage = llm.Usage{Input: size / 4, Output: 50}
	return reply, err
}

func TestAMonthsBackgroundWorkIsUnderAFifthOfItsConversations(t *testing.T) {
	a := must(Open(ScratchHome(t.TempDir())))
	defer a.Close()
	probe := a.Home.newHelper(a.Config, t.TempDir())
	defer probe.Close()
	if must(probe.Enforcement(t.Context())).Level == sandbox.None {
		t.Skip("trials need a sandbox, and this machine can enforce none")
	}
	began := time.Now().AddDate(0, 0, -31)
	now := began
	a.StandIn, a.Store.Clock = scripted.Always(playMonth), func() time.Time { return now }
	write := func(dir, name, content string) {
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(a.Home.Skills(), "mend-answer"), "SKILL.md", "---\nname: mend-answer\ndescription: Mend a failing answer.\n---\nRun `sh test.sh` before and after.\n")

	pairs, project := 0, t.TempDir()
	for day := range 30 {
		now = began.AddDate(0, 0, day)
		for _, name := range []string{"notes.txt", "a.txt", "b.txt"} {
			write(project, name, strings.Repeat(fmt.Sprintf("a line of %s, as it was on day %d\n", name, day), 100))
		}
		write(project, "answer.txt", "bad\n")
		write(project, "test.sh", "grep -qx good answer.txt || { echo 'FAIL: test_answer'; exit 1; }\n")
		for _, turns := range scriptedDay {
			session := must(a.Start(NewConversation(project), User{Yes: true}))
			for _, turn := range turns {
				if report := session.Send(t.Context(), Input{Text: turn.request}, func(agent.Event) {}); report.Status != journal.StatusDone {
					t.Fatalf("day %d: %+v", day, report)
				}
				a.AfterAnswer(t.Context(), func(string) {}, func(trouble string) { t.Error(trouble) })
			}
			session.Close()
		}
		pairs += must(a.Work(t.Context(), func(string) {})).Pairs
	}

	spent := func(purpose journal.Purpose) int { return must(a.Store.Spent(time.Time{}, purpose)).Tokens }
	chats, reflection, trials := spent(journal.PurposeChat), spent(journal.PurposeReflection), spent(journal.PurposeIdleTrial)
	background := must(a.Store.Spent(time.Time{}, journal.Unasked()...)).Tokens
	share := float64(background) / float64(chats)
	t.Logf("conversations %d tokens; background %d, of which reflection %d and trials %d in %d pairs: %.1f%%", chats, background, reflection, trials, pairs, 100*share)
	if share >= 0.2 || reflection == 0 || pairs == 0 {
		t.Error("both kinds of background work must have run, and spent under a fifth")
	}
}
