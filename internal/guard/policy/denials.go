package policy

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// Rule is one of the user's directives. One with no Pattern denies nothing.
type Rule struct {
	ID      string
	Text    string // the user's own words
	Pattern string // see ValidatePattern
}

// Denials refuses commands, and the tools of the web and of MCP servers, that the user's rules forbid. Approval cannot lift that.
type Denials struct {
	// Rules is asked on every call that runs something, so a new rule applies at once.
	Rules func(context.Context) ([]Rule, error)
}

// Check implements tool.Guard.
func (d Denials) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	if d.Rules == nil || call.Effects.Command == "" && call.Effects.Input == "" && namedBy(call.Name) == "" {
		return tool.Decision{}, nil
	}
	rules, err := d.Rules(ctx)
	if err != nil {
		return tool.Decision{}, fmt.Errorf("read the user's directives: %w", err)
	}
	if !slices.ContainsFunc(rules, func(r Rule) bool { return r.Pattern != "" }) {
		return tool.Decision{}, nil
	}
	commands, unreadable := commandsOf(call.Effects)
	forms := make([][]string, len(commands))
	for i, c := range commands {
		forms[i] = spellings(c)
	}
	var doubt tool.Decision // a certain match makes the better reason, so this waits
	for _, rule := range rules {
		if rule.Pattern == "" {
			continue
		}
		p, err := compile(rule.Pattern)
		if err != nil {
			return tool.Decision{}, fmt.Errorf("directive %s: %w; remove it and add it again", rule.ID, err)
		}
		if deniesTool(rule.Pattern, call.Name) {
			return deny("%s is forbidden by %s. Do not look for another way to do it; tell the user if the task needs it.", call.Name, rule.cite()), nil
		}
		if unreadable != nil {
			return deny("The command could not be read as shell (%v), so it cannot be checked against %s. Correct it and try again.", unreadable, rule.cite()), nil
		}
		for i, c := range commands {
			matches := func(guess bool) bool {
				return slices.ContainsFunc(forms[i], func(form string) bool { return p.matches(form, guess) })
			}
			switch {
			case len(c.Words) == 0:
			case matches(false):
				return deny("%s is forbidden by %s. Do not look for another way to do it; tell the user if the task needs it.", quote(c), rule.cite()), nil
			// After a leading star any unknown argument could match, and nearly every line has one.
			case doubt.Verdict == tool.Allow && (c.Computed() || !p[0].star) && matches(true):
				doubt = deny("%s is not known in full until it runs, and could break %s. Write the command out, with no variable or substitution in it.", quote(c), rule.cite())
			}
		}
	}
	return doubt, nil
}

// namedBy is how a pattern starts that is meant for this tool, or "" if patterns do not apply to its name.
func namedBy(name string) string {
	for _, prefix := range []string{tool.ServedPrefix, "web_", "browser_", "vision_"} {
		if strings.HasPrefix(name, prefix) {
			return prefix
		}
	}
	return ""
}

// deniesTool also takes the marks that a server has in its own names for the underscores that they become, and any case.
// Any pattern can match a server's tool, but `*search*` was not written with web_search in mind.
func deniesTool(glob, name string) bool {
	if prefix := namedBy(name); prefix == "" || prefix != tool.ServedPrefix && !strings.HasPrefix(glob, strings.TrimSuffix(prefix, "_")) {
		return false
	}
	plain := strings.NewReplacer("-", "_", ".", "_", "/", "_", ":", "_").Replace(glob)
	return slices.ContainsFunc([]string{glob, plain, strings.ToLower(plain)}, func(glob string) bool {
		p, err := compile(glob)
		return err == nil && (p.matches(name, false) || p.matches(strings.ToLower(name), false))
	})
}

func (r Rule) cite() string {
	return fmt.Sprintf("the user's rule \"%s\" (directive %s, which denies `%s`)", r.Text, r.ID, r.Pattern)
}

func deny(format string, args ...any) tool.Decision {
	return tool.Decision{Verdict: tool.Deny, Reason: fmt.Sprintf(format, args...)}
}

// commandsOf lists what a call runs or types.
func commandsOf(effects tool.Effects) (commands []shellscan.Command, err error) {
	if effects.Command != "" {
		if commands, err = parse(effects.Command); err != nil {
			return nil, err
		}
	}
	if effects.Input == "" {
		return commands, nil
	}
	typed, err := typedCommands(effects.Input)
	return append(commands, typed...), err
}

// spellings lists the ways that a user might write c in a pattern.
func spellings(c shellscan.Command) []string {
	if len(c.Words) == 0 {
		return nil
	}
	first, args := c.Words[0], c.Words[1:]
	if first.Glob {
		first.Text = globShape(first.Text)
	}
	program := path.Base(first.Text)
	lines := []string{spell(program, args)}
	// A quoted unknown folder, as in "$VENV"/bin/python, cannot change the program.
	if first.Text != program && (first.Splits || !strings.Contains(first.Text, shellscan.Unknown)) {
		lines = append(lines, spell(first.Text, args))
	}
	if lower := strings.ToLower(program); lower != program {
		lines = append(lines, spell(lower, args))
	}
	if rest := subject(program, args); len(rest) > 0 && len(rest) < len(args) {
		lines = append(lines, spell(program, rest))
	}
	if script := shellscan.SplitLeading(args, "-o").Operands; shellscan.IsShell(program) && !c.Wraps && len(script) > 0 && script[0].Known() {
		lines = append(lines, spell(script[0].Text, script[1:]), spell(path.Base(script[0].Text), script[1:]))
	}
	home, _ := os.UserHomeDir() // with none, only the spelling with "~" is left
	for i, line := range lines {
		if strings.Contains(line, shellscan.Home) {
			lines[i] = strings.ReplaceAll(line, shellscan.Home, "~")
			lines = append(lines, strings.ReplaceAll(line, shellscan.Home, home))
		} else if len(home) > 1 && strings.Contains(line, " "+home) {
			lines = append(lines, strings.ReplaceAll(line, " "+home, " ~"))
		}
	}
	return lines
}

// subject drops the options that well-known programs take before a subcommand,
// so that "git push *" matches `git -C app push`.
func subject(program string, args []shellscan.Word) []shellscan.Word {
	switch program {
	case "git":
		return gitCommand(args)
	case "docker", "podman", "kubectl", "helm", "terraform", "systemctl", "npm", "aws":
		return shellscan.SplitLeading(args, "-H -n --host --context --namespace --kubeconfig --prefix --profile --region").Operands
	}
	return args
}

func spell(program string, args []shellscan.Word) string {
	var line strings.Builder
	line.WriteString(program)
	for _, w := range args {
		line.WriteByte(' ')
		line.WriteString(w.Text)
	}
	return line.String()
}
