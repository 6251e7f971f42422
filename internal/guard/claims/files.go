package claims

import (
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	extensions = "go mod sum py pyi js mjs cjs jsx ts tsx rs c h cc cpp hpp java kt rb php swift cs sh bash sql html css scss vue svelte " +
		"json jsonl yaml yml toml ini cfg conf xml csv tsv txt md rst log lock pdf png jpg svg zip gz tar xlsx docx ipynb tf proto parquet pptx jpeg gif mp3 mp4 wav db sqlite tgz"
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
		saved := c.saver(i)
		if !ok && !(saved >= 0 && isRootedPath(name)) || !c.asserts(i) {
			continue
		}
		after := i + 1
		for c.is(after, "file has have been was were is now also successfully") && (!c.is(after, "has") || c.is(after+1, "been now also")) {
			after++
		}
		var why string
		from, to := c.writer(i), i+1
		switch {
		case w.listed:
			from, why = 0, e.missingListed(name, c.is(0, "deleted"))
		case from >= 0:
			why = e.missingChange(name, c.is(from, "deleted removed renamed"))
		case saved >= 0 && !(c.is(i-1, "in") && c.is(saved-1, "is are")): // which may only say how a program works
			if from = max(saved-3, 0); e.isAbsent(name) {
				why = "no step produced " + name
			}
		case c.is(after, writing) && (after > i+1 || after+1 == len(c)) && !c.has(after, len(c), "by when if whenever each every automatically ago"):
			from, to = i, after+1
			removed := c.is(after, "deleted removed renamed")
			if why = e.missingFile(name); why == "" && c.has(i, after, "been") || why != "" && removed {
				why = e.missingChange(name, removed)
			}
		case c.is(i-1, "a an each every") || shellscan.Among(name, conventional): // what such files hold in general
		case c.is(after, holding) && !c.is(after+1, "no not"):
			from, to, why = i, min(after+4, len(c)), e.missingFile(name)
		case c.is(i-1, "in at") && c.is(i-2, "is are available stored saved located"):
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
		if !c.isFile(j) && !c.is(j, "the a an new file files script called named and both empty your") {
			break
		}
	}
	if c.isEntry(j, i) || c.is(i-1, "and") && c.is(i+1, "is was has had already still now stays remains ignores covers needs didn't doesn't "+holding) {
		return -1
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

// isEntry tells "added .env to .gitignore", which writes only a name, from "added a.go to the project".
func (c clause) isEntry(verb, i int) bool {
	for i++; i < len(c) && (c.is(i, "and") || c.isFile(i)); {
		i++
	}
	if !c.is(verb, "added appended removed deleted") || !c.is(i, "to from") {
		return false
	}
	return c.isFile(i+1) || c.isFile(i+2) || c.has(i+1, i+5, "list index ignore gitignore git staging tracking")
}

func (c clause) isFile(i int) bool {
	if i >= len(c) {
		return false
	}
	_, ok := fileName(c[i])
	return ok
}

// saver returns the index of the verb in "saved at X" or "written to: X", where X is word i, or -1.
func (c clause) saver(i int) int {
	if i > 0 && c[i-1].pause && c.is(i-1, "saved created") {
		return i - 1
	}
	if !c.is(i-1, "at to in as under here") || c.has(0, len(c), "by when whenever each every automatically default") {
		return -1
	}
	verb := i - 2
	if c.is(verb, "it them locally successfully") {
		verb--
	}
	if c.is(verb, "saved written exported downloaded") || c.is(verb, "created generated") && c.is(i-1, "at") {
		return verb
	}
	return -1
}

func isRootedPath(name string) bool {
	return strings.HasPrefix(strings.TrimLeft(name, "~."), "/") && len(name) > 2 && !strings.ContainsAny(name, "*?<>{}$")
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
