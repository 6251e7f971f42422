package inspect

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
)

// How much of each end of an output is read.
const (
	headBytes = 1 << 10
	tailBytes = 3 << 10
)

func ends(output string) string {
	if len(output) <= headBytes+tailBytes {
		return failure.StripColour(output)
	}
	_, tail, _ := strings.Cut(text.Tail(output, tailBytes), "\n")
	return failure.StripColour(text.Head(output, headBytes) + "\n" + tail)
}

// errorLine returns the first line in which one of the commands reports an
// error, as opposed to showing a file that mentions one.
func errorLine(source string, commands []shellscan.Command, output string) string {
	shows := slices.ContainsFunc(commands, showsFile)
	works := slices.ContainsFunc(commands, func(c shellscan.Command) bool { return ActOf(c) == Checks })
	for line := range strings.Lines(ends(output)) {
		if line = strings.TrimSpace(line); !isError(line) {
			continue
		}
		speaker, _, _ := strings.Cut(line, ": ")
		isOwn := shellscan.IsShell(speaker[strings.LastIndexByte(speaker, '/')+1:]) && len(commands) > 1 ||
			slices.ContainsFunc(commands, func(c shellscan.Command) bool { return c.Program() == speaker })
		if isOwn || works || !shows && (!strings.Contains(source, line) || len(Targets(commands[0])) == 0) {
			return text.Line(line, quoteRunes)
		}
	}
	return ""
}

// showsFile reports whether c prints a file or a log, rather than filtering a pipe.
func showsFile(c shellscan.Command) bool {
	if shellscan.Among(c.Program(), readers) {
		return ActOf(c) == Looks && (len(c.Feeders) == 0 || shellscan.Among(c.Feeders[0], "find ls"))
	}
	return shellscan.Among(verbOf(c.Args()), "log logs show diff grep blame doc help") || slices.Contains(c.Args(), "--help")
}

func isError(line string) bool {
	if hasPrefix(line, "error:", "Error:", "ERROR:", "ERROR ", "[ERROR]", "error[", "fatal:", "Fatal:", "FATAL", "panic:", "Traceback (most recent call last)",
		"FAIL:", "FAIL\t", "FAIL ", "FAILED", "--- FAIL", "not ok ", "npm ERR!", "npm error", "make: ***", "curl: (", "Segmentation fault", "Exception in thread",
		"HTTP/1.1 4", "HTTP/1.1 5", "HTTP/2 4", "HTTP/2 5", `{"error":"`, `{"error": "`, `{"error":{`, `{"error": {`, "404 page not found") || line == "FAIL" {
		return true
	}
	if _, title, ok := strings.Cut(line, "<title>"); ok {
		return hasPrefix(title, "401 ", "403 ", "404 ", "429 ", "500 ", "502 ", "503 ", "504 ")
	}
	first, rest, ok := strings.Cut(line, ": ")
	if !ok || hasPrefix(line, "warning", "Warning", "WARN") {
		return false
	}
	return !strings.Contains(first, " ") && (strings.HasSuffix(first, "Error") || strings.HasSuffix(first, "Exception") || hasPrefix(rest, "error:", "fatal error:")) ||
		slices.ContainsFunc([]string{"command not found", ": not found", "No such file or directory", "Permission denied", "Connection refused",
			"Operation not permitted", "No space left on device", "Read-only file system"}, func(ending string) bool { return strings.HasSuffix(line, ending) })
}

// ShownGreen reports whether commands[i] is known to have succeeded, given that
// its line did. When its exit code is hidden, the output must settle it: the
// code is printed, or the end of a test runner's report is shown.
func ShownGreen(commands []shellscan.Command, i int, output string) bool {
	c := commands[i]
	if c.Hidden == shellscan.NotHidden {
		return !c.Conditional || c.Loop
	}
	output = ends(output)
	if printsStatus(commands, i) {
		before, isZero := strings.CutSuffix(output, "0")
		return isZero && strings.TrimRight(before, "0123456789") == before
	}
	isCut := func(next shellscan.Command) bool { return !shellscan.Among(next.Program(), "tail tee cat") }
	if c.Hidden != shellscan.ByPipe || slices.ContainsFunc(commands[i+1:], isCut) {
		return false
	}
	passed := false
	for line := range strings.Lines(output) {
		if isError(strings.TrimSpace(line)) || hasCount(line, " failed") || hasCount(line, " error") {
			return false
		}
		passed = passed || hasPrefix(line, "ok  \t", "test result: ok", "# fail 0", "ℹ fail 0") || hasCount(line, " passed") ||
			strings.TrimSpace(line) == "OK" && strings.Contains(output, "Ran ")
	}
	return passed
}

// printsStatus reports whether the line ends by printing the exit code of commands[i].
func printsStatus(commands []shellscan.Command, i int) bool {
	return i == len(commands)-2 && commands[i].Hidden == shellscan.BySequence && commands[i+1].Program() == "echo" &&
		slices.ContainsFunc(commands[i+1].Words, func(w shellscan.Word) bool { return strings.Contains(w.Source, "$?") })
}

// hasCount reports whether noun follows a number other than zero.
func hasCount(line, noun string) bool {
	before, _, ok := strings.Cut(line, noun)
	return ok && strings.Trim(before[len(strings.TrimRight(before, "0123456789")):], "0") != ""
}

// RanNoTests reports whether a test runner says that it found nothing to run.
func RanNoTests(output string) bool {
	none := false
	for line := range strings.Lines(ends(output)) {
		switch {
		case strings.Contains(line, "[no test"), strings.Contains(line, "no tests ran"),
			hasPrefix(line, "Ran 0 tests", "running 0 tests", "No tests found", "# tests 0", "ℹ tests 0"):
			none = true
		case hasPrefix(line, "ok  \t"), hasCount(line, " passed"):
			return false
		}
	}
	return none
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
