package redact

import (
	"cmp"
	"strings"
)

const (
	maxPadding     = 24   // of spaces and quotes on either side of an operator
	maxValueLength = 4096 // that a context can mark as secret
)

var triggers = [256]bool{':': true, '=': true, '-': true, 'B': true}

// nextTrigger is a function of its own so that its loop stays in registers.
//
//go:noinline
func nextTrigger(s string, i int) int {
	for i < len(s) && !triggers[s[i]] {
		i++
	}
	return i
}

// findByContext finds values that have no shape of their own, by what they follow.
func findByContext(found []Finding, s string) []Finding {
	// A harmless value can hold a secret one, so values are searched too, until
	// so much has been read again that the time would no longer be linear.
	rereads := 2*len(s) + maxValueLength
	for i := nextTrigger(s, 0); i < len(s); i = nextTrigger(s, i+1) {
		var f Finding
		var next int
		switch c := s[i]; {
		case c == ':' && strings.HasPrefix(s[i:], "://"):
			f = urlPassword(s, i+len("://"))
		case c == ':' || c == '=':
			f, next = assignment(s, i)
		case c == '-' && blank.has(at(s, i-1)) && (at(s, i+1) == '-' || at(s, i+1) == 'u'):
			f, next = option(s, i)
		case c == 'B' && strings.HasPrefix(s[i:], "Bearer "):
			f, next = headerValue(s, i+len("Bearer "), true)
		default:
			continue
		}
		if f.End > f.Start {
			found = append(found, f)
		}
		if rereads -= max(0, next-i); rereads < 0 {
			i = max(i, next-1)
		}
		i = max(i, f.End-1)
	}
	return found
}

// nameBefore returns the bounds of the name left of the operator at s[op], as
// in NAME=, name :=, "name": and env["NAME"] =.
func nameBefore(s string, op int) (start, end int) {
	if at(s, op-1) == ':' || at(s, op-1) == '?' {
		op--
	}
	end = skipBack(s, op, blank, maxPadding)
	if at(s, end-1) == ']' && quote.has(at(s, end-2)) {
		end--
	}
	if quote.has(at(s, end-1)) {
		if end--; at(s, end-1) == '\\' {
			end--
		}
	}
	return min(afterEscape(s[:end], skipBack(s, end, word|dash, maxNameLength)), end), end
}

// assignment judges the value right of the operator at s[op]. It also returns
// how far it has read.
func assignment(s string, op int) (f Finding, next int) {
	from, to := nameBefore(s, op)
	name := s[from:to]
	if !mayBeSensitive(name) || s[op] == at(s, op+1) || maskLength(s[max(0, from-1):]) > 0 {
		return f, op
	}
	level := sensitivityOf(name)
	if level == harmless {
		return f, op
	}
	start := op + 1
	if at(s, start) == '=' || at(s, start) == '>' {
		start++
	}
	start = skip(s[:min(len(s), start+maxPadding)], start, blank)
	if strings.HasSuffix(strings.ToLower(name), "authorization") {
		return afterScheme(s, start)
	}
	tight := s[op] == '=' && to == op && start == op+1
	shell := tight && only(name, upper|digit|underscore)
	v := readValue(s, start, shell)
	v.level, v.shell = level, shell
	v.literal = v.literal || shell || tight && strings.IndexByte("?&;", at(s, from-1)) >= 0 || tight && strings.HasPrefix(name, "--")
	v.setting = only(name, upper|digit|underscore) || startsLine(s, from) && endsLine(s, v.end)
	return v.finding(s, name), v.end
}

// mayBeSensitive spares most names the full test, going by their last letters.
func mayBeSensitive(name string) bool {
	if len(name) < 3 {
		return false
	}
	if only(name, upper|digit|underscore) || digit.has(name[len(name)-1]) && len(name) > 5 {
		return letter.has(name[0]) || letter.has(name[1])
	}
	end := name[len(name)-3:]
	switch string([]byte{end[0] | 0x20, end[1] | 0x20, end[2] | 0x20}) {
	case "key", "eys", "ken", "ret", "ord", "swd", "pwd", "ass", "ase", "uth", "ion", "als", "ial", "eds", "pat", "ata", "rod", "dev", "lue":
		return true
	}
	return false
}

// startsLine allows for what tools put before a line: a path, a number, a diff's sign.
func startsLine(s string, i int) bool {
	i = skipBack(s, skipBack(s, i, nameChar|quote, maxNameLength), blank|dash, maxNameLength)
	return i == 0 || strings.IndexByte("\n\r|:+#>", s[i-1]) >= 0 || digit.has(s[i-1])
}

func endsLine(s string, i int) bool {
	i = skip(s[:min(len(s), i+maxPadding)], i, blank|quote)
	return i == len(s) || newline.has(s[i]) || s[i] == '#'
}

// readValue reads the quoted string or the bare word at s[i].
func readValue(s string, i int, shell bool) value {
	s = s[:min(len(s), i+maxValueLength)]
	closer := ""
	if quote.has(at(s, i)) && s[i] != '`' {
		closer = s[i : i+1]
	} else if at(s, i) == '\\' && at(s, i+1) == '"' {
		closer = `\"`
	}
	start := i + len(closer)
	end := start
	if closer != "" {
		for end < len(s) && !newline.has(s[end]) && !strings.HasPrefix(s[end:], closer) {
			if s[end] == '\\' && end+1 < len(s) && !newline.has(s[end+1]) {
				end++
			}
			end++
		}
		closed := strings.HasPrefix(s[end:], closer)
		return value{text: s[start:end], start: start, end: end, literal: closed || end == len(s), open: !closed && end == len(s)}
	}
	stops := `\&;,`
	if shell {
		stops = `\`
	}
	for end < len(s) && s[end] > ' ' && !quote.has(s[end]) && strings.IndexByte(stops, s[end]) < 0 {
		end++
	}
	text := strings.TrimRight(s[start:end], ";,.")
	if !strings.ContainsAny(text, "({[") {
		text = strings.TrimRight(text, ")}]")
	}
	return value{text: text, start: start, end: start + len(text)}
}

// option judges the argument of --password, --token and the like, and of curl's -u.
func option(s string, i int) (f Finding, next int) {
	end := skip(s[:min(len(s), i+maxNameLength)], i, word|dash)
	name := s[i:end]
	if at(s, end) != ' ' {
		return f, i
	}
	if name == "-u" || name == "--user" {
		v := readValue(s, end+1, true)
		user, secret, _ := strings.Cut(v.text, ":")
		if !strings.Contains(s[max(0, i-256):i], "curl") || !plausiblePassword(user, secret) {
			return f, v.end
		}
		return Finding{Start: v.end - len(secret), End: v.end, Name: "PASSWORD", Rule: RuleURLPassword}, v.end
	}
	if !strings.HasPrefix(name, "--") || !mayBeSensitive(name) {
		return f, i
	}
	v := readValue(s, end+1, true)
	v.level, v.setting = sensitivityOf(name), true
	return v.finding(s, name), v.end
}

// afterScheme judges an Authorization header's value, which starts at s[i].
func afterScheme(s string, i int) (Finding, int) {
	if at(s, i) == '\\' {
		i++
	}
	i = skip(s[:min(len(s), i+1)], i, quote)
	if end := skip(s[:min(len(s), i+12)], i, letter|dash); end > i && at(s, end) == ' ' {
		return headerValue(s, end+1, false)
	}
	return headerValue(s, i, false)
}

// headerValue judges a credential. The word Bearer alone also occurs in prose,
// so what follows it must be longer.
func headerValue(s string, start int, inProse bool) (f Finding, next int) {
	text := strings.TrimRight(s[start:skip(s, start, keyChar)], ".:")
	if len(text) >= 12 && (!inProse || len(text) >= 20) && generated(text) && !placeholder(text) {
		f = Finding{Start: start, End: start + len(text), Name: "AUTH_TOKEN", Rule: RuleHeader}
	}
	return f, start + len(text)
}

// urlPassword finds the password in the authority that starts at s[start].
func urlPassword(s string, start int) Finding {
	const maxAuthority = 512
	authority := s[start:min(len(s), start+maxAuthority)]
	if end := strings.IndexAny(authority, "/ \t\r\n\"`"); end >= 0 {
		authority = authority[:end]
	}
	host := strings.LastIndexByte(authority, '@')
	if host < 0 {
		return Finding{}
	}
	user, secret, hasPassword := strings.Cut(authority[:host], ":")
	if !hasPassword || strings.ContainsAny(user, `[(\`) || !plausiblePassword(user, secret) {
		return Finding{}
	}
	scheme, _, _ := strings.Cut(s[skipBack(s, start-3, alnum|plusSlash, 24):start-3], "+")
	if strings.HasPrefix(scheme, "http") || !only(scheme, lower) {
		scheme = ""
	}
	name := strings.ToUpper(cmp.Or(scheme, "url")) + "_PASSWORD"
	return Finding{Start: start + host - len(secret), End: start + host, Name: name, Rule: RuleURLPassword}
}
