package failure

import (
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// How much of each end of an output is searched for a cause.
const (
	headBytes = 2 << 10
	tailBytes = 6 << 10
)

// finding is a cause and, for one that is about a file or a program, its name.
type finding struct {
	cause   cause
	subject string
}

// diagnose finds the weightiest cause that an output shows.
func diagnose(output string, exitCode int) finding {
	if len(output) > headBytes+tailBytes {
		output = text.Head(output, headBytes) + "\n" + text.Tail(output, tailBytes)
	}
	output = stripColour(output)
	var best finding
	lines, originals := strings.Split(lower(output), "\n"), strings.Split(output, "\n")
	for i, line := range lines {
		// Of two lines that show one cause, the first is nearer to the fault.
		for at := 0; at+phraseKey <= len(line); at++ {
			if at > 0 && isWordByte(line[at-1]) && isWordByte(line[at]) || line[at] == ' ' {
				continue
			}
			if c, length := causeAt(line, at); c > best.cause && (c < lacking || isReport(lines, i, at, length)) {
				best = finding{c, subjectOf(c, originals[i], at, length)}
			}
		}
	}
	// make and env report a missing program as a missing file.
	if best.cause == missingFile && !strings.Contains(best.subject, "/") && (exitCode == 127 || strings.Contains(output, "] Error 127")) {
		best.cause = missingProgram
	}
	byCode := exitCause(exitCode)
	if best.cause == none || byCode >= busy || byCode == lacking && best.cause == notFound {
		best.cause = max(best.cause, byCode)
	}
	return best
}

// causeAt returns the cause that is worded at line[at:], and the wording's length.
func causeAt(line string, at int) (found cause, length int) {
	before, rest := line[:at], line[at:]
	if status, ok := httpStatus(before, rest); ok {
		return statusCause(status), len(status)
	}
	for _, p := range phrases()[rest[:phraseKey]] {
		if p.cause > found && strings.HasPrefix(rest, p.text) {
			found, length = p.cause, len(p.text)
		}
	}
	switch {
	case found == notFound && isDashNotFound(before, rest):
		return missingProgram, length
	case found == lacking && hasPrefix(rest, "cannot find module '.", "cannot find module '/", "cannot find module providing"):
		return notFound, length // a file of the project, not a package that is not installed
	case found == none && hasPrefix(rest, "eof", "unexpected eof") && contains(before, "http://", "https://"):
		return dropped, len("eof")
	}
	return found, length
}

// isDashNotFound recognises "sh: 1: jq: not found".
func isDashNotFound(before, rest string) bool {
	fields := strings.Split(before, ": ")
	n := len(fields)
	return strings.HasPrefix(rest, "not found") && n >= 4 && fields[n-1] == "" && !strings.ContainsAny(fields[n-2], " /") &&
		(isNumber(fields[n-3]) || fields[n-3] == "eval" || fields[n-3] == "exec")
}

// httpStatus recognises a 4xx or 5xx number whose neighbours say that it is a status.
func httpStatus(before, rest string) (string, bool) {
	if rest[0] == 'e' && strings.HasSuffix(before, "code ") { // npm's E404
		rest, before = rest[1:], "http "
	}
	if len(rest) < 3 || rest[0] != '4' && rest[0] != '5' || !isNumber(rest[:3]) || len(rest) > 3 && isWordByte(rest[3]) {
		return "", false
	}
	if hasPrefix(rest[3:], " unauthorized", " forbidden", " not found", " gone", " bad request", " client error", " server error") {
		return rest[:3], true
	}
	before = strings.TrimRight(before, ` :="`)
	for _, lead := range [...]string{"http", "http error", "returned error", "http/1.0", "http/1.1", "http/2", "status", "status code", "responded with"} {
		if strings.HasSuffix(before, lead) {
			return rest[:3], true
		}
	}
	return "", false
}

// isReport tells an error that happened from one that is only mentioned: in a
// test's name, in an assertion, in quotes or in a line of source.
func isReport(lines []string, i, at, length int) bool {
	line := lines[i]
	if end := at + length; at > 0 && end < len(line) && isQuote(line[at-1]) && line[end] == line[at-1] && !contains(line[:at], "code:", "error") {
		return false
	}
	trimmed := strings.TrimSpace(line)
	switch {
	case isSource(lines, i),
		hasPrefix(trimmed, "--- ", "=== ", "ok ", "not ok ", "# subtest", "✖", "✔", "✓", "✕", "×", "●", "▶", "pass", "fail: test", "error: test_", "___"):
		return false
	case contains(line, "assert", "want ", "want:", "expected:", "expected ", "actual:", "undefined:", " != ", "syntax error"):
		// An assertion may quote the error that the system gave it.
		return contains(line, "dial tcp", "read tcp", "[errno ", "connect econn", "unexpected ") && !contains(line, "syntax error")
	}
	return true
}

// isSource recognises the code that compilers, tracebacks and make quote.
func isSource(lines []string, i int) bool {
	line := strings.TrimSpace(lines[i])
	if number, _, ok := strings.Cut(line, " |"); ok && isNumber(strings.TrimLeft(number, "> ")) {
		return true
	}
	if i+1 < len(lines) && strings.Contains(lines[i+1], "^") && strings.Trim(lines[i+1], "#^~ \r") == "" {
		return true
	}
	return i > 0 && strings.HasPrefix(lines[i-1], `  file "`) && strings.HasPrefix(lines[i], "    ") ||
		hasPrefix(line, "raise ", "throw ", "def ", "except ", "return ", "with ", "if ", "echo ", "+ ", "- ", "> ", "//", `"""`)
}

// subjectOf picks the file or program out of a line such as "cat: x: No such
// file" or "No such file or directory: 'x'".
func subjectOf(c cause, line string, at, length int) string {
	if c != missingFile && c != denied && c != missingProgram {
		return ""
	}
	before, after := strings.TrimRight(line[:at], ": ("), line[at+length:]
	// What follows a full stop is advice, which may quote some other file.
	after, _, _ = strings.Cut(after, ". ")
	if name := quoted(after); name != "" && strings.ContainsAny(after, ":,") {
		return name
	}
	if i := strings.LastIndex(before, ": "); i >= 0 {
		before = before[i+2:]
	}
	if name := quoted(before); name != "" {
		return name
	}
	for _, verb := range [...]string{"Not run. ", "cannot open ", "cannot create ", "can't read ", "open ", "stat "} {
		before = strings.TrimPrefix(before, verb)
	}
	if hasPrefix(lower(before), "error", "[errno", "fatal") || isNumber(before) {
		return ""
	}
	return before
}

// quoted returns the first text in quotes, passing over apostrophes.
func quoted(s string) string {
	s = strings.ReplaceAll(strings.ReplaceAll(s, "‘", "'"), "’", "'")
	for i := range len(s) {
		if isQuote(s[i]) && (i == 0 || !isWordByte(s[i-1])) {
			if name, _, ok := strings.Cut(s[i+1:], s[i:i+1]); ok {
				return name
			}
		}
	}
	return ""
}

func isQuote(b byte) bool { return b == '\'' || b == '"' || b == '`' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' || isDigit(b) || b == '_' }

func isNumber(s string) bool { return s != "" && digits(s) == len(s) }

// digits counts the digits that s starts with.
func digits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

// lower changes ASCII letters only, so that offsets in its result hold in s.
func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c | 0x20
		}
	}
	return string(b)
}

func stripColour(s string) string {
	if !strings.Contains(s, "\x1b[") {
		return s
	}
	parts := strings.Split(s, "\x1b[")
	for i := 1; i < len(parts); i++ {
		if rest := strings.TrimLeft(parts[i], "0123456789;"); rest != "" {
			parts[i] = rest[1:]
		}
	}
	return strings.Join(parts, "")
}
