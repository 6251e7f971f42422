// Package claims holds a final answer against the record of what was done.
//
// It finds statements that tests, a build or a linter succeeded, and statements
// about files, commits and web addresses, and returns those that no step bears
// out. It reads English, calls no model, and keeps quiet when unsure.
package claims

import (
	"slices"
	"time"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

// Limits on what is read and returned.
const (
	MaxAnswerBytes = 64 << 10
	MaxClaims      = 10

	quoteRunes = 100
)

// Record is what an answer is held against.
type Record struct {
	Earlier []tool.Step // those of the conversation's earlier turns
	Steps   []tool.Step // this turn's, with their Effects
	Folder  string      // where relative paths start
	Since   time.Time   // when the conversation began

	// Seen reports whether s occurs in the user's words or in a successful
	// result of an earlier turn. It may be nil.
	Seen func(s string) bool
}

// Claim is a statement that nothing in the record supports.
type Claim struct {
	Text string // a short quotation from the answer
	Why  string // what is missing, as a clause
}

// Unsupported returns the claims in answer that r does not bear out, in order.
func Unsupported(answer string, r Record) []Claim {
	r.Steps = settled(slices.Concat(r.Earlier, r.Steps))
	e := &evidence{Record: r, parsed: map[int][]shellscan.Command{}}
	var claims []Claim
	for _, c := range clauses(text.Head(prose(answer), MaxAnswerBytes)) {
		for _, claim := range slices.Concat(e.checkClaims(c), e.fileClaims(c), e.gitClaims(c), e.urlClaims(c)) {
			claim.Text = text.Line(claim.Text, quoteRunes)
			if !slices.ContainsFunc(claims, func(old Claim) bool { return old.Why == claim.Why }) {
				claims = append(claims, claim)
			}
			if len(claims) == MaxClaims {
				return claims
			}
		}
	}
	return claims
}
