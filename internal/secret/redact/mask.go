package redact

import "strings"

const maskOpen = "[secret:"

// Mask returns what stands in for the secret with this name.
func Mask(name string) string { return maskOpen + name + "]" }

// MaskedName returns the name in the first mask in s, if there is one.
func MaskedName(s string) (name string, ok bool) {
	for {
		i := strings.Index(s, maskOpen)
		if i < 0 {
			return "", false
		}
		if n := maskLength(s[i:]); n > 0 {
			return s[i+len(maskOpen) : i+n-1], true
		}
		s = s[i+len(maskOpen):]
	}
}

// maskLength measures the mask at the start of s, if there is one.
func maskLength(s string) int {
	if !strings.HasPrefix(s, maskOpen) {
		return 0
	}
	end := skip(s[:min(len(s), len(maskOpen)+maxNameLength)], len(maskOpen), word)
	if end == len(maskOpen) || at(s, end) != ']' {
		return 0
	}
	return end + 1
}

// withinMask keeps masks from being masked again. A key that is merely dressed
// as a mask is still a finding.
func withinMask(s string, f Finding) bool {
	from := max(0, f.Start-len(maskOpen)-maxNameLength)
	open := strings.LastIndexByte(s[from:f.Start+1], '[')
	if open < 0 {
		return false
	}
	open += from
	end := open + maskLength(s[open:])
	return f.End <= end && !holdsKey(s[open:end])
}

// masked returns s[from:to] with the findings in it replaced.
func masked(s string, found []Finding, from, to int) string {
	var out strings.Builder
	out.Grow(to - from)
	for _, f := range found {
		start, end := max(f.Start, from), min(f.End, to)
		if start >= end {
			continue
		}
		out.WriteString(s[from:start])
		maskLines(&out, s[start:end], Mask(f.Name))
		from = end
	}
	out.WriteString(s[from:to])
	return out.String()
}

// maskLines keeps the secret's line ends, and the numbers and indents of its lines.
func maskLines(out *strings.Builder, secret, mask string) {
	first := true
	for line := range strings.Lines(secret) {
		body, margin := strings.TrimRight(line, "\r\n"), 0
		if !first {
			margin = skipMargin(body, 0)
		}
		out.WriteString(body[:margin])
		if margin < len(body) {
			out.WriteString(mask)
		}
		out.WriteString(line[len(body):])
		first = false
	}
}

// skipMargin passes the indent and the line number, if any, of the line at s[i].
func skipMargin(s string, i int) int {
	const maxMargin = 32
	s = s[:min(len(s), i+maxMargin)]
	i = skip(s, i, blank)
	if end := skip(s, i, digit); end > i && end-i < 8 && (at(s, end) == '|' || at(s, end) == '\t') {
		i = skip(s, end+1, blank)
	}
	return i
}
