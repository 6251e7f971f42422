package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/delegate"
)

// subagent is a session that serves a call of another's.
type subagent struct {
	*Session
	order  delegate.Order
	parent *Session
	relay  delegate.Relay
	tree   *worktree // nil if it works in its parent's folder

	approver tool.Approver
	covered  bool // the turns above have their snapshots
	changed  bool // by its own snapshots, which see what git ignores too
}

// hire gives a subagent the rights of this session, or fewer.
func (s *Session) hire(ctx context.Context, order delegate.Order, relay delegate.Relay) (delegate.Subagent, error) {
	sub := &subagent{order: order, parent: s, relay: relay}
	record := journal.NewSubagent(s.Conversation(), s.conversation.Folder)
	record.Title = text.Line(order.Goal, 72)
	if order.Worktree {
		if err := sub.branchOff(ctx, record); err != nil {
			return nil, err
		}
	}
	own := models{main: s.agent.Model, summary: s.agent.Summarizer, auditor: s.auditor}
	child := s.app.Fork().assemble(record, User{Prompter: s.user.Prompter, Yes: s.user.Yes, Job: s.user.Job}, own)
	sub.Session, child.crew.Name = child, order.Name
	child.scope.Conversation, child.scope.Folder = s.scope.Conversation, s.scope.Folder
	child.keepTools(sub.mayUse)

	child.agent.Limits, child.marker().Staged = order.Limits, s.marker().Staged
	door := child.agent.Door
	sub.approver, door.Approver = door.Approver, sub
	if sub.tree == nil {
		child.coverAbove = func(call tool.Call) error { return s.cover(ctx, call) }
		door.Preparers = slices.Insert(door.Preparers, 0, tool.Preparer(sub))
	}
	if order.Schema != nil {
		child.agent.Briefers, child.agent.Reviewers = append(child.agent.Briefers, order.Schema), append(child.agent.Reviewers, order.Schema)
	}
	child.role.said, child.role.goal = sub.part(), s.goalText()
	return sub, nil
}

func (sub *subagent) branchOff(ctx context.Context, record *journal.Conversation) error {
	if !sub.parent.agent.Door.Tools.Has("terminal") {
		return errors.New("a work tree needs git, and you have no terminal")
	}
	name := record.ID[strings.LastIndexByte(record.ID, '+')+1:]
	tree, err := sub.parent.app.addWorktree(ctx, sub.parent.helper, name, "assay/"+name)
	sub.tree, record.Folder = &tree, tree.folder
	return err
}

// mayUse lists what a subagent may have, so that a tool which is added later is not its own by oversight.
func (sub *subagent) mayUse(name string) bool {
	asked := sub.order.Toolsets == nil || slices.ContainsFunc(sub.order.Toolsets, func(set string) bool { return inToolset(name, set) })
	switch tool.ToolsetOf(name) {
	case "terminal", "file", "session_search", "todo", "web", "vision":
	case tool.ServedToolset:
	case "skills":
		asked = asked && name != "skill_manage"
	case "delegation":
		asked = sub.order.Delegates
	default:
		asked = name == "consult" || name == "find_context" && (sub.order.Toolsets == nil || slices.Contains(sub.order.Toolsets, "file"))
	}
	return asked && sub.parent.agent.Door.Tools.Has(name)
}

func (sub *subagent) part() string {
	part := delegate.Part()
	if steps := sub.order.Limits.Steps; steps > 0 {
		part += fmt.Sprintf("\nYou have %s, the answer included.", text.Count(steps, "step"))
	}
	if sub.tree != nil {
		part += "\nYour folder is a git work tree of your own, on the branch " + sub.tree.branch + ". Commit your work there."
	}
	return part
}

// goalText is the goal that this session works towards, its own or one from above.
func (s *Session) goalText() string { return strings.TrimSpace(s.role.goal + "\n" + s.goal.Standing()) }

// Run implements delegate.Subagent. The task is material, so that nothing takes it for the user's words.
func (sub *subagent) Run(ctx context.Context, emit func(agent.Event)) *agent.Turn {
	request := journal.Request{Text: agentsWords, Piped: strings.TrimSpace(sub.order.Goal + "\n\n" + sub.order.Context)}
	return sub.agent.Run(ctx, sub.conversation, request, func(event agent.Event) {
		if event.Entry != nil {
			if snapshot, ok := event.Entry.Body.(*journal.Snapshot); ok {
				sub.changed = len(snapshot.Changed) > 0
			}
		}
		emit(event)
	})
}

// Close implements delegate.Subagent.
func (sub *subagent) Close(ctx context.Context) string {
	var left []string
	if stopped := sub.Session.Close(); len(stopped) > 0 {
		left = append(left, "Its background commands were stopped: "+text.Line(strings.Join(stopped, "; "), 300)+".")
	}
	if sub.tree != nil {
		left = append(left, sub.tree.settle(ctx, sub.parent.helper, sub.changed))
	}
	return sub.app.Home.secrets.Text(strings.Join(left, " "))
}

// Approve puts one subagent's call to the user at a time.
func (sub *subagent) Approve(ctx context.Context, call tool.Call, asks []tool.Decision) (err error) {
	asks = slices.Clone(asks)
	asks[len(asks)-1].Reason += ", for subagent " + sub.order.Name
	sub.relay.Do(func() {
		if err = context.Cause(ctx); err == nil {
			err = sub.approver.Approve(ctx, call, asks)
		}
	})
	return err
}

// Prepare makes a subagent's changes part of the turns above it, so that undoing those takes them back.
func (sub *subagent) Prepare(_ context.Context, call tool.Call) (err error) {
	if !sub.covered && !policy.ChangesNothing(call.Effects) {
		sub.relay.Do(func() { err = sub.coverAbove(call) })
		sub.covered = err == nil
	}
	return err
}

// cover takes the snapshot that a call would have led to if this session had made it.
func (s *Session) cover(ctx context.Context, call tool.Call) error {
	if s.coverAbove != nil {
		if err := s.coverAbove(call); err != nil {
			return err
		}
	}
	return s.recorder.Prepare(ctx, call)
}
