package app

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/config"
	"github.com/assay-agent/assay/internal/guard/grant"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/tool"
)

// newHelper returns the process in which a conversation's commands and file operations will run.
func (h Home) newHelper(cfg config.Config, folder string) *sandbox.Helper {
	return sandbox.New(sandbox.Options{
		Dir: folder, Env: h.secrets.Environment(),
		Hidden:  []string{h.journal(), h.skillIndex(), h.vault(), h.snapshots()},
		Confine: h.policy(cfg, nil),
		Backend: sandbox.Backend{
			Kind: cfg.Terminal.Backend, Host: cfg.Terminal.Host, SSHOptions: strings.Fields(cfg.Terminal.SSHOptions),
			Image: cfg.Terminal.Image, Dir: cfg.Terminal.Dir,
		},
	})
}

// policy hides all of the home but the skills, whose scripts must run. It is nil where there is no sandbox.
func (h Home) policy(cfg config.Config, writable []string) *sandbox.Policy {
	if !cfg.Sandbox.Enabled || cfg.Terminal.IsRemote() {
		return nil
	}
	_ = os.MkdirAll(h.Skills(), 0o700) // an exception must exist before the sandbox does; without it, skills stay hidden
	policy := sandbox.DefaultPolicy(os.Getenv)
	policy.NoNetwork = !cfg.Sandbox.Network
	policy.Writable = append(policy.Writable, writable...)
	policy.Unreadable = append(policy.Unreadable, h.Dir)
	policy.Readable = append(policy.Readable, h.Skills())
	policy.ReadOnly = append(policy.ReadOnly, h.Dir)
	if self, err := os.Executable(); err == nil {
		policy.ReadOnly = append(policy.ReadOnly, self)
	}
	return &policy
}

// confinement keeps the sandbox in step with the grants, and makes sure that
// nobody takes a missing sandbox for a working one.
type confinement struct {
	helper *sandbox.Helper
	scope  *grant.Scope
	policy func(writable []string) *sandbox.Policy

	writable []string
	told     bool
}

// Brief applies the grants before a goal's checks run.
func (c *confinement) Brief(_ context.Context, turn *agent.Turn) (string, error) {
	return "", c.follow(turn)
}

func (c *confinement) follow(turn *agent.Turn) error {
	writable, err := c.scope.Paths()
	if err != nil || slices.Equal(writable, c.writable) {
		return err
	}
	c.writable = writable
	for _, command := range c.helper.Reconfine(c.policy(writable)) {
		turn.Notify("The granted paths have changed, and the new sandbox stopped: " + command)
	}
	return nil
}

func (c *confinement) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	effects, turn := call.Effects, agent.TurnOf(ctx)
	if effects.Command == "" && len(effects.Writes)+len(effects.Removes) == 0 {
		return tool.Decision{}, nil
	}
	if err := c.follow(turn); err != nil || effects.Command == "" {
		return tool.Decision{}, err
	}
	enforcement, err := c.helper.Enforcement(ctx)
	if err != nil || enforcement.Level == sandbox.Full {
		return tool.Decision{}, err
	}
	if !c.told {
		c.told = true
		turn.Notify(describeEnforcement(enforcement))
	}
	if enforcement.Level == sandbox.None {
		return tool.Decision{Verdict: tool.Ask, Reason: "would run with no sandbox"}, nil
	}
	return tool.Decision{}, nil
}

func describeEnforcement(e sandbox.Enforcement) string {
	gaps := strings.Join(e.Gaps, " ")
	if e.Level == sandbox.None {
		return "No sandbox can be enforced on this machine, so each command needs approval. " + gaps + " To do without one: assay config set sandbox.enabled false"
	}
	return "The sandbox (" + e.Mechanism + ") holds only in part. " + gaps
}

// checkRunner runs the user's checks. A check is the user's own command, so it
// gets the secrets that it names and those that are granted without conditions.
type checkRunner struct {
	*sandbox.Helper
	secrets *keeper.Keeper
	scope   *grant.Scope
}

func (r checkRunner) Run(ctx context.Context, command sandbox.Command) (outcome sandbox.Outcome, err error) {
	grants, err := r.scope.Grants()
	if err != nil {
		return outcome, err
	}
	for _, name := range r.secrets.Names() {
		granted := slices.ContainsFunc(grants, func(g grant.Grant) bool { return len(g.Hosts) == 0 && slices.Contains(g.Secrets, name) })
		if !granted && !strings.Contains(command.Line, name) {
			continue
		}
		value, err := r.secrets.Lookup(ctx, name)
		if err != nil {
			return outcome, err
		}
		command.Env = append(command.Env, name+"="+value)
	}
	if command.Line, err = r.secrets.Unmask(ctx, command.Line); err != nil {
		return outcome, err
	}
	return r.Helper.Run(ctx, command)
}
