// Package inspect marks results that are easy to misread: empty, cut short, or
// successful in exit code only. It also says what a command does, for the
// guards that must tell looking from changing and checking.
package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// The kinds of note that Marks adds.
const (
	KindEmpty         = "empty"
	KindCutShort      = "cut_short"
	KindErrorText     = "error_text"
	KindHiddenFailure = "hidden_failure"
)

const quoteRunes = 120

// Marks is the inspector that adds those notes, where they tell the model
// something. It gives a failure that exit code 0 hides its Fingerprint.
type Marks struct{}

// Doubtful reports whether Marks marked the result.
func Doubtful(result tool.Result) bool {
	return slices.ContainsFunc(result.Notes, func(note tool.Note) bool {
		return note.Kind == KindEmpty || note.Kind == KindCutShort || note.Kind == KindErrorText || note.Kind == KindHiddenFailure
	})
}

// Inspect implements tool.Inspector.
func (Marks) Inspect(_ context.Context, earlier []tool.Step, call tool.Call, result *tool.Result) {
	output := failure.Output(result.Text)
	// Reading a file a page at a time is normal, and the page says where it ends.
	if result.Truncated && call.Name != "read_file" || result.TimedOut && output != "" {
		result.Notes = append(result.Notes, note(KindCutShort, "This output is incomplete, so it cannot show that something is absent."))
	}
	if result.Status != tool.StatusOK || call.Effects.Background {
		return
	}
	var mark tool.Note
	switch {
	case call.Effects.Command != "":
		if script, err := shellscan.Parse(call.Effects.Command); err == nil && len(script.Commands) > 0 {
			mark = markCommand(call.Effects.Command, script.Commands, output)
			result.Fingerprint = hiddenFailure(earlier, call, script.Commands, output)
		}
	case strings.TrimSpace(result.Text) == "":
		mark = note(KindEmpty, "%s returned nothing. Do not assume that it worked.", call.Name)
	}
	if mark.Kind != "" {
		result.Notes = append(result.Notes, mark)
	}
}

// markCommand returns the most telling mark for a line that exited with 0, if it earns one.
func markCommand(line string, commands []shellscan.Command, output string) tool.Note {
	complaint := errorLine(line, commands, output)
	for i, c := range commands {
		if !isHidden(c) {
			continue
		}
		act, name := ActOf(c), text.Line(c.String(), quoteRunes/2)
		switch {
		case complaint != "" && c.Hidden != shellscan.BySequence && (act != Looks || mayHaveSaid(c, complaint)):
			return note(KindHiddenFailure, "Exit code 0 does not cover `%s`, because %s, and the output says: %s", name, c.Hidden, complaint)
		case act == Checks && !ShownGreen(commands, i, output) && !printsStatus(commands, i),
			output == "" && c.Hidden != shellscan.BySequence && (act == Runs && !isTidying(c) || c.Program() == "false"):
			return note(KindHiddenFailure, "Exit code 0 does not cover `%s`, because %s. It may have failed.", name, c.Hidden)
		}
	}
	last := commands[len(commands)-1]
	switch {
	case complaint != "":
		return note(KindErrorText, "The exit code was 0, but the output says: %s", complaint)
	case slices.ContainsFunc(commands, func(c shellscan.Command) bool { return ProofOf(c)&Tests != 0 }) && RanNoTests(output):
		return note(KindEmpty, "No tests ran, so this does not show that they pass.")
	case output == "" && shouldPrint(last):
		return note(KindEmpty, "%s printed nothing. Check the path, address or filter before you conclude that there is nothing.", last.Program())
	}
	return tool.Note{}
}

// mayHaveSaid reports whether a command that only looks could be the source of a complaint.
func mayHaveSaid(c shellscan.Command, complaint string) bool {
	return c.Program() == "curl" || c.Program() == "git" || strings.Contains(complaint, c.Program()+": ")
}

// isTidying recognises commands whose failure means that there was nothing to do.
func isTidying(c shellscan.Command) bool {
	return shellscan.Among(c.Program(), "kill pkill killall unset umount") || shellscan.Among(verbOf(c.Args()), "rm stop kill down delete clean")
}

// shouldPrint reports whether c is run for what it prints.
func shouldPrint(c shellscan.Command) bool {
	redirected := slices.ContainsFunc(c.Redirects, func(r shellscan.Redirect) bool { return r.Mode != shellscan.Read && !r.Stderr })
	if redirected || c.Conditional || ActOf(c) != Looks {
		return false
	}
	return shellscan.Among(c.Program(), "cat head tail find curl jq yq awk sed cut sort uniq dig") || c.Program() == "git" && shellscan.Among(verbOf(c.Args()), "log show")
}

func note(kind, format string, args ...any) tool.Note {
	return tool.Note{Kind: kind, Text: fmt.Sprintf(format, args...)}
}
