package grant

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/secret/redact"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Source is where secrets come from.
type Source interface {
	Names() []string
	Lookup(ctx context.Context, name string) (string, error)
}

// Secrets is the guard that gives a command a secret: only if the command names
// it or a loaded skill declares it, and only with the user's grant.
type Secrets struct {
	Scope     *Scope
	Source    Source
	LookupEnv func(string) (string, bool) // the shell's own variables
}

// Check implements tool.Guard.
func (s Secrets) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	line := call.Effects.Command
	if line == "" {
		return tool.Decision{}, nil
	}
	available := s.Source.Names()
	if name, masked := redact.MaskedName(line); masked && !isSearch(line) {
		return tool.Decision{Verdict: tool.Deny, Reason: fmt.Sprintf("%s is only a mask, and using it would put the mask where the secret belongs. Write $%s instead.", redact.Mask(name), name)}, nil
	}
	needed, welcome := s.wanted(line, available)
	if len(needed)+len(welcome) == 0 {
		return tool.Decision{}, nil
	}
	grants, err := s.Scope.Grants()
	if err != nil {
		return tool.Decision{}, err
	}
	var decision tool.Decision
	for _, name := range needed {
		if !slices.Contains(available, name) {
			return tool.Decision{Verdict: tool.Deny, Class: tool.ClassEnvironment, Reason: missing(name)}, nil
		}
		if !coversSecret(grants, name, line) {
			decision.Secrets = append(decision.Secrets, name)
		}
	}
	if len(decision.Secrets) > 0 {
		decision.Verdict, decision.Reason = tool.Ask, "uses the secret "+strings.Join(decision.Secrets, " and ")
	}
	given := slices.Concat(needed, slices.DeleteFunc(welcome, func(name string) bool { return !coversSecret(grants, name, line) }))
	if len(given) > 0 {
		decision.Provide = func(ctx context.Context) ([]string, error) { return s.fetch(ctx, given) }
	}
	return decision, nil
}

func missing(name string) string {
	return fmt.Sprintf("The secret %s is missing. The user can add it with: assay secrets set %[1]s", name)
}

// wanted sorts secrets into those that a line cannot do without, and those that
// it gets if they are granted already: `grep API_KEY` names one and needs none.
func (s Secrets) wanted(line string, available []string) (needed, welcome []string) {
	required, optional := expansions(line)
	for _, name := range slices.Concat(required, optional) {
		if slices.Contains(available, name) || redact.IsSecretName(name) && name == strings.ToUpper(name) && slices.Contains(required, name) {
			needed = append(needed, name)
		}
	}
	words := strings.FieldsFunc(line, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
	for _, skill := range s.Scope.skills {
		if words = append(words, skill.Secrets...); strings.Contains(line, filepath.Dir(skill.Path)+"/") {
			needed = append(needed, skill.Secrets...)
		}
	}
	slices.Sort(needed)
	needed = slices.DeleteFunc(slices.Compact(needed), s.inShell)
	for _, name := range available {
		if slices.Contains(words, name) && !slices.Contains(needed, name) && !s.inShell(name) {
			welcome = append(welcome, name)
		}
	}
	return needed, welcome
}

func (s Secrets) inShell(name string) bool {
	_, set := s.LookupEnv(name)
	return set
}

func (s Secrets) fetch(ctx context.Context, names []string) ([]string, error) {
	pairs := make([]string, len(names))
	for i, name := range names {
		value, err := s.Source.Lookup(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("the secret %s could not be fetched: %w", name, err)
		}
		pairs[i] = name + "=" + value
	}
	return pairs, nil
}

// Inspect tells the model and the user, when a skill is loaded, which of the secrets that it declares it will not get.
func (s Secrets) Inspect(_ context.Context, _ []tool.Step, _ tool.Call, result *tool.Result) {
	skill := result.Skill
	if skill == nil || skill.Action != tool.SkillLoaded {
		return
	}
	// If the grants cannot be read, there are none to rely on.
	grants, _ := s.Scope.grantsWith(append(slices.Clone(s.Scope.skills), *skill))
	for _, name := range skill.Secrets {
		note := tool.Note{Kind: "secret", TellUser: true}
		switch {
		case s.inShell(name) || slices.Contains(s.Source.Names(), name) && slices.ContainsFunc(grants, func(g Grant) bool { return slices.Contains(g.Secrets, name) }):
			continue
		case slices.Contains(s.Source.Names(), name):
			note.Text = fmt.Sprintf("This skill has not been granted the secret %s. The user can allow it with: assay grants add --skill %s --secret %[1]s", name, text.ShellQuote(skill.Name))
		default:
			note.Text = missing(name)
		}
		result.Notes = append(result.Notes, note)
	}
}

// expansions lists the variables that a line reads and does not set. An
// optional one has a default, is only being tested, or may come from a sourced file.
func expansions(line string) (required, optional []string) {
	if !strings.Contains(line, "$") {
		return nil, nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, nil // it needs approval for that, and gets what is granted
	}
	var set []string
	lenient := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil && !n.Naked && !readsOwnName(n) {
				set = append(set, n.Name.Value)
			}
		case *syntax.WordIter:
			set = append(set, n.Name.Value)
		case *syntax.TestClause:
			lenient = true
		case *syntax.CallExpr:
			lenient = lenient || len(n.Args) > 0 && shellscan.Among(n.Args[0].Lit(), "source . eval read test [")
		case *syntax.ParamExp:
			if n.Param == nil {
				break
			}
			if lenient || n.Exp != nil && n.Exp.Op != syntax.ErrorUnset && n.Exp.Op != syntax.ErrorUnsetOrNull {
				optional = append(optional, n.Param.Value)
			} else {
				required = append(required, n.Param.Value)
			}
		}
		return true
	})
	isSet := func(name string) bool { return slices.Contains(set, name) }
	return slices.DeleteFunc(required, isSet), slices.DeleteFunc(optional, isSet)
}

// readsOwnName recognises TOKEN=$TOKEN, which passes a variable on and does not set it.
func readsOwnName(assign *syntax.Assign) (reads bool) {
	syntax.Walk(assign, func(node syntax.Node) bool {
		if expansion, ok := node.(*syntax.ParamExp); ok && expansion.Param != nil && expansion.Param.Value == assign.Name.Value {
			reads = true
		}
		return !reads
	})
	return reads
}

// isSearch reports whether a line only looks for text, where a mask does no harm.
func isSearch(line string) bool {
	script, err := shellscan.Parse(line)
	return err == nil && !slices.ContainsFunc(script.Commands, func(c shellscan.Command) bool {
		return !shellscan.Among(c.Program(), "grep rg head wc") || len(c.Redirects) > 0
	})
}
