package app

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/guard/auditor"
	"github.com/assay-agent/assay/internal/guard/breaker"
	"github.com/assay-agent/assay/internal/guard/claims"
	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/guard/grant"
	"github.com/assay-agent/assay/internal/guard/grounding"
	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/opinion"
	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/guard/ralph"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/memory/directive"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/tool"
	"github.com/assay-agent/assay/internal/tool/todo"
)

// minCheckTime lets a test suite finish even where commands have a short time-out.
const minCheckTime = 10 * time.Minute

// oversight is all that watches the agent in one conversation, each list in the order that it acts.
type oversight struct {
	goal *goal.Tracker

	views      []agent.View
	briefers   []agent.Briefer
	guards     []tool.Guard
	inspectors []tool.Inspector
	reviewers  []agent.Reviewer
	tools      []*tool.Tool
}

func (a *App) oversee(scope *grant.Scope, owner journal.Owner, helper *sandbox.Helper, plan *todo.List, models models) oversight {
	second := opinion.Source{Store: a.Store, Model: models.second()}
	approvals := policy.Approvals{Workspace: helper.Workspace(), Home: a.Home.Root()}
	rules := &directive.Keeper{Book: a.Directives()}
	tracker := &goal.Tracker{Runner: checkRunner{helper, a.Home.secrets, scope}, Timeout: max(a.commandTimeout(), minCheckTime), Judge: second, PlanChanged: plan.ChangedBy}
	secrets := grant.Secrets{Scope: scope, Source: a.Home.secrets, LookupEnv: helper.LookupEnv}

	o := oversight{
		goal:       tracker,
		views:      []agent.View{rules, tracker},
		briefers:   []agent.Briefer{rules, tracker},
		guards:     []tool.Guard{policy.Denials{Rules: a.denyRules}, policy.OwnCommands{}, secrets, groundedApprovals{approvals, helper, secrets, a.Config.Sandbox.Network}},
		inspectors: []tool.Inspector{maskResults{a.Home.secrets}, failure.Classifier{}, inspect.Marks{}, breaker.Breaker{}, secrets, rules, tracker},
		reviewers:  []agent.Reviewer{tracker, claims.Reviewer{GreenChecks: tracker.GreenChecks}},
		tools:      []*tool.Tool{a.Directives().Tool()},
	}
	if a.Config.Sandbox.Enabled {
		confined := &confinement{helper: helper, scope: scope, terminal: a.Config.Terminal, policy: func(writable []string) *sandbox.Policy { return a.policyFor(owner, writable) }}
		o.briefers = slices.Insert(o.briefers, 0, agent.Briefer(confined))
		o.guards = append(o.guards, confined)
	}
	if mode := a.Config.Agent.RalphLoop; mode != config.RalphOff {
		o.inspectors = append(o.inspectors, ralph.Loop{Source: second, OnlyDoubtful: mode == config.RalphAuto, Goal: tracker.Standing})
	}
	if models.auditor != nil {
		checkpoints := &auditor.Checkpoints{
			Auditor: a.auditor(models.auditor, scope.Conversation, owner), Destructive: approvals, Goal: tracker.Goal, Constraints: a.renderDirectives,
		}
		o.views = append(o.views, checkpoints)
		o.guards = append(o.guards, checkpoints)
		o.reviewers = append(o.reviewers, checkpoints)
		o.tools = append(o.tools, checkpoints.Tool())
	}
	return o
}

// groundedApprovals joins two guards, because the gate may try an endpoint
// only for a call that would run without anyone's leave.
type groundedApprovals struct {
	approvals policy.Approvals
	helper    *sandbox.Helper
	secrets   grant.Secrets
	network   bool
}

func (g groundedApprovals) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	approval, err := g.approvals.Check(ctx, call)
	if err != nil || g.helper.Remote() {
		return approval, err // the gate sees only this machine
	}
	if given, err := g.secrets.Check(ctx, call); err != nil || given.Provide != nil {
		return approval, err // and not the variables that this call will be given
	}
	gate := grounding.Gate{LookupEnv: g.helper.LookupEnv}
	if approval.Verdict == tool.Allow && g.network {
		gate.MayReach = isNotLinkLocal
	}
	if grounded, err := gate.Check(ctx, call); err != nil || grounded.Verdict == tool.Deny {
		return grounded, err
	}
	return approval, nil
}

// isNotLinkLocal keeps Assay itself from touching a cloud's metadata service.
func isNotLinkLocal(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return err != nil || !address.IsLinkLocalUnicast()
}

func (a *App) commandTimeout() time.Duration {
	return time.Duration(a.Config.Terminal.Timeout) * time.Second
}
