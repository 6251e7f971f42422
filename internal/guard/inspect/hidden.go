package inspect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// hiddenFailure returns the fingerprint of a failure that a line's exit code of
// 0 hides, or "" if the output shows none. It is the fingerprint that the
// failing command has when it is run alone.
func hiddenFailure(earlier []tool.Step, call tool.Call, commands []shellscan.Command, output string) string {
	if !slices.ContainsFunc(commands, isHidden) {
		return ""
	}
	own, code := withoutEcho(commands, output)
	if code == 0 && !showsFailure(call.Effects.Command, commands, own) {
		return failedBefore(earlier, call, commands, own)
	}
	_, fingerprint := failure.Identify(call, own, code)
	return fingerprint
}

func isHidden(c shellscan.Command) bool {
	return !c.Wraps && (c.Hidden == shellscan.ByPipe || c.Hidden == shellscan.ByOr || c.Hidden == shellscan.BySequence)
}

// withoutEcho takes off what a closing echo printed, and returns the exit code
// that it reports: the one in `; echo $?`, or 1 for `|| echo failed`.
func withoutEcho(commands []shellscan.Command, output string) (own string, code int) {
	last := len(commands) - 1
	if last < 1 || !shellscan.Among(commands[last].Program(), "echo printf") {
		return output, 0
	}
	start := strings.LastIndexByte(output, '\n') + 1
	if slices.ContainsFunc(commands[last].Words, isStatus) {
		if numbers := strings.FieldsFunc(output[start:], func(r rune) bool { return r < '0' || r > '9' }); len(numbers) > 0 {
			code, _ = strconv.Atoi(numbers[len(numbers)-1])
		}
		return strings.TrimSpace(output[:start]), code
	}
	own, printed := strings.CutSuffix(output, strings.Join(commands[last].Args(), " "))
	if printed && own != output && commands[last-1].Hidden == shellscan.ByOr {
		code = 1
	}
	return strings.TrimSpace(own), code
}

func isStatus(w shellscan.Word) bool {
	return strings.Contains(w.Source, "$?") || strings.Contains(w.Source, "PIPESTATUS")
}

// showsFailure reports whether the output says that a command with a hidden exit code failed.
func showsFailure(line string, commands []shellscan.Command, output string) bool {
	lastLine := output[strings.LastIndexByte(output, '\n')+1:]
	if i := hiddenWork(commands); i >= 0 {
		return errorLine(line, commands, output) != "" || hasCount(ends(output), " failed") ||
			!ShownGreen(commands, i, output) && failure.Classify(lastLine, 0) != tool.ClassUnknown
	}
	// A look that went on to show something has not come to nothing.
	return errorLine(line, commands, lastLine) != "" || !strings.Contains(strings.Trim(output, "0 \t\n"), "\n") && errorLine(line, commands, output) != ""
}

// hiddenWork returns the index of the line's last piece of work, if that runs a
// program whose exit code is hidden, or else -1.
func hiddenWork(commands []shellscan.Command) int {
	for i, c := range slices.Backward(commands) {
		if act := ActOf(c); act > Waits && c.Program() != "tee" {
			if act == Edits || !isHidden(c) {
				break
			}
			return i
		}
	}
	return -1
}

// failedBefore recognises an error in no known wording by its having come with a failure already.
func failedBefore(earlier []tool.Step, call tool.Call, commands []shellscan.Command, output string) string {
	if output == "" || hiddenWork(commands) < 0 || !slices.ContainsFunc(earlier, func(s tool.Step) bool { return s.Result.Fingerprint != "" }) {
		return ""
	}
	_, fingerprint := failure.Identify(call, output, 0)
	if !slices.ContainsFunc(earlier, func(s tool.Step) bool { return s.Result.Fingerprint == fingerprint }) {
		return ""
	}
	return fingerprint
}
