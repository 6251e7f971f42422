// Package redact finds secrets in text and replaces them with masks of the
// form [secret:NAME].
//
// Four detectors work side by side: values that it has been told (known.go),
// the shapes of vendors' keys (rules.go), private key blocks (pem.go), and
// values whose surroundings give them away (context.go). Each takes time
// linear in the text, and none does any work before its first use.
package redact

import (
	"cmp"
	"slices"
	"sync"
)

// A Redactor masks secrets. It is safe for concurrent use.
type Redactor struct {
	known knownValues

	full     func() // nil unless it remembers what it masks
	toldFull sync.Once
}

// New returns a Redactor that knows no values yet.
func New() *Redactor { return &Redactor{} }

// A Finding is a secret at s[Start:End].
type Finding struct {
	Start, End int
	// Name is a valid environment variable name: the known name, else the
	// variable that the secret is assigned to, else the usual one for its kind.
	// Different secrets can get the same name.
	Name string
	// Rule names the detector.
	Rule string
	// Known marks a value given to Know. The text is the value itself only if
	// Rule is RuleKnown.
	Known bool
}

// The rules that callers may need to tell apart. The others name a vendor's format.
const (
	RuleKnown        = "known"
	RuleKnownPart    = "known-fragment"
	RuleKnownEncoded = "known-encoded"
	RulePrivateKey   = "private-key"
	RuleAssignment   = "assignment"
	RuleURLPassword  = "url-password"
	RuleHeader       = "authorization"
)

// Find returns the secrets in s, in order and without overlap.
func (r *Redactor) Find(s string) []Finding {
	if len(s) < MinKnownLength {
		return nil
	}
	// Of findings that cover the same text, the earliest here gives the name.
	found := r.known.find(s)
	found = findPrivateKeys(found, s)
	found = findShapes(found, s)
	found = findByContext(found, s)
	found = merge(slices.DeleteFunc(found, func(f Finding) bool { return withinMask(s, f) }))
	for i, f := range found {
		if !f.Known {
			found[i].Name = cmp.Or(assignedName(s, f.Start), f.Name, "SECRET")
		}
	}
	return found
}

// merge joins findings that overlap, so that no part of either is left showing.
func merge(found []Finding) []Finding {
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	merged := found[:0]
	for _, f := range found {
		if len(merged) == 0 || f.Start >= merged[len(merged)-1].End {
			merged = append(merged, f)
		} else if last := &merged[len(merged)-1]; f.End > last.End {
			last.End = f.End
			if last.Rule == RuleKnown {
				last.Rule = RuleKnownPart
			}
		}
	}
	return merged
}

// maxPasses bounds the passes of Text. A mask can uncover a second secret by
// ending the word that it was glued to; a longer chain has to be contrived.
const maxPasses = 8

// Text returns s with its secrets masked. A secret that spans lines leaves a
// mask on each, so line numbers stay true.
func (r *Redactor) Text(s string) string {
	for range maxPasses {
		found := r.findAndRemember(s)
		if len(found) == 0 {
			break
		}
		s = masked(s, found, 0, len(s))
	}
	return s
}
