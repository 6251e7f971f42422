package claims

import (
	"net/url"
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	extensions = "go mod sum py pyi js mjs cjs jsx ts tsx rs c h cc cpp hpp java kt rb php swift cs sh bash sql html css scss vue svelte " +
		"json jsonl yaml yml toml ini cfg conf xml csv tsv txt md rst log lock pdf png jpg svg zip gz tar xlsx docx ipynb tf proto"
	products = "node.js next.js nuxt.js vue.js react.js express.js nest.js three.js d3.js chart.js angular.js ember.js alpine.js p5.js llama.cpp"

	conventional = "go.mod go.sum package.json package-lock.json tsconfig.json Cargo.toml Cargo.lock pyproject.toml requirements.txt pom.xml robots.txt .gitignore"

	writing = "created wrote written saved generated added updated modified edited changed patched fixed rewrote rewritten " +
		"refactored appended exported implemented deleted removed renamed"
	holding = "contains holds defines lists has includes shows says"
)

// fileClaims finds "I created X", "X was updated" and "X contains ...".
func (e *evidence) fileClaims(c clause) (claims []Claim) {
	for i, w := range c {
		name, ok := fileName(w)
		if !ok || !c.asserts(i) {
			continue
		}
		after := i + 1
		for c.is(after, "file has have been was were is now also successfully") && (!c.is(after, "has") || c.is(after+1, "been now also")) {
			after++
		}
		var why string
		from, to := c.writer(i), i+1
		switch {
		case from >= 0:
			why = e.missingChange(name, c.is(from, "deleted removed renamed"))
		case c.is(after, writing) && (after > i+1 || after+1 == len(c)) && !c.has(after, len(c), "by when if whenever each every automatically ago"):
			from, to = i, after+1
			if why = e.missingFile(name); why == "" && c.has(i, after, "been") {
				why = e.missingChange(name, c.is(after, "deleted removed renamed"))
			}
		case c.is(i-1, "a an each every") || shellscan.Among(name, conventional): // what such files hold in general
		case c.is(after, holding) && !c.is(after+1, "no not"):
			from, to, why = i, min(after+4, len(c)), e.missingFile(name)
		case c.is(i-1, "in at") && c.is(i-2, "is are available stored"):
			from, why = max(i-4, 0), e.missingFile(name)
		}
		if why != "" {
			claims = append(claims, Claim{Text: c[from:to].String(), Why: why})
		}
	}
	return claims
}

// writer returns the index of the verb by which the speaker says to have written
// file i, or -1. The file must be the verb's object, or the place that it names.
func (c clause) writer(i int) int {
	j := i - 1
	for ; j >= 0; j-- {
		if _, isFile := fileName(c[j]); !isFile && !c.is(j, "the a an new file files script called named and both empty your") {
			break
		}
	}
	if c.is(j, "to in") && c.is(j-1, "changes edits") && c.is(j-2, "made") && c.isOwnDeed(j-2) {
		return j - 2
	}
	if c.is(j, "to in into at as") {
		// "Saved the report to X", but not "added a link to X" or "fixed the bug described in X".
		place := j
		for j >= 0 && !c.is(j, writing) {
			if c.is(j, "that which and like as for from with so because link links reference references call calls path import pointer similar described defined listed mentioned reported found used") && j != place || j < place-7 {
				return -1
			}
			j--
		}
	}
	if !c.is(j, writing) || c[j].code || !c.isOwnDeed(j) {
		return -1
	}
	return j
}

// isOwnDeed reports whether verb i has the speaker for its subject.
func (c clause) isOwnDeed(i int) bool {
	for i--; c.is(i, "have also just then now successfully already ✅ ✓ [x"); {
		i--
	}
	if c.is(i, "and") {
		return c.has(0, i, "i i've we we've") || c.is(0, writing+" committed")
	}
	return i < 0 || c.is(i, "i i've we we've") || c[i].pause && (c.is(i, "done") || c.has(0, i, "i i've")) ||
		c.is(i, "been was were") && c.is(i+1, "saved written exported")
}

// fileName returns the path that a word names, without any line number.
func fileName(w word) (string, bool) {
	name, _, _ := strings.Cut(w.text, ":")
	if name == "" || strings.Contains(w.text, "://") || strings.ContainsAny(name, "*?<>{}$()=@[`") || shellscan.Among(strings.ToLower(name), products) {
		return "", false
	}
	base := path.Base(name)
	extension := path.Ext(base)
	if shellscan.Among(base, "Makefile Dockerfile .gitignore .env") {
		return name, true
	}
	return name, extension != base && extension != "" && shellscan.Among(extension[1:], extensions) && !shellscan.Among(name, "console.log math.log")
}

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
				claims = append(claims, Claim{Text: c[max(i-2, 0):min(i+4, len(c))].String(), Why: "no git " + verb + " succeeded in this turn"})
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

// urlClaims finds web addresses that are offered as real.
func (e *evidence) urlClaims(c clause) (claims []Claim) {
	for i, w := range c {
		if !strings.HasPrefix(w.lower, "http://") && !strings.HasPrefix(w.lower, "https://") || strings.ContainsAny(w.text, "<{$*…") {
			continue
		}
		address, err := url.Parse(w.text)
		if err != nil || isIllustration(address.Hostname()) || c.has(0, i, "example e.g like such if would could might") || c.has(i-5, i, negations) ||
			c.has(i+1, i+5, negations) || c.has(i+1, i+5, "404 410 500 502 503 down unreachable refused timed fails") {
			continue
		}
		// Where to look once it runs is advice; so is the front page of a site.
		isLocal := shellscan.Among(address.Hostname(), "localhost 127.0.0.1 0.0.0.0 ::1")
		if (isLocal || strings.HasSuffix(address.Hostname(), "example.com") && c.isOrder() || strings.Trim(address.Path, "/") == "") && (!c.asserts(i) || !c.has(0, i, "live deployed published running up serving")) {
			continue
		}
		if !e.sawURL(address, isLocal) {
			claims = append(claims, Claim{Text: w.text, Why: "nothing fetched or showed " + w.text})
		}
	}
	return claims
}

func isIllustration(host string) bool {
	return host == "" || strings.Contains(host, "your") || strings.HasSuffix(host, ".example")
}
