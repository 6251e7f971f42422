// Package grounding refuses a call that is certain to fail because a path,
// program, variable or endpoint that it depends on does not exist, and names the
// nearest real thing.
//
// A wrong refusal costs more than a missed one, so the gate allows whatever it
// is unsure of. It follows a line only as far as it knows what each command
// leaves behind, and only a failure that would be the line's own counts.
package grounding

import (
	"context"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// Gate is the grounding guard. It looks at this machine's files, so it suits
// only calls that run here.
type Gate struct {
	// LookupEnv reads the environment that the command will have, with whatever
	// earlier commands exported. Nil means this process's.
	LookupEnv func(string) (string, bool)

	// MayReach reports whether the call would be let reach host. If it is nil,
	// no endpoint is checked.
	MayReach func(host string) bool

	// Dial opens a connection. Nil means the system's network.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// fault is why something is certain to fail.
type fault struct {
	class  tool.Class
	reason string
}

// Check implements tool.Guard.
func (g Gate) Check(ctx context.Context, call tool.Call) (tool.Decision, error) {
	if f := g.newWalk(call.Effects.Dir).effects(ctx, call.Effects); f != nil {
		return tool.Decision{Verdict: tool.Deny, Class: f.class, Reason: f.reason}, nil
	}
	return tool.Decision{}, nil
}

// MissingProgram returns the bare name of a program for lack of which line is
// certain to fail in dir, and the reason to show. The name is "" if there is none.
func (g Gate) MissingProgram(ctx context.Context, line, dir string) (name, reason string) {
	w := g.newWalk(dir)
	if f := w.effects(ctx, tool.Effects{Command: line, Dir: dir}); f != nil {
		return w.notFound, f.reason
	}
	return "", ""
}

func (g Gate) newWalk(dir string) *walk {
	if g.LookupEnv == nil {
		g.LookupEnv = os.LookupEnv
	}
	w := &walk{Gate: g, start: dir}
	w.home = w.env("HOME")
	return w
}

// walk is the state of one check.
type walk struct {
	Gate
	start, home string
	created     []string // names of the files and folders that the line may have made so far
	assigned    bool     // the line has set a variable
	notFound    string   // the program that ended the walk
}

func (w *walk) env(name string) string {
	value, _ := w.LookupEnv(name)
	return value
}

func (w *walk) effects(ctx context.Context, effects tool.Effects) *fault {
	for _, path := range append([]string{effects.Dir}, effects.Reads...) {
		if w.absent(path) {
			return w.noSuchFile(path, path, "")
		}
	}
	// Any of these can change what a name or a failure means to the shell.
	altered := slices.ContainsFunc([]string{"BASH_ENV", "BASHOPTS", "SHELLOPTS", "BASH_FUNC_" + notFoundHook + "%%"},
		func(name string) bool { return w.env(name) != "" })
	if effects.Command == "" || altered || strings.Contains(effects.Command, notFoundHook) {
		return nil
	}
	if script, err := shellscan.ParseWithEnv(effects.Command, w.LookupEnv); err == nil {
		return w.commands(ctx, script.Commands)
	}
	return nil // shell that does not parse is for the user to approve
}

const notFoundHook = "command_not_found_handle"

func (w *walk) commands(ctx context.Context, commands []shellscan.Command) *fault {
	for _, c := range commands {
		if slices.ContainsFunc(c.Assigns, steersShell) {
			return nil
		}
		w.assigned = w.assigned || len(c.Assigns) > 0
		// Whoever discards the error expects it.
		decisive := c.Hidden == shellscan.NotHidden && !c.Conditional && !slices.ContainsFunc(c.Redirects, discardsErrors)
		if decisive && len(c.Needs) > 0 {
			return w.unsetVariable(c.Needs[0])
		}
		for _, r := range c.Redirects {
			if f := w.redirect(c, r, decisive); f != nil {
				return f
			}
			if r.Mode != shellscan.Read && !w.create(r.Target) {
				return nil
			}
		}
		use := usageOf(c)
		if decisive {
			if f := w.command(ctx, c, use); f != nil {
				return f
			}
		}
		if !w.follow(c, use) {
			return nil
		}
	}
	return nil
}

// steersShell reports whether setting a variable changes how names are found.
func steersShell(name string) bool {
	return shellscan.Among(name, "PATH CDPATH HOME PWD IFS ENV GLOBIGNORE POSIXLY_CORRECT CURL_HOME XDG_CONFIG_HOME WGETRC TAR_OPTIONS") ||
		strings.HasPrefix(name, "BASH") || strings.HasSuffix(strings.ToLower(name), "_proxy")
}

func discardsErrors(r shellscan.Redirect) bool { return r.Stderr && r.Target.Text == "/dev/null" }

func (w *walk) redirect(c shellscan.Command, r shellscan.Redirect, decisive bool) *fault {
	switch {
	case !decisive:
		return nil
	case r.Mode == shellscan.Read:
		return w.needFile(c, r.Target)
	}
	return w.needFolderOf(c, r.Target)
}

func (w *walk) command(ctx context.Context, c shellscan.Command, use usage) *fault {
	if len(c.Words) == 0 || c.Function || w.env("BASH_FUNC_"+c.Words[0].Text+"%%") != "" {
		return nil
	}
	if f := w.needProgram(c); f != nil {
		return f
	}
	if c.Program() == "printenv" && len(c.Words) == 2 && !w.assigned && isPlainName(c.Words[1].Text) {
		if _, set := w.LookupEnv(c.Words[1].Text); !set {
			return w.unsetVariable(c.Words[1].Text)
		}
	}
	if use.enters != nil && w.env("CDPATH") == "" && w.absent(w.folder(c, *use.enters)) {
		return w.needFile(c, *use.enters)
	}
	if use.script != nil && (strings.Contains(use.script.Text, "/") || w.offPath(c, use.script.Text)) {
		return w.needFile(c, *use.script)
	}
	var faults []*fault
	for _, word := range use.reads {
		f := w.needFile(c, word)
		if f != nil && !use.survey {
			return f
		}
		faults = append(faults, f)
	}
	if len(faults) > 0 && !slices.Contains(faults, nil) {
		return faults[0]
	}
	for _, word := range use.places {
		if f := w.needFolderOf(c, word); f != nil {
			return f
		}
		if !w.create(word) { // the next may be inside this one
			break
		}
	}
	return w.needEndpoint(ctx, c)
}

// follow takes account of what c does, and reports whether the rest of the
// line can still be judged.
func (w *walk) follow(c shellscan.Command, use usage) bool {
	// The scan supposes that the right of && ran. If the line goes on regardless,
	// the folder or variable that it set may not be in force.
	changesShell := use.enters != nil || len(c.Assigns) > 0 || c.Program() == "set"
	switch {
	case !use.tame, c.Chained && c.Hidden != shellscan.NotHidden && changesShell:
		return false
	case shellscan.IsShell(c.Program()) && w.assigned: // it sees only those exported
		return false
	case use.enters != nil:
		_, err := os.Stat(w.folder(c, *use.enters) + "/.")
		return err == nil && use.enters.Known() && w.env("CDPATH") == ""
	}
	for _, word := range use.creates {
		if !w.create(word) {
			return false
		}
	}
	return true
}

// isPlainName reports whether name is a variable that only the environment supplies.
func isPlainName(name string) bool {
	return name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == "" && !shellscan.Among(name, "PWD OLDPWD SHLVL _")
}
