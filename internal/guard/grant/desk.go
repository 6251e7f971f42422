package grant

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Desk is the door's tool.Approver. It looks for a grant first, and then asks the user.
type Desk struct {
	Scope    *Scope
	Yes      bool          // --yes, which answers approvals and grants no secret
	Prompter tool.Prompter // nil when there is nobody to ask
	Timeout  time.Duration // after which a prompt is a no
}

// Approve implements tool.Approver.
func (d Desk) Approve(ctx context.Context, call tool.Call, asks []tool.Decision) error {
	grants, err := d.Scope.Grants()
	if err != nil {
		return err
	}
	asks = slices.DeleteFunc(slices.Clone(asks), func(ask tool.Decision) bool {
		return len(ask.Secrets) == 0 && (d.Yes || coversCall(grants, call))
	})
	if len(asks) == 0 {
		return nil
	}
	wanted := journal.Grant{Folder: d.Scope.Folder}
	for _, ask := range asks {
		if wanted.Secrets = append(wanted.Secrets, ask.Secrets...); len(ask.Secrets) == 0 {
			wanted.Exact = []string{exactly(call)}
		}
	}
	if d.Prompter == nil {
		return fmt.Errorf("there is nobody to ask; %s", d.remedy(call, wanted))
	}

	reason := tool.Reasons(asks) + reach(wanted.Secrets)
	if tool.IsServed(call.Name) { // its arguments are never the same twice
		wanted.Exact, wanted.Commands = nil, []string{call.Name}
		reason += ".\nAllowing it for this conversation (c) or always (a) covers this tool with any arguments"
	}
	prompt, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	switch answer, err := d.Prompter.Prompt(prompt, call, reason); {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("nobody answered within %s; %s", d.Timeout, d.remedy(call, wanted))
	case err != nil || answer == tool.No:
		return errors.New("the user said no")
	case answer == tool.Once:
		return nil
	case answer == tool.ForConversation:
		wanted.Conversation = d.Scope.Conversation
	}
	_, err = d.Scope.Book.Add(wanted)
	return err
}

// reach warns that a lasting answer about a secret, unlike any other, is not for this call alone.
func reach(secrets []string) string {
	if len(secrets) == 0 {
		return ""
	}
	return ".\nAllowing it for this conversation (c) or always (a) covers every command that names " + strings.Join(secrets, " or ") + ", not only this one"
}

// remedy is the command with which the user would allow the call.
func (d Desk) remedy(call tool.Call, wanted journal.Grant) string {
	var flags []string
	for _, name := range wanted.Secrets {
		flags = append(flags, "--secret "+name)
	}
	if effects := call.Effects; tool.IsServed(call.Name) {
		flags = append(flags, "--command "+call.Name)
	} else if len(wanted.Exact) > 0 && effects.Command != "" {
		flags = append(flags, "--command "+text.ShellQuote(effects.Command))
	} else if len(wanted.Exact) > 0 && effects.Confirm == "" {
		for _, path := range slices.Concat(effects.Writes, effects.Removes) {
			// A file is replaced by renaming another onto it, so it takes its folder.
			if flag := "--path " + text.ShellQuote(filepath.Dir(path)); !slices.Contains(flags, flag) && !d.Scope.inHome(path) {
				flags = append(flags, flag)
			}
		}
	}
	switch {
	case len(flags) == 0:
		return "the user can allow it in a terminal or with --yes"
	case len(wanted.Secrets) == 0:
		return "the user can allow it with --yes, or for good with: assay grants add " + strings.Join(flags, " ")
	}
	return "the user can allow it with: assay grants add " + strings.Join(flags, " ")
}
