// Package guardtest runs guards inside the real loop, on a real journal, for their tests.
package guardtest

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/llm/scripted"
	"github.com/assay-agent/assay/internal/tool"
)

// Rig is an agent whose terminal tool runs nothing: it notes each line and prints it back.
type Rig struct {
	agent.Agent
	Store        *journal.Store
	Conversation *agent.Conversation
	Ran          []string
	Main         *scripted.Model // of the latest turn

	t        *testing.T
	terminal *tool.Tool
}

type terminalArgs struct {
	Command string `json:"command"`
}

// New returns a rig in an empty folder.
func New(t *testing.T) *Rig {
	t.Helper()
	store, err := journal.Open(filepath.Join(t.TempDir(), "assay.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	r := &Rig{Store: store, Conversation: agent.Open(store, journal.NewConversation(journal.PurposeChat, "", t.TempDir())), t: t}
	r.terminal = tool.New(tool.Def[terminalArgs]{
		Name: "terminal",
		Effects: func(args terminalArgs) tool.Effects {
			return tool.Effects{Command: args.Command, Dir: r.Conversation.Folder}
		},
		Run: func(_ context.Context, args terminalArgs) tool.Result {
			r.Ran = append(r.Ran, args.Command)
			return tool.OK("ran " + args.Command)
		},
	})
	r.System = func(context.Context) (string, error) { return "system", nil }
	r.Door = &tool.Door{}
	r.Offer()
	return r
}

// Offer gives the agent these tools beside the terminal.
func (r *Rig) Offer(tools ...*tool.Tool) { r.Door.Tools = tool.NewSet(append(tools, r.terminal), nil) }

// Reopen reads the conversation afresh into views, as a new process would.
func (r *Rig) Reopen(views ...agent.View) {
	r.Conversation = agent.Open(r.Store, r.Conversation.Conversation, views...)
}

// Note stores an entry between turns.
func (r *Rig) Note(body journal.Body) {
	r.t.Helper()
	if err := r.Conversation.Note(r.t.Context(), func() (journal.Body, error) { return body, nil }); err != nil {
		r.t.Fatal(err)
	}
}

// Send takes a turn in which the model plays steps, and then says "Done." whenever it is asked.
func (r *Rig) Send(request string, steps ...scripted.Step) *agent.Turn {
	r.Main = scripted.Always(func(asked llm.Request) (llm.Reply, error) {
		if len(steps) == 0 {
			return scripted.Say("Done.")(asked)
		}
		step := steps[0]
		steps = steps[1:]
		return step(asked)
	})
	r.Model = r.Main
	return r.Run(r.t.Context(), r.Conversation, journal.Request{Text: request}, func(agent.Event) {})
}

// Shell is a reply that calls the terminal.
func Shell(line string) scripted.Step {
	return scripted.Call("terminal", fmt.Sprintf(`{"command":%q}`, line))
}

// LastRequest is the text of all the messages that a model was last sent.
func LastRequest(model *scripted.Model) (all string) {
	if requests := model.Requests(); len(requests) > 0 {
		for _, message := range requests[len(requests)-1].Messages {
			all += message.Text + "\n"
		}
	}
	return all
}
