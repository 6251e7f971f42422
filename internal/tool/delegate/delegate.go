// Package delegate is the tool with which an agent hands parts of its work to subagents.
package delegate

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/schema"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// ToolName is the tool's name.
const ToolName = "delegate_task"

// The limits of delegation.
const (
	MaxTasks = 16 // in one call
	MaxDepth = 2  // an orchestrator's subagents are leaves

	minSteps     = 2 // a call and an answer
	orchestrator = "orchestrator"
)

//go:embed subagent.md
var subagentPrompt string

// Part is what every subagent is told of the part that it plays.
func Part() string { return strings.TrimSpace(subagentPrompt) }

// Order is what one subagent is to do, and within what.
type Order struct {
	Name          string // "2", or "2.1" below an orchestrator
	Goal, Context string
	Toolsets      []string // nil for all of its parent's
	Delegates     bool
	Worktree      bool
	Schema        *schema.Schema // of its answer, or nil
	Limits        agent.Limits
}

// Subagent is an agent with a fresh context, ready for its one turn.
type Subagent interface {
	Run(ctx context.Context, emit func(agent.Event)) *agent.Turn

	// Close frees what it holds, and says what it has left behind.
	Close(context.Context) string
}

// Crew is the subagents of one agent.
type Crew struct {
	Name     string // the agent's own, if it is a subagent
	Folder   string
	Parallel int

	// Hire readies a subagent. It and Close are called through the relay.
	Hire func(context.Context, Order, Relay) (Subagent, error)

	hired int
}

type taskArgs struct {
	Goal         string         `json:"goal,omitempty" jsonschema:"what to do, in full: it knows nothing of this conversation"`
	Context      string         `json:"context,omitempty" jsonschema:"paths, errors and constraints that it needs"`
	Toolsets     []string       `json:"toolsets,omitempty" jsonschema:"such as terminal, file; default: yours"`
	Role         string         `json:"role,omitempty" enum:"leaf,orchestrator" jsonschema:"an orchestrator may delegate in turn"`
	OutputSchema map[string]any `json:"output_schema,omitempty" jsonschema:"a JSON Schema for its answer"`
	Worktree     bool           `json:"worktree,omitempty" jsonschema:"work in a git work tree of its own, branched from HEAD"`

	MaxIterations int    `json:"max_iterations,omitempty" hidden:"true"`
	Model         string `json:"model,omitempty" hidden:"true"`
	Provider      string `json:"provider,omitempty" hidden:"true"`
	ACPCommand    string `json:"acp_command,omitempty" hidden:"true"`
}

type args struct {
	taskArgs
	Tasks      []taskArgs `json:"tasks,omitempty" jsonschema:"several, to run in parallel; the other arguments are their defaults"`
	Background bool       `json:"background,omitempty" hidden:"true"`
}

// all returns the call's tasks, with the defaults filled in.
func (a args) all() (tasks []taskArgs) {
	if len(a.Tasks) == 0 {
		return []taskArgs{a.taskArgs}
	}
	for _, task := range a.Tasks {
		if a.Goal != "" {
			task.Context = "This is a part of: " + a.Goal + "\n" + task.Context
		}
		task.Context = strings.TrimSpace(a.Context + "\n" + task.Context)
		task.Role, task.Worktree, task.MaxIterations = cmp.Or(task.Role, a.Role), task.Worktree || a.Worktree, cmp.Or(task.MaxIterations, a.MaxIterations)
		task.Model, task.ACPCommand = cmp.Or(task.Model, a.Model, a.Provider), cmp.Or(task.ACPCommand, a.ACPCommand)
		if len(task.Toolsets) == 0 {
			task.Toolsets = a.Toolsets
		}
		if task.OutputSchema == nil {
			task.OutputSchema = a.OutputSchema
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// Tool returns delegate_task.
func (c *Crew) Tool() *tool.Tool {
	return tool.New(tool.Def[args]{
		Name:        ToolName,
		Description: "Have subagents do self-contained tasks, in parallel, and wait for their reports. Each has a fresh context, your folder and a share of your remaining steps.",
		Keywords:    "subagent spawn fan out",
		Effects: func(a args) tool.Effects {
			for _, task := range a.all() {
				if task.Worktree {
					return tool.Effects{Command: "git worktree add", Dir: c.Folder}
				}
			}
			return tool.Effects{}
		},
		Run: c.delegate,
	})
}

func (c *Crew) delegate(ctx context.Context, a args) tool.Result {
	turn := agent.TurnOf(ctx)
	orders, remarks, err := c.orders(ctx, turn, a.all())
	if err != nil {
		return tool.Failf(tool.ClassLasting, "No subagent was started: %v.", err)
	}
	if a.Background {
		remarks = append(remarks, "Assay has no background subagents, so this call waited for them. For work that outlasts the turn, use kanban_create.")
	}
	outcomes := c.run(ctx, turn, orders)
	for _, o := range outcomes {
		if o.turn != nil {
			turn.End.Steps += o.turn.End.Steps
		}
	}
	return report(ctx, outcomes, remarks)
}

// orders checks every task before any starts.
func (c *Crew) orders(ctx context.Context, turn *agent.Turn, tasks []taskArgs) (orders []Order, remarks []string, err error) {
	if len(tasks) > MaxTasks {
		return nil, nil, fmt.Errorf("there are %d tasks, and the limit is %d in one call", len(tasks), MaxTasks)
	}
	// The parent keeps a share too, for reading the reports and finishing.
	share := turn.Share(ctx, len(tasks)+1, (len(tasks)-1)/c.Parallel+2)
	if share.Steps != 0 && share.Steps < minSteps {
		return nil, nil, fmt.Errorf("this turn has too few steps left for %s; do the work yourself, or delegate less", text.Count(len(tasks), "subagent"))
	}
	for i, task := range tasks {
		order, err := task.order(share)
		if err != nil {
			return nil, nil, fmt.Errorf("task %d %w", i+1, err)
		}
		order.Name = strings.TrimPrefix(fmt.Sprintf("%s.%d", c.Name, c.hired+i+1), ".")
		if order.Delegates && strings.Count(order.Name, ".")+1 >= MaxDepth {
			order.Delegates, remarks = false, append(remarks, fmt.Sprintf("Subagent %s was a leaf: delegation goes %d deep at most.", order.Name, MaxDepth))
		}
		orders = append(orders, order)
	}
	c.hired += len(orders)
	return orders, remarks, nil
}

func (t taskArgs) order(share agent.Limits) (Order, error) {
	order := Order{Goal: strings.TrimSpace(t.Goal), Context: t.Context, Delegates: t.Role == orchestrator, Worktree: t.Worktree, Limits: share}
	switch {
	case order.Goal == "":
		return order, errors.New(`has no "goal"`)
	case t.Model != "" || t.Provider != "" || t.ACPCommand != "":
		return order, errors.New("names a model, provider or acp_command; a subagent always runs on your own model, so leave that out")
	case t.MaxIterations > 0:
		order.Limits.Steps = min(t.MaxIterations, cmp.Or(share.Steps, t.MaxIterations))
	}
	for _, name := range t.Toolsets {
		if tool.InToolset(name) == nil && !strings.HasPrefix(name, tool.ServedToolset+"-") {
			return order, fmt.Errorf("names the toolset %q; the toolsets are %s", text.Line(name, 40), strings.Join(tool.ToolsetNames(), ", "))
		}
		order.Toolsets = append(order.Toolsets, name)
	}
	if t.OutputSchema == nil {
		return order, nil
	}
	source, _ := json.Marshal(t.OutputSchema) // it was decoded from JSON
	var err error
	if order.Schema, err = schema.Compile(string(source)); err != nil {
		err = fmt.Errorf("has an output_schema that cannot be used: %w", err)
	}
	return order, err
}
