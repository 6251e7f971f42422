package redact

import (
	"regexp"
	"strings"
	"sync"
)

//go:generate sh -c "go mod download github.com/zricethezav/gitleaks/v8@v8.30.1 && go run ./gen $(go env GOMODCACHE)/github.com/zricethezav/gitleaks/v8@v8.30.1"

// A rule describes one vendor's keys.
type rule struct {
	id                string
	keywords          string // in lower case, with spaces between; one is in or just before every match
	shortest, longest int    // of a match; longest is 0 if there is no limit
	entropy           float64
	group             int  // of the secret; by default the first that matched, else the whole match
	loose             bool // the pattern also fits names, so the secret must look generated
	pattern, allow    pattern
}

// A pattern is compiled when it is first needed. Most never are.
type pattern struct {
	source string
	once   sync.Once
	re     *regexp.Regexp
}

func (p *pattern) compiled() *regexp.Regexp {
	p.once.Do(func() { p.re = regexp.MustCompile(p.source) })
	return p.re
}

const (
	minKeyLength = 14 // the shortest run of key characters that any rule matches
	maxLead      = 96 // how far a match can start before its keyword
	maxLabelGap  = 48 // how far a vendor's name can stand before its key
)

// findShapes applies the rules. Only long runs of key characters can be keys,
// so it looks for keywords in and just before those.
func findShapes(found []Finding, s string) []Finding {
	var search shapeSearch
	// Any long enough run holds one of the bytes probed.
	for i := minKeyLength - 1; i < len(s); i += minKeyLength {
		if !keyChar.has(s[i]) {
			continue
		}
		start, end := skipBack(s, i, keyChar, minKeyLength), skip(s, i, keyChar)
		if end-start >= minKeyLength && mayHoldKey(s[start:end]) {
			found = search.run(found, s, afterEscape(s, start), end)
		}
		i = end
	}
	return found
}

// mayHoldKey rules out most paths and dotted names.
func mayHoldKey(run string) bool {
	kinds := classesIn(run)
	return kinds&digit != 0 || kinds&upper != 0 && kinds&(dash|underscore) != 0 || longestRun(run, letter) >= 16
}

// afterEscape passes the tail of an escape (\n, %20, a colour code), which
// would otherwise seem to be the start of the word at s[i].
func afterEscape(s string, i int) int {
	switch at(s, i-1) {
	case '\\':
		if strings.IndexByte("nrt", at(s, i)) >= 0 {
			return i + 1
		}
	case '%':
		if digit.has(at(s, i)) && alnum.has(at(s, i+1)) {
			return i + 2
		}
	case '[', ';':
		if end := skip(s, i, digit); end > i && at(s, end) == 'm' {
			return end + 1
		}
	}
	return i
}

type shapeSearch struct {
	// done says up to where each rule's keywords have been dealt with, which
	// keeps text that is full of keywords from being read over and over.
	done map[*rule]int
}

// run applies the rules whose keywords are in or before the run s[start:end].
func (search *shapeSearch) run(found []Finding, s string, start, end int) []Finding {
	index := keywords()
	for i := lineStart(s, start, maxLabelGap); i+3 <= end; i++ {
		if !index.mayStart(s[i], s[i+1], s[i+2]) {
			continue
		}
		for _, k := range index.startingWith(s[i], s[i+1]) {
			if !k.isAt(s[:end], i, i == start) {
				continue
			}
			r, hit := k.rule, max(i, start)
			from, to, done := max(start, hit-maxLead), end, end
			if r.labelled() {
				from = lineStart(s, i, maxLead)
			}
			if r.longest > 0 && hit+2*r.longest < end {
				to, done = hit+2*r.longest, hit+r.longest
			}
			if to-from < r.shortest-1 || hit < search.done[r] {
				continue
			}
			if search.done == nil {
				search.done = map[*rule]int{}
			}
			search.done[r] = done
			found = r.apply(found, s, from, to)
		}
	}
	return found
}

// labelled reports whether the rule matches a vendor's name, an operator and a
// value, rather than a key alone.
func (r *rule) labelled() bool { return strings.Contains(r.pattern.source, `|=>|`) }

func (r *rule) apply(found []Finding, s string, from, to int) []Finding {
	for _, match := range r.pattern.compiled().FindAllStringSubmatchIndex(s[from:to], -1) {
		start, end := r.secretIn(match)
		start, end = from+start, from+end
		if !r.accepts(s[start:end]) || insideBase64(s, start, end) {
			continue
		}
		// Vendors lengthen their keys; the rest of the word goes too.
		end = skip(s[:min(len(s), end+maxLead)], end, word|dash)
		for s[end-1] == '.' {
			end--
		}
		found = append(found, Finding{Start: start, End: end, Name: usualName(r.id), Rule: r.id})
	}
	return found
}

func (r *rule) secretIn(match []int) (start, end int) {
	for i := 2 * max(r.group, 1); i < len(match); i += 2 {
		if match[i] < match[i+1] {
			return match[i], match[i+1]
		}
	}
	return match[0], match[1]
}

func (r *rule) accepts(secret string) bool {
	switch folded := strings.ToLower(secret); {
	case entropy(secret) <= max(r.entropy, 1), strings.Contains(folded, "xxxxxx"):
		return false
	case r.loose:
		return generated(secret) || humps(secret) > 0 && !wordy(secret[strings.LastIndexAny(secret[:12], "-_")+1:])
	case r.labelled() && classesIn(secret)&digit == 0 && !choppy(secret):
		return false // a variable that happens to have the length of a key
	case strings.Contains(folded, "abcdefghijklmnopqrstuvwxyz"):
		return false
	}
	return r.allow.source == "" || !r.allow.compiled().MatchString(secret)
}

// insideBase64 recognises a match that is only a chance stretch of encoded data.
func insideBase64(s string, start, end int) bool {
	const reach = 64
	if !only(s[start:end], alnum|plusSlash) {
		return false
	}
	before := s[skipBack(s, start, alnum|plusSlash, reach):start]
	after := s[end:skip(s[:min(len(s), end+reach)], end, alnum|plusSlash)]
	return len(before) > 1 && strings.HasSuffix(before, "+") || len(before)+len(after) >= 12 && choppy(before+after)
}
