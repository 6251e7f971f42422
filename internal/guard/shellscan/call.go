package shellscan

import (
	"fmt"
	"slices"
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

// run lists c and then whatever c runs.
func (s *scanner) run(c Command, at place) {
	if !s.descend(&at) || !s.spend(len(c.Words)) {
		return
	}
	i := s.add(c, at)
	if len(c.Words) == 0 {
		return
	}
	if f := s.function(c.Words[0].Text); f != nil {
		s.commands[i].Function, s.commands[i].Forks = true, f.running && at.forked
		s.invoke(f, c.Words, at)
		return
	}
	s.builtin(c.Words[0].Text, c.Words[1:])
	s.unwrap(c.Program(), c.Words[1:], at)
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

// output is what the commands print, if that is plain from their words.
func output(commands []Command) Word {
	var text strings.Builder
	for _, c := range commands {
		switch name := c.Program(); {
		case c.Stdin != nil && (name == "tee" || name == "cat" && len(c.Words) == 1):
			text.Reset()
			text.WriteString(c.Stdin.Text)
		case name == "echo":
			args := c.Words[1:]
			for len(args) > 0 && Among(args[0].Text, "-n -e -E -ne -en") {
				args = args[1:]
			}
			text.WriteString(unescape(join(args).Text) + "\n")
		case name == "printf" && len(c.Words) > 1:
			printf(&text, c.Words[1].Text, c.Words[2:])
		default:
			text.WriteString(Unknown + "\n")
		}
		if text.Len() > MaxBytes {
			return unknownWord()
		}
	}
	return Word{Text: text.String()}
}

// printf fills in %s, and leaves any other conversion unknown.
func printf(out *strings.Builder, format string, args []Word) {
	pieces := strings.Split(strings.ReplaceAll(unescape(format), "%%", "%\x00"), "%")
	for out.Len() <= MaxBytes {
		left := len(args)
		out.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			switch {
			case strings.HasPrefix(piece, "\x00"):
				out.WriteString("%" + piece[1:])
			case !strings.HasPrefix(piece, "s"):
				out.WriteString(Unknown + piece)
			case len(args) > 0:
				out.WriteString(args[0].Text + piece[1:])
				args = args[1:]
			default:
				out.WriteString(piece[1:])
			}
		}
		if len(args) == 0 || len(args) == left {
			return
		}
	}
}

type function struct {
	name    string
	body    *syntax.Stmt
	at      place // of its definition
	called  bool
	running bool
}

func (s *scanner) define(decl *syntax.FuncDecl, at place) {
	if decl.Name != nil && decl.Body != nil {
		s.functions = append(s.functions, &function{name: decl.Name.Value, body: decl.Body, at: at})
	}
}

func (s *scanner) function(name string) *function {
	s.spend(len(s.functions))
	for _, f := range slices.Backward(s.functions) {
		if f.name == name {
			return f
		}
	}
	return nil
}

func (s *scanner) invoke(f *function, words []Word, at place) {
	if f.running {
		return
	}
	f.called, f.running = true, true
	at.source, at.forked = f.at.source, false
	outer := s.args
	// A branch, because the function may return early and its locals end with it.
	s.branch(func() {
		s.args = words
		s.stmt(f.body, at.maybe())
		s.args = outer
	})
	f.running = false
}

// uncalledFunctions scans the functions that the line only defines, since a
// trap, another shell or a later line may call them.
func (s *scanner) uncalledFunctions() {
	for i := 0; i < len(s.functions) && s.err == nil; i++ {
		if f := s.functions[i]; !f.called {
			s.invoke(f, nil, f.at)
		}
	}
}
