package checkup

import (
	"regexp"
	"sync"

	"github.com/assay-agent/assay/internal/learn"
)

type lessonWordings struct{ tool, verdict, scope *regexp.Regexp }

// The lesson screen can afford to doubt every such claim, since it has the turn's
// record. A report cannot, so it wants a tool that is written off with no reservation.
var lessonWords = sync.OnceValue(func() lessonWordings {
	const (
		code  = "`[a-z][\\w .-]*`"
		named = `(?:web|browser|image|vision|execute|session|delegate|search|read|write|skill|mcp)_\w+|browser|terminal|web search|docker|sudo|git|curl|pip|npm|ssh|playwright`
	)
	return lessonWordings{
		tool: regexp.MustCompile(`(?i)(?:^|[:;—] |\bthat )\W*?(?:the )?(?:` + code + `(?: tools?| command| CLI)?|(?:[\w-]+ ){1,2}(?:tools?|command|CLI)|` + named + `)[* ]+$|` +
			`(?:don['’]t|do not|never) use (?:the )?(?:` + code + `|` + named + `)(?: tools?)?\W+(?:because |since |as )?it $`),
		verdict: regexp.MustCompile(`(?i)\bwork|broken|unavailable|t available|cannot be used`),
		scope:   regexp.MustCompile(`(?i)^[* ]*(?:$|[.,;:!(—–-]|here\b|at all\b|any ?more\b|and\b|so\b|(?:in|on) (?:this|our|my) )`),
	}
})

// lessonsIn finds the lines of a text, which starts on line first of its file, that write a tool off.
func lessonsIn(subject, path, body string, first int) (items []Item) {
	for _, claim := range learn.Claims(body) {
		says := lessonWords()
		if says.verdict.MatchString(claim.Verdict) && says.tool.MatchString(claim.Before) && says.scope.MatchString(claim.After) {
			line := first + claim.Line
			if len(items) == 0 || items[len(items)-1].Line != line {
				items = append(items, Item{Subject: subject, Path: path, Line: line, Quote: claim.Whole, Command: edit(path, line)})
			}
		}
	}
	return items
}
