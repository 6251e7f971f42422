package shellscan

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A for loop over at most this many known words is followed once for each.
const maxUnrolled = 8

// place is what a command takes from the constructs around it.
type place struct {
	source      string // the text that positions refer to
	depth       int
	stdin       *Word
	feeders     []string
	status      *syntax.CmdSubst // the substitution that gives a bare assignment its exit status
	hidden      Hiding
	tested      bool // `set -e` does not apply here
	conditional bool
	chained     bool
	loop        bool
	background  bool
	forked      bool
	remote      bool
	wrapped     bool // a program, not the shell, looks up the name, so it is no function
}

func (p place) hide(how Hiding) place {
	p.hidden = how
	return p
}

func (p place) maybe() place {
	p.conditional = true
	return p
}

func (p place) repeated() place {
	p.conditional, p.loop = true, true
	return p
}

func (s *scanner) list(stmts []*syntax.Stmt, at place) {
	for i, stmt := range stmts {
		// Even under `set -e` the shell goes on when the left of && fails.
		if i < len(stmts)-1 && (!s.errexit || at.tested || isAnd(stmt)) {
			s.stmt(stmt, at.hide(BySequence))
		} else {
			s.stmt(stmt, at)
		}
	}
}

func isAnd(stmt *syntax.Stmt) bool {
	cmd, ok := stmt.Cmd.(*syntax.BinaryCmd)
	return ok && cmd.Op == syntax.AndStmt
}

// subshell scans something whose changes to the shell do not outlast it.
func (s *scanner) subshell(scan func()) {
	saved := s.fork()
	scan()
	s.shell = saved
}

// branch scans something that may or may not run.
func (s *scanner) branch(scan func()) {
	skipped := s.fork()
	scan()
	s.merge(skipped)
}

func (s *scanner) stmt(stmt *syntax.Stmt, at place) {
	if !s.descend(&at) {
		return
	}
	if stmt.Negated {
		at.hidden, at.tested = ByCondition, true
	}
	if stmt.Background {
		at.hidden, at.background, at.forked = ByBackground, true, true
		defer func(saved shell) { s.shell = saved }(s.fork())
	}
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		s.call(call, stmt.Redirs, at)
		return
	}
	if redirects := s.redirects(stmt.Redirs, &at); len(redirects) > 0 {
		s.add(Command{Redirects: redirects}, at)
	}
	s.compound(stmt.Cmd, at)
	s.needs = nil
}

func (s *scanner) compound(cmd syntax.Command, at place) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		s.binary(cmd, at)
	case *syntax.Block:
		s.list(cmd.Stmts, at)
	case *syntax.Subshell:
		s.subshell(func() { s.list(cmd.Stmts, at) })
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			s.branch(func() {
				s.list(cmd.Cond, at.hide(ByCondition))
				s.branch(func() { s.list(cmd.Then, at.maybe()) })
			})
			at = at.maybe()
		}
	case *syntax.CaseClause:
		s.search(cmd.Word, at)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				s.search(pattern, at.maybe())
			}
			s.branch(func() { s.list(item.Stmts, at.maybe()) })
		}
	case *syntax.WhileClause:
		s.repeat(func() {
			s.list(cmd.Cond, at.repeated().hide(ByCondition))
			s.list(cmd.Do, at.repeated())
		})
	case *syntax.ForClause:
		s.forLoop(cmd, at)
	case *syntax.FuncDecl:
		s.define(cmd, at)
	case *syntax.DeclClause:
		s.declare(cmd, at)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			s.stmt(cmd.Stmt, at)
		}
	case *syntax.CoprocClause:
		at.hidden, at.background, at.forked = ByBackground, true, true
		s.subshell(func() { s.stmt(cmd.Stmt, at) })
		s.strayed = true
	case *syntax.TestClause:
		s.search(cmd, at)
		s.add(Command{Words: []Word{{Text: "[["}, unknownWords()}}, at)
	default: // arithmetic
		s.search(cmd, at)
		s.forget()
	}
}

func (s *scanner) binary(cmd *syntax.BinaryCmd, at place) {
	left := at
	switch cmd.Op {
	case syntax.AndStmt:
		// Unless the left is a question, the right is taken to run.
		left.tested = true
		s.stmt(cmd.X, left)
		at.chained = true
		if isQuestion(cmd.X) {
			s.branch(func() { s.stmt(cmd.Y, at) })
		} else {
			s.stmt(cmd.Y, at)
		}
	case syntax.OrStmt:
		left.tested = true
		if !endsInFailure(cmd.Y) {
			left.hidden = ByOr
		}
		s.stmt(cmd.X, left)
		s.branch(func() { s.stmt(cmd.Y, at.maybe()) })
	default:
		s.pipe(cmd, at)
	}
}

// isQuestion reports whether stmt asks a question, so that failing is as
// ordinary as succeeding.
func isQuestion(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return stmt.Negated || len(cmd.Args) > 0 && Among(cmd.Args[0].Lit(), "test [ false grep which command type cmp diff")
	case *syntax.BinaryCmd:
		return isQuestion(cmd.Y) // a long chain nests on its left
	case *syntax.DeclClause:
		return false
	}
	return true
}

// endsInFailure recognises the right side of `a || exit 1`, which hides nothing.
func endsInFailure(stmt *syntax.Stmt) bool {
	if block, ok := stmt.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		stmt = block.Stmts[len(block.Stmts)-1]
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || stmt.Negated || len(call.Args) == 0 {
		return false
	}
	if len(call.Args) == 2 && call.Args[0].Lit() == "exit" {
		status := call.Args[1].Lit()
		return status != "" && status != "0"
	}
	return call.Args[0].Lit() == "false"
}

func (s *scanner) pipe(cmd *syntax.BinaryCmd, at place) {
	at.forked = true
	left, first := at, len(s.commands)
	if !s.pipefail {
		left.hidden = ByPipe
	}
	s.subshell(func() { s.stmt(cmd.X, left) })
	text := output(s.commands[first:])
	at.stdin, at.feeders = &text, s.programsSince(first, at.feeders)
	s.subshell(func() { s.stmt(cmd.Y, at) })
}

// programsSince adds to programs those of the commands listed from index first.
func (s *scanner) programsSince(first int, programs []string) []string {
	programs = slices.Clip(programs)
	for _, c := range s.commands[first:] {
		if name := c.Program(); s.spend(len(programs)) && !slices.Contains(programs, name) {
			programs = append(programs, name)
		}
	}
	return programs
}

// repeat scans a loop's body. If one round changes the shell, the body is
// scanned again with those changes unknown, which is what later rounds see.
func (s *scanner) repeat(body func()) {
	before := s.fork()
	s.branch(body)
	changed := s.dir != before.dir || (s.args == nil) != (before.args == nil)
	for name, value := range before.vars {
		changed = changed || s.vars[name] != value
	}
	if changed {
		s.branch(body)
	}
}

func (s *scanner) forLoop(cmd *syntax.ForClause, at place) {
	body := func() { s.list(cmd.Do, at.repeated()) }
	iter, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		s.search(cmd.Loop, at)
		s.forget()
		s.repeat(body)
		return
	}
	items := s.words(iter.Items, at)
	unknown := slices.ContainsFunc(items, func(w Word) bool { return !w.Known() })
	if unknown || at.loop || len(items) == 0 || len(items) > maxUnrolled {
		s.set(iter.Name.Value, Unknown)
		s.repeat(body)
		return
	}
	for _, item := range items {
		s.set(iter.Name.Value, item.Text)
		s.branch(body)
	}
	s.set(iter.Name.Value, Unknown)
}
