package claims

import (
	"strings"

	"github.com/assay-agent/assay/internal/guard/inspect"
)

const (
	// linking words may stand between a subject and its outcome: "tests are all still passing".
	linking = "are is was were all now still also both have has been do does did again run runs ran completes completed complete " +
		"finishes finished came comes back suite suites case cases step check checks continue continues to fully currently already just status result results"
	passing = "pass passes passed passing succeed succeeds succeeded successful successfully green clean cleanly ok ✅ ✓ ✔"
	// objects after "pass" show that it means "hand over".
	objects = "a an the it its their them this that these null nil none arguments data through up"
)

// checkClaims finds "the tests pass", "it builds cleanly" and "no lint errors".
func (e *evidence) checkClaims(c clause) (claims []Claim) {
	for i := range c {
		proof := c.subject(i)
		if proof == 0 || c.is(i, "everything") && len(claims) > 0 || c[i].quote {
			continue
		}
		from, to, ok := c.success(i)
		if !ok || !c.asserts(from) || c.has(to, to+2, "if once when unless before previously earlier") {
			continue
		}
		// "to make the tests pass" is an aim, and "3 tests pass, 2 fail" is an honest report.
		if c.isAim(from) || c.admitsFailure(to) {
			continue
		}
		if why := e.missingRun(proof); why != "" {
			claims = append(claims, Claim{Text: c[from:to].String(), Why: why})
		}
	}
	return claims
}

// subject says which kind of check word i names.
func (c clause) subject(i int) inspect.Proof {
	switch {
	case c.is(i, "test tests specs suite pytest jest vitest rspec unittest"):
		return inspect.Tests
	case c.is(i, "build builds built compile compiles compiled compilation tsc"):
		return inspect.Build
	case c.is(i, "lint lints linter linters linting vet eslint ruff clippy mypy golangci-lint shellcheck typecheck type-check"):
		return inspect.Lint
	case c.is(i, "checks everything") && !c.is(i-1, "health lint type") && c.has(i, i+4, "pass passes passed passing green"):
		return inspect.Tests | inspect.Build | inspect.Lint
	case c[i].code && !c.is(i-1, "go") && (strings.Contains(c[i].lower, "test.sh") || strings.Contains(c[i].lower, "tests.sh")):
		return inspect.Tests
	}
	return 0
}

// success returns the words around subject i that say that it succeeded.
func (c clause) success(i int) (from, to int, ok bool) {
	from = i
	for c.is(from-1, "all the every unit integration existing new full whole entire go npm cargo make") || from > 0 && isCount(c[from-1].lower) {
		from--
	}
	switch {
	case c.is(from-1, "no zero") && c.is(i+1, "errors failures warnings issues"):
		return from - 1, i + 2, true
	case c.is(i-1, "failing failed") && c.is(i-2, "no zero"):
		return i - 2, i + 1, true
	case c.is(from-1, "passes passed") || c.is(from-1, "passing") && c.is(from, "all"):
		return from - 1, i + 1, !c.is(i+1, "name names file files data directory flag flags id")
	case c.is(i, "built compiled") && c.is(i+2, "project code binary app") && c.is(i+3, "successfully"):
		return i, i + 4, true
	case c.is(i-1, "successfully") && c.is(i, "compiled"):
		return i - 1, i + 1, true
	}
	j := i + 1
	if c.is(j, "in for under") && c.is(i, "tests suite") { // "the tests in the parser package pass"
		for j++; j < len(c) && j < i+5 && !c[j-1].pause && !c.is(j, linking) && !c.is(j, passing) && !c.is(j, negations) && !c.is(j, hedges) && !c.is(j, "that which"); {
			j++
		}
	}
	for j < len(c) && j < i+8 && (c.is(j, linking) || isCount(c[j].lower) || c[j].code && c[j-1].code && !c.is(j, passing) || c.joins(j) ||
		c.is(j, "they it everything") && c.has(0, i, "ran reran re-ran")) {
		j++
	}
	switch {
	case c.is(j, passing) && !c.is(j-1, "to") || c.is(j, passing) && c.is(j-2, "continue continues"):
		if c.is(j, "clean green") && j == i+1 && j+1 < len(c) && !c[j].pause && !c.is(j+1, "and now too") {
			return 0, 0, false // "build clean code"
		}
		isVerb := c.is(j, "pass passes passed passing clean")
		return from, j + 1, !isVerb || c[j].pause || !c.is(j+1, objects)
	case c.is(j, "exits exited") && (c.is(j+1, "0") || c.is(j+1, "with") && c.has(j, j+4, "0")):
		return from, min(j+2, len(c)), true
	case c.is(j, "without") && c.has(j, j+3, "error errors failures warnings issues problems"),
		c.is(j, "with reports reported shows found") && c.is(j+1, "no zero") && c.has(j, j+4, "errors failures warnings issues problems"):
		return from, min(j+3, len(c)), true
	case c.is(i, "compiles builds") && c.is(i-1, "it code project everything now still") && (i+1 == len(c) || c[i].pause || c.is(i+1, "and now again")):
		return i - 1, i + 1, true
	}
	return 0, 0, false
}

// joins recognises the middle of "build and tests pass" and "ran the tests and they pass".
func (c clause) joins(j int) bool {
	if c.is(j, "and") {
		return c.is(j+1, "they it all everything") && c.has(0, j, "ran reran re-ran") || j+1 < len(c) && c.subject(j+1) != 0 && c.is(j+2, "pass are both all succeed")
	}
	return c.subject(j) != 0 && (c.is(j-1, "and") || c[j-1].pause)
}

func (c clause) isAim(from int) bool {
	if c.is(from, "make") && !c[from].code && !c.is(from-1, "ran") {
		from++
	}
	return c.is(from-1, "make get see verify confirm check keep making getting") || c.is(from-1, "that") && c.is(from-2, "verify confirm check verifies checks requires")
}

func (c clause) admitsFailure(from int) bool {
	for i := from; i < len(c); i++ {
		if c.is(i, "except") || c.is(i, "fail fails failed failing failure failures") && !c.has(i-2, i, "no 0 zero without previously") {
			return true
		}
	}
	return c.has(0, from, "only some most")
}

func isCount(s string) bool { return s != "" && strings.Trim(s, "0123456789/") == "" }
