package claims

import (
	"github.com/assay-agent/assay/internal/guard/shellscan"
)

const (
	writing = "created wrote written saved generated added updated modified edited changed patched fixed rewrote rewritten " +
		"refactored appended exported implemented deleted removed renamed"
	holding = "contains holds defines lists has includes shows says"
)

// fileClaims finds "I created X", "X was updated" and "X contains ...".
func (e *evidence) fileClaims(c clause) (claims []Claim) {
	for i, w := range c {
		name, ok := fileName(w)
		saved := c.saver(i)
		if !ok && (saved < 0 || !isRootedPath(name)) {
			continue
		}
		if c.pointsTo(i) && e.missingFile(name) != "" {
			claims = append(claims, Claim{Text: c[:i+1].String(), Why: e.missingFile(name)})
			continue
		}
		if !c.asserts(i) {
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
		case saved >= 0 && (!c.is(i-1, "in") || !c.is(saved-1, "is are")): // which may only say how a program works
			if from = max(saved-3, 0); e.isAbsent(name) {
				why = "no step produced " + name
			}
		case c.is(after, writing) && (after > i+1 || after+1 == len(c)) && !c.has(after, len(c), "by when if whenever each every automatically ago"):
			from, to = i, after+1
			removed := c.is(after, "deleted removed renamed")
			if why = e.missingFile(name); why == "" && c.has(i, after, "been") || why != "" && removed {
				why = e.missingChange(name, removed)
			}
		case c.is(i-1, "in at") && c.is(0, "i i've") && c.has(1, 3, "put placed stored") && !c.has(0, i, "like as that which"):
			from, why = 0, e.missingChange(name, false)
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
			if c.is(j, "that which and like as for from with so because link links reference references call calls path import pointer similar described defined listed mentioned reported found used expected covered") && j != place || j < place-7 {
				return -1
			}
			j--
		}
		// "Fixed the failing test in X" names where the fault showed.
		if c.is(j, "fixed") && c.has(j, place, "test tests failure failures") {
			return -1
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

// pointsTo recognises "you can find the report at X" and "here is the file: X", where X is word i.
func (c clause) pointsTo(i int) bool {
	return c.has(0, i, "report results summary output") && c.is(0, "you you'll") && c.has(1, 3, "find") && c.is(i-1, "at in") ||
		c.is(0, "here here's") && i > 0 && c[i-1].pause && c.is(i-1, "file report")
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
