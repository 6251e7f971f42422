package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/internal/app"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/skill/vet"
	"github.com/assay-agent/assay/internal/text"
)

// quoted sets someone else's words apart, so that they cannot pass for Assay's.
const quoted = "  | "

// showOffer puts what matters most last, where the question is.
func (c *console) showOffer(o *app.Offer, full bool) {
	if !c.json {
		if full {
			c.printDiff(o.Diff)
		} else {
			c.printf("%s", text.Indent(strings.TrimSpace(o.Text), quoted))
		}
		c.printf("\n%s:", text.Count(len(o.Files), "file"))
		c.showFiles(o.Files)
		c.showCases(&c.out, waiting(o.Cases))
		c.printf("\nSkill:   %s, version %s\nSource:  %s", o.Name, text.Head(o.Version, shortVersion), o.Source)
		if o.Commit != "" {
			c.printf("Commit:  %s", o.Commit)
		}
		c.printf("Hash:    %s", o.Hash)
		c.showSeals(o.Seals)
		c.showFindings(o.Findings)
	}
	for _, note := range o.Notes {
		c.notice(note)
	}
	if c.json && len(o.Findings) > 0 {
		c.notice(fmt.Sprintf("The scan of %s has %s.", o.Name, text.Count(len(o.Findings), "finding")))
	}
	if o.Edited {
		c.line(&c.err, red, "WARNING: this replaces edits made here to "+o.Name+". They stay in its history, and `assay skills rollback "+o.ID+"` brings them back.")
	}
	if o.SignerChange != "" {
		c.line(&c.err, red, "WARNING: THE SIGNER HAS CHANGED. "+o.SignerChange+" Someone else may have taken over its source.")
	}
}

func (c *console) showCurrent(o *app.Offer) {
	if o.Edited {
		c.progress(o.Name + " is up to date with its source, and your edits stay. --overwrite would replace them.")
	} else {
		c.progress(o.Name + " is up to date.")
	}
}

func (c *console) showTaken(o *app.Offer) {
	if !c.json {
		c.printf("%s is %s. It is %s.", o.Name, o.Status, o.Tier)
	}
}

func (c *console) showFiles(files []app.SharedFile) {
	for _, file := range files {
		c.printf("  %9d  %s", file.Bytes, file.Path)
	}
}

func (c *console) showSeals(seals share.Seals) {
	who := func(s share.Signature) string {
		if s.Trusted {
			return s.Name + ", whom you trust (" + s.Fingerprint + ")"
		}
		return "a key that is not among your trusted signers (" + s.Fingerprint + ")"
	}
	for _, signature := range seals.Signatures {
		c.printf("Signed:  by %s", who(signature))
	}
	if len(seals.Signatures) == 0 {
		c.printf("Signed:  by nobody")
	} else {
		c.printf("         A signature says who, not that it works.")
	}
	for _, review := range seals.Reviews {
		if review.Current {
			c.printf("Review:  by %s, dated %s\n%s", who(review.Signature), review.Date, text.Indent(review.Text, quoted))
		} else {
			c.printf("Review:  by %s, of another version, so it does not count", who(review.Signature))
		}
	}
}

// showFindings limits each kind on its own, so that a flood of one cannot hide another.
func (c *console) showFindings(findings []vet.Finding) {
	const mostOfAKind = 25
	if len(findings) == 0 {
		c.printf("Scan:    nothing found, which does not make it safe")
		return
	}
	c.printf("Scan:    %s", text.Count(len(findings), "finding"))
	shown, left := map[vet.Kind]int{}, 0
	for _, f := range findings {
		if shown[f.Kind]++; shown[f.Kind] > mostOfAKind {
			left++
			continue
		}
		if f.Line > 0 {
			f.File += ":" + strconv.Itoa(f.Line)
		}
		c.line(&c.out, yellow, "  ! "+f.File+" "+f.Detail)
	}
	if left > 0 {
		c.line(&c.out, yellow, fmt.Sprintf("  ! and %d more of these kinds, which --json lists", left))
	}
}
