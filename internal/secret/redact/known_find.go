package redact

import "strings"

// minWrapWidth is the narrowest that tools wrap encoded data: xxd uses 60
// columns, openssl 64 and base64 76.
const minWrapWidth = 60

func (k *knownValues) find(s string) (found []Finding) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.filter == nil {
		return nil
	}
	floor := 0
	for i := k.next(s, 0); i < len(s); i = k.next(s, i+1) {
		f, ok := k.longest(s, i, floor, gram(s[i:]))
		if last := i + gramSize - 1; !ok && newline.has(s[last]) {
			f, ok = k.acrossBreak(s, last, floor)
		}
		if ok {
			found, floor, i = append(found, f), f.End, f.End-1
		}
	}
	return found
}

// next returns the start of the next gram that may be known or that ends a
// line, or len(s). Grams are indexed in adjacent pairs, so it can step over
// every second one, unless some form is a single gram.
func (k *knownValues) next(s string, i int) int {
	filter, skipping := k.filter, !k.singleGram
	for ; i+gramSize <= len(s); i++ {
		g := gram(s[i:])
		if slot, bits := filter.locate(g); *slot&bits == bits || newline.has(byte(g>>56)) {
			return i
		}
		if skipping && !newline.has(at(s, i+gramSize)) {
			i++
		}
	}
	return len(s)
}

// acrossBreak tries the grams that wrapping has split at the line end s[end].
func (k *knownValues) acrossBreak(s string, end, floor int) (Finding, bool) {
	if end-skipBack(s, end, keyChar, minWrapWidth) < minWrapWidth {
		return Finding{}, false
	}
	next := afterBreak(s, end)
	seam := s[end-gramSize+1:end] + s[next:min(len(s), next+gramSize-1)]
	for i := 0; i+gramSize <= len(seam); i++ {
		if f, ok := k.longest(s, end-gramSize+1+i, floor, gram(seam[i:])); ok {
			return f, true
		}
	}
	return Finding{}, false
}

// afterBreak returns where the text goes on after the line end at s[i].
func afterBreak(s string, i int) int {
	if strings.HasPrefix(s[i:], "\r\n") {
		i++
	}
	return skipMargin(s, i+1)
}

// longest returns the longest stretch of any form that has the gram g at s[i].
func (k *knownValues) longest(s string, i, floor int, g uint64) (best Finding, ok bool) {
	if slot, bits := k.filter.locate(g); *slot&bits != bits {
		return best, false
	}
	for _, p := range k.places[g] {
		f := p.form
		start, from := matchBack(s[floor:i], f.text[:p.offset])
		end, matched := matchOn(s, i, f.text[p.offset:])
		start += floor
		to := p.offset + matched
		if !f.telling(from, to) {
			continue
		}
		rule := RuleKnownEncoded
		switch {
		case s[start:end] == f.value:
			rule = RuleKnown
		case f.text == f.value:
			rule = RuleKnownPart
		case f.base64:
			start, end = base64Edges(s, start, end, floor)
		}
		if longer := end - start - (best.End - best.Start); longer > 0 || longer == 0 && rule == RuleKnown {
			l := k.labels[f.value]
			best, ok = Finding{start, end, l.name, rule, l.given}, true
		}
	}
	return best, ok
}

// telling reports whether text[from:to] is enough of the form to mask.
func (f *form) telling(from, to int) bool {
	need := minInnerPart
	if from == 0 || to == len(f.text) {
		need = minFragment
	}
	return to-from == len(f.text) || to-from >= need && min(to, f.privateEnd)-max(from, f.privateStart) >= minPrivatePart
}

// minAfterBreak is how much of a form must follow a line end for the next line
// to count as its continuation, unless the form ends sooner.
const minAfterBreak = 4

// matchOn follows want from s[i], across wrapped lines. It returns where the
// match ends in s and how much of want it covers.
func matchOn(s string, i int, want string) (end, matched int) {
	end = i
	for wrapped := false; ; wrapped = true {
		n := 0
		for matched+n < len(want) && i+n < len(s) && s[i+n] == want[matched+n] {
			n++
		}
		if wrapped && n < min(minAfterBreak, len(want)-matched) {
			return end, matched
		}
		end, matched = i+n, matched+n
		if matched == len(want) || !newline.has(at(s, end)) {
			return end, matched
		}
		i = afterBreak(s, end)
	}
}

// matchBack returns where the common ending of s and want starts in each.
func matchBack(s, want string) (start, from int) {
	start, from = len(s), len(want)
	for start > 0 && from > 0 && s[start-1] == want[from-1] {
		start, from = start-1, from-1
	}
	return start, from
}

// base64Edges takes in the characters that the value shares with its
// neighbours, and the padding.
func base64Edges(s string, start, end, floor int) (int, int) {
	const maxTail = 7 // a shared character, an encoded newline, and padding
	if tail := skip(s[:min(len(s), end+maxTail+1)], end, base64ed); tail-end <= maxTail {
		end = tail
	} else {
		end++
	}
	return skipBack(s, start, alnum|plusSlash, min(1, start-floor)), end
}

// unfinished returns where a value of several words may have begun in s
// without reaching its end yet, or len(s).
func (k *knownValues) unfinished(s string) int {
	k.mu.RLock()
	defer k.mu.RUnlock()
	earliest := len(s)
	for _, text := range k.spaced {
		for i := max(0, len(s)-len(text)+1); i < earliest; i++ {
			if strings.HasPrefix(text, s[i:]) {
				earliest = i
			}
		}
	}
	return earliest
}
