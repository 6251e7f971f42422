package shellscan

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// add lists c and returns its index.
func (s *scanner) add(c Command, at place) int {
	if len(s.commands) == MaxCommands && s.err == nil {
		s.err = fmt.Errorf("%w: it has over %d commands", ErrTooComplex, MaxCommands)
	}
	c.Dir, c.Stdin, c.Feeders = s.dir, at.stdin, at.feeders
	c.Hidden, c.Conditional, c.Loop = at.hidden, at.conditional, at.loop
	c.Chained, c.Background, c.Remote = at.chained, at.background, at.remote
	c.Needs, s.needs = s.needs, nil
	s.commands = append(s.commands, c)
	return len(s.commands) - 1
}

func (s *scanner) call(call *syntax.CallExpr, redirs []*syntax.Redirect, at place) {
	first := len(s.commands)
	at.wrapped, at.status = false, statusOf(call)
	c := Command{Words: s.words(call.Args, at)}
	c.Redirects = s.redirects(redirs, &at)
	at.feeders = s.programsSince(first, at.feeders)
	for _, assign := range call.Assigns {
		c.Assigns = append(c.Assigns, s.assign(assign, at))
	}
	s.run(c, at)
	if len(c.Words) > 0 {
		for _, name := range c.Assigns {
			s.set(name, Unknown) // it was set for that command alone
		}
	}
}

// statusOf finds the substitution in `name=$(...)`.
func statusOf(call *syntax.CallExpr) *syntax.CmdSubst {
	if len(call.Args) > 0 || len(call.Assigns) != 1 || call.Assigns[0].Value == nil {
		return nil
	}
	parts := call.Assigns[0].Value.Parts
	if quoted, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quoted.Parts
	}
	if len(parts) != 1 {
		return nil
	}
	subst, _ := parts[0].(*syntax.CmdSubst)
	return subst
}

// run lists c and then whatever c runs.
func (s *scanner) run(c Command, at place) {
	if !s.descend(&at) || !s.spend(len(c.Words)) {
		return
	}
	i := s.add(c, at)
	if len(c.Words) == 0 {
		return
	}
	direct := func() {
		s.builtin(c.Words[0].Text, c.Words[1:])
		at.wrapped = true
		s.unwrap(c.Program(), c.Words[1:], at)
	}
	if f := s.function(c.Words[0].Text); f != nil && !at.wrapped {
		s.commands[i].Function, s.commands[i].Forks = true, f.running && at.forked
		s.invoke(f, c.Words, at)
		// The definition may have been in a branch or subshell that is over.
		at = at.maybe()
		s.branch(direct)
	} else {
		direct()
	}
	s.commands[i].Wraps = len(s.commands) > i+1
}

// assign applies an assignment and returns the variable's name.
func (s *scanner) assign(a *syntax.Assign, at place) string {
	name, value := a.Name.Value, ""
	switch {
	case a.Array != nil || a.Index != nil:
		s.search(a, at)
		value = Unknown
	case a.Value != nil:
		value = s.text(a.Value, at).Text
	}
	if a.Append {
		old, _ := s.lookup(name)
		value = old + value
	}
	s.spend(len(value))
	s.set(name, value)
	return name
}

// declare follows export, local and their kin.
func (s *scanner) declare(cmd *syntax.DeclClause, at place) {
	c := Command{Words: []Word{{Text: cmd.Variant.Value}}}
	plain := true
	for _, a := range cmd.Args {
		switch {
		case a.Name == nil: // an option, which may change how values are stored
			c.Words = append(c.Words, s.text(a.Value, at))
			plain = false
		case a.Naked:
			c.Words = append(c.Words, Word{Text: a.Name.Value})
		default:
			name := s.assign(a, at)
			c.Assigns = append(c.Assigns, name)
			c.Words = append(c.Words, Word{Text: name + "=" + s.vars[name]})
		}
	}
	if !plain {
		s.forget()
	}
	s.add(c, at)
}

// redirects returns the redirections that name files, and notes in at what
// standard input becomes.
func (s *scanner) redirects(redirs []*syntax.Redirect, at *place) []Redirect {
	var files []Redirect
	for _, r := range redirs {
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			body := s.hereDocument(r, *at)
			at.stdin = &body
			continue
		}
		target := s.text(r.Word, *at)
		file := Redirect{Target: target, Mode: Overwrite, Stderr: r.N != nil && r.N.Value == "2"}
		if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
			s.set(strings.Trim(r.N.Value, "{}"), Unknown)
		}
		switch r.Op {
		case syntax.WordHdoc:
			at.stdin = &target
			continue
		case syntax.DplIn, syntax.DplOut:
			if r.Op == syntax.DplIn || strings.Trim(target.Text, "0123456789-") == "" {
				continue
			}
		case syntax.RdrIn:
			file.Mode, at.stdin = Read, nil
			if isProcess(target) {
				at.stdin = &target
			}
		case syntax.AppOut, syntax.RdrInOut:
			file.Mode = Append
		case syntax.AppAll:
			file.Mode, file.Stderr = Append, true
		case syntax.RdrAll:
			file.Stderr = true
		}
		files = append(files, file)
	}
	return files
}

func isProcess(w Word) bool { return strings.HasPrefix(w.Source, "<(") }
