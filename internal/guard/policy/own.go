package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// OwnCommands refuses the assay commands that change the agent's own rules,
// settings, grants, secrets and record, which only the user may run.
type OwnCommands struct{}

// Check implements tool.Guard.
func (OwnCommands) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	commands, err := commandsOf(call.Effects)
	if err != nil {
		// A shell runs the lines before the one that it cannot parse.
		all := call.Effects.Command + "\n" + call.Effects.Input
		if commands, err = typedCommands(all); err != nil && strings.Contains(unquote(all), "assay") {
			return deny("The command names assay but could not be checked (%v). Split it up and try again.", err), nil
		}
	}
	for _, c := range commands {
		if what := ownChange(c); what != "" {
			return deny("%s would change Assay's %s, which only the user may do. Tell the user the command, so that they can run it.", quote(c), what), nil
		}
	}
	return tool.Decision{}, nil
}

// ownChange returns what of Assay's c changes, or "".
func ownChange(c shellscan.Command) string {
	named := strings.EqualFold(c.Program(), "assay")
	if !named && !c.Computed() {
		return ""
	}
	// An option's value looks like an operand, so the group may not be the first.
	operands := shellscan.Split(c.Words[1:], "-p --profile").Operands
	// Many programs have a `config set` or a `secrets rm`, so this one must be named.
	mayBeAssay := named || strings.Contains(strings.ToLower(c.Words[0].String()), "assay")
	if mayBeAssay && changesRecord(c, operands) {
		return "skills, memory or record"
	}
	if mayBeAssay && !asksForHelp(c) && changesHomes(operands) {
		return "profiles or backups"
	}
	if mayBeAssay && !asksForHelp(c) && len(operands) > 0 && shellscan.Among(operands[0].Text, "serve dashboard") {
		return "API or who has its key"
	}
	if mayBeAssay && !asksForHelp(c) && len(operands) > 0 && shellscan.Among(operands[0].Text, "send worker") {
		return "chats or queue"
	}
	if mayBeAssay && !asksForHelp(c) && len(operands) > 1 && operands[0].Text == "mcp" && !shellscan.Among(operands[1].Text, "list ls") {
		return "MCP servers or who uses them"
	}
	if mayBeAssay && !slices.Contains(c.Args(), "--help") && len(operands) > 0 && (operands[0].Text == "acp" || operands[0].Text == "hooks" && slices.Contains(c.Args(), "test")) {
		return "approvals or hooks"
	}
	at := slices.IndexFunc(operands, func(w shellscan.Word) bool {
		return shellscan.Among(w.Text, "directives directive config grants secrets")
	})
	if at < 0 || at == len(operands)-1 {
		return when(named && len(operands) > 0 && !operands[0].Known(), "directives or configuration")
	}
	verb := operands[at+1]
	if !named && !verb.Known() {
		return ""
	}
	switch group := operands[at].Text; group {
	case "config":
		return when(mayBeAssay && (!verb.Known() || shellscan.Among(verb.Text, "set unset edit")), "configuration")
	case "grants", "secrets":
		return when(mayBeAssay && (!verb.Known() || shellscan.Among(verb.Text, "add set remove rm rotate") || slices.Contains(c.Args(), "--fix")), group)
	}
	return when(!verb.Known() || shellscan.Among(verb.Text, "add remove rm"), "directives")
}

// asksForHelp is false of a --help that follows -- or may be an option's value, since the command then runs.
func asksForHelp(c shellscan.Command) bool {
	args := c.Args()
	at := slices.Index(args, "--help")
	return at == 0 || at > 0 && !slices.Contains(args[:at], "--") && !strings.HasPrefix(args[at-1], "-")
}

// changesHomes counts a backup too, which would put the whole home where commands can read it.
func changesHomes(operands []shellscan.Word) bool {
	if len(operands) > 1 && operands[0].Text == "profile" {
		return !shellscan.Among(operands[1].Text, "list ls show")
	}
	return len(operands) > 0 && shellscan.Among(operands[0].Text, "backup restore import")
}

// changesRecord lists what only reads, so that a command added later is the user's until it is listed here.
func changesRecord(c shellscan.Command, operands []shellscan.Word) bool {
	said := c.Args()
	if c.Stdin != nil {
		said = append(said, strings.Fields(c.Stdin.Text)...)
	}
	if slices.Contains(said, "/good") || slices.Contains(said, "/bad") {
		return true
	}
	at := slices.IndexFunc(operands, func(w shellscan.Word) bool {
		return shellscan.Among(w.Text, "run skills curator cases memory brain sessions cron kanban pairing gateway")
	})
	if at < 0 || operands[at].Text == "run" || asksForHelp(c) {
		return false
	}
	verbs := operands[at+1:]
	if len(verbs) > 0 && shellscan.Among(verbs[0].Text, "proposals signers") {
		verbs = verbs[1:]
	}
	return len(verbs) > 0 && !shellscan.Among(verbs[0].Text, "list ls show search why log diff status next stats runs pending")
}
