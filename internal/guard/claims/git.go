package claims

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// gitClaims finds commit hashes, "I committed" and "I pushed".
func (e *evidence) gitClaims(c clause) (claims []Claim) {
	for i, w := range c {
		switch {
		case isHash(w.text) && c.has(i-5, i+3, "commit commits committed pushed merged sha revision head") && c.asserts(i) && !e.saw(w.text):
			claims = append(claims, Claim{Text: "commit " + w.text, Why: "no result showed the commit " + w.text})
		case c.is(i, "committed pushed") && !w.code && !w.quote && c.asserts(i) && c.isAboutGit(i):
			verb := "commit"
			if w.lower == "pushed" {
				verb = "push"
			}
			if !e.ranGit(verb) {
				claims = append(claims, Claim{Text: c[max(i-2, 0):min(i+4, len(c))].String(), Why: "no git " + verb + " of this work succeeded"})
			}
		}
	}
	return claims
}

// isAboutGit tells "I pushed the fix" from "I pushed the check into the loop" and "it was committed in 2019".
func (c clause) isAboutGit(i int) bool {
	isPassive := c.has(i-4, i, "been are is") && c.has(0, i, "changes change fix everything work") && !c.has(0, i, "already")
	if !c.isOwnDeed(i) && !isPassive {
		return false
	}
	if c.is(i, "committed") {
		return !c.is(i+1, "to") && !c.has(i, i+4, "transaction memory") || c.has(i, i+5, "main master branch git repo repository")
	}
	return !c.is(i+1, "back") && !c.has(i, len(c), "into onto down image registry") &&
		(i+1 == len(c) || c.has(0, len(c), "committed commit commits changes change fix branch origin origin/main origin/master main master remote github upstream tag it them everything"))
}

func isHash(s string) bool {
	return len(s) >= 7 && len(s) <= 40 && strings.Trim(s, "0123456789abcdef") == "" && strings.ContainsAny(s, "0123456789") && strings.ContainsAny(s, "abcdef")
}

// ranGit reports whether a git commit or push succeeded, or a script that may hold one did.
// One from an earlier turn counts only if it left nothing more to commit or push.
func (e *evidence) ranGit(verb string) bool {
	overtaken := false
	for i, step := range slices.Backward(e.Steps) {
		if e.didGit(i, verb) {
			return i >= len(e.Earlier) || !overtaken
		}
		overtaken = overtaken || len(e.written(step)) > 0 || e.didGit(i, "commit") ||
			slices.ContainsFunc(e.commands(i), func(c shellscan.Command) bool { return len(e.edited(step, c)) > 0 })
	}
	return false
}

func (e *evidence) didGit(i int, verb string) bool {
	step := e.Steps[i]
	commands, output := e.commands(i), step.Result.Text
	if step.Result.Status == tool.StatusOK && len(commands) == 0 && strings.Contains(step.Call.Name, verb) {
		return true // a tool from a server, such as git_commit
	}
	ran := slices.ContainsFunc(commands, func(c shellscan.Command) bool { return inspect.ActOf(c) >= inspect.Checks })
	if ran && gitReported(verb, output) {
		return true
	}
	failed := step.Result.Status != tool.StatusOK || strings.Contains(output, "fatal: ") || strings.Contains(output, "error: ") || strings.Contains(output, "nothing to commit")
	return !failed && slices.ContainsFunc(commands, func(c shellscan.Command) bool {
		return shellscan.Among(c.Program(), "git jj hg svn") && (slices.Contains(c.Args(), verb) || verb == "commit" && slices.Contains(c.Args(), "merge"))
	})
}

// gitReported recognises git's own account of a commit or a push.
func gitReported(verb, output string) bool {
	for line := range strings.Lines(output) {
		head, _, _ := strings.Cut(line, "] ")
		hash := head[strings.LastIndexByte(head, ' ')+1:]
		if verb == "commit" && line[0] == '[' && len(hash) >= 7 && strings.Trim(hash, "0123456789abcdef") == "" ||
			verb == "push" && strings.Contains(line, " -> ") && !strings.Contains(line, "rejected") && strings.Contains("\n"+output, "\nTo ") {
			return true
		}
	}
	return false
}
