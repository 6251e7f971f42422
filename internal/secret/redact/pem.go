package redact

import "strings"

const (
	pemLabel   = "PRIVATE KEY"
	minPEMLine = 40  // base64 characters in a full line of the body
	maxPEMGap  = 256 // bytes between such lines: headers, line numbers, paths, quotes
)

// A marker is the BEGIN or END line of a private key.
type marker struct {
	start, end int
	begins     bool
}

// nextMarker returns the first marker whose label is at or after s[from].
func nextMarker(s string, from int) (marker, bool) {
	for {
		i := strings.Index(s[from:], pemLabel)
		if i < 0 {
			return marker{}, false
		}
		i += from
		from = i + len(pemLabel)
		start, end := skipBack(s, i, upper|digit|blank, 40), from
		if strings.HasPrefix(s[end:], " BLOCK") {
			end += len(" BLOCK")
		}
		begins := strings.HasPrefix(s[start:], "BEGIN ")
		if (begins || strings.HasPrefix(s[start:], "END ")) && strings.HasSuffix(s[:start], "-----") && strings.HasPrefix(s[end:], "-----") {
			return marker{start - 5, end + 5, begins}, true
		}
	}
}

// findPrivateKeys finds key blocks, including those that have lost one end. It
// follows the long base64 lines, whatever else shares a line with them.
func findPrivateKeys(found []Finding, s string) []Finding {
	floor := 0
	m, ok := nextMarker(s, 0)
	for ok {
		next, more := nextMarker(s, m.end)
		start, end := m.start, m.end
		if m.begins {
			limit := len(s)
			if more {
				limit = max(next.start, m.end)
			}
			end = bodyEnd(s[:limit], m.end)
			if end > m.end && more && !next.begins && bridges(s[end:limit], 3) {
				end = next.end
				next, more = nextMarker(s, end)
			} else if end > m.end {
				end = cutLineEnd(s[:limit], end)
			}
		} else if floor < m.start {
			start = floor + bodyStart(s[floor:m.start])
		}
		if start < m.start || end > m.end {
			found = append(found, Finding{Start: start, End: end, Name: "PRIVATE_KEY", Rule: RulePrivateKey})
		}
		floor, m, ok = end, next, more
	}
	return found
}

func bridges(gap string, lineEnds int) bool {
	return len(gap) <= maxPEMGap && strings.Count(gap, "\n") <= lineEnds
}

func isBodyLine(run string) bool {
	return len(run) >= minPEMLine && classesIn(run)&upper != 0 && (choppy(run) || strings.Contains(run, "AAAA"))
}

// maxHeaderLines is how many line ends may come between BEGIN and the body.
const maxHeaderLines = 5

// bodyEnd returns the end of the last full line of the body after s[:from].
func bodyEnd(s string, from int) int {
	end, lineEnds := from, maxHeaderLines
	for i := from; i < len(s) && i-end <= maxPEMGap; i++ {
		runEnd := skip(s, i, base64ed)
		if isBodyLine(s[i:runEnd]) {
			if !bridges(s[end:i], lineEnds) {
				break
			}
			end, lineEnds = runEnd, 1
		}
		i = runEnd
	}
	return end
}

// cutLineEnd takes in a short line after the body, left by a cut.
func cutLineEnd(s string, end int) int {
	start := end + len(`\n`)
	if newline.has(at(s, end)) {
		start = afterBreak(s, end)
	} else if !strings.HasPrefix(s[end:], `\n`) {
		return end
	}
	if stop := skip(s, start, base64ed); stop > start && (stop == len(s) || choppy(s[start:stop])) {
		return stop
	}
	return end
}

// bodyStart returns where the body that s ends with begins, or len(s).
func bodyStart(s string) int {
	start, lineEnds := len(s), 3
	for i := len(s); i > 0 && start-i <= maxPEMGap; i-- {
		runStart := skipBack(s, i, base64ed, i)
		if isBodyLine(s[runStart:i]) {
			if !bridges(s[i:start], lineEnds) {
				break
			}
			start, lineEnds = runStart, 1
		}
		i = runStart
	}
	if at(s, start-1) == '\\' {
		return afterEscape(s, start)
	}
	// The first line may have been cut short.
	end := skipBack(s, start, newline, 2)
	if cut := skipBack(s, end, base64ed, minPEMLine); start < len(s) && end < start && cut < end && (cut == 0 || choppy(s[cut:end])) {
		return cut
	}
	return start
}
