// Package policy holds the guards that decide whether a call is permitted:
// Approvals asks before harm, Denials enforces the user's patterns, and
// OwnCommands keeps the agent from rewriting its own rules.
//
// They read a call's effects and run nothing. They stop mistakes; they are not
// a boundary against code that means to get past them.
package policy

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The most of a command that a reason quotes, in bytes.
const maxQuoted = 120

// Approvals asks before a call that destroys something or is hard to undo.
type Approvals struct {
	Workspace string
	Home      string // Assay's home
}

// Check implements tool.Guard.
func (a Approvals) Check(_ context.Context, call tool.Call) (tool.Decision, error) {
	if reason := a.reason(call.Effects); reason != "" {
		return tool.Decision{Verdict: tool.Ask, Reason: reason}, nil
	}
	return tool.Decision{}, nil
}

func (a Approvals) reason(effects tool.Effects) string {
	if effects.Confirm != "" {
		return effects.Confirm
	}
	userHome, _ := os.UserHomeDir() // without one, "~" is simply unknown
	files := &files{workspace: a.Workspace, assayHome: a.Home, userHome: userHome, start: effects.Dir}
	if files.start == "" {
		files.start = a.Workspace
	}
	for _, path := range effects.Writes {
		if reason := files.judge(path, overwrites); reason != "" {
			return reason
		}
	}
	for _, path := range effects.Removes {
		if reason := files.judge(path, deletes); reason != "" {
			return reason
		}
	}
	if effects.Command != "" {
		script, err := shellscan.Parse(effects.Command)
		if err != nil {
			return fmt.Sprintf("could not be read as shell (%v), so what it does is unknown", err)
		}
		if reason := scriptHarm(script.Commands, files); reason != "" {
			return reason
		}
	}
	return typedHarm(effects.Input, files)
}

func scriptHarm(commands []shellscan.Command, files *files) string {
	for _, c := range commands {
		if reason := commandHarm(c, files); reason != "" {
			if c.String() == "…" { // code from a pipe, with no words to show
				return reason
			}
			return fmt.Sprintf("%s (%s)", reason, quote(c))
		}
		if reason := files.changedBy(c); reason != "" {
			return reason
		}
	}
	return ""
}

// typedHarm judges text typed into a process, which may be a shell, a database
// client, an interpreter or a plain prompt.
func typedHarm(input string, files *files) string {
	if input == "" {
		return ""
	}
	commands, err := typedCommands(input)
	if err != nil {
		return fmt.Sprintf("types text that could not be checked (%v)", err)
	}
	// To a shell, "why?" and "items[0]" are patterns, but hardly for a program.
	commands = slices.DeleteFunc(commands, func(c shellscan.Command) bool {
		return c.Computed() && len(c.Words) == 1 && !strings.HasPrefix(c.Words[0].Text, shellscan.Unknown)
	})
	if reason := scriptHarm(commands, files); reason != "" {
		return reason
	}
	if reason := typedSQLHarm(input); reason != "" {
		return reason
	}
	return codeHarm(input)
}

func quote(c shellscan.Command) string { return "`" + text.Line(c.String(), maxQuoted) + "`" }
