package shellscan

import (
	"slices"
	"strings"
)

// IsShell reports whether program reads the language that this package scans.
func IsShell(program string) bool { return Among(program, "sh bash dash zsh ksh ash mksh") }

// prefix describes a program that runs the rest of its arguments as a command.
type prefix struct {
	valued string // its options that take a value
	idle   string // those with which it runs nothing
	chdir  string // those that name the folder to run in
	skip   int    // the operands that come before the command
}

func prefixOf(program string) (prefix, bool) {
	switch program {
	case "sudo", "doas", "pkexec", "run0":
		return prefix{valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir", chdir: "-D --chdir"}, true
	case "env":
		return prefix{valued: "-u -C -S -P --unset --chdir --split-string", chdir: "-C --chdir"}, true
	case "command":
		return prefix{idle: "-v -V"}, true
	case "builtin", "nohup", "setsid", "busybox", "unbuffer", "caffeinate", "chronic":
		return prefix{}, true
	case "exec":
		return prefix{valued: "-a"}, true
	case "nice":
		return prefix{valued: "-n --adjustment"}, true
	case "ionice":
		return prefix{valued: "-c -n --class --classdata", idle: "-p"}, true
	case "time":
		return prefix{valued: "-f -o --format --output"}, true
	case "timeout", "gtimeout":
		return prefix{valued: "-k -s --kill-after --signal", skip: 1}, true
	case "stdbuf":
		return prefix{valued: "-i -o -e"}, true
	case "strace", "ltrace":
		return prefix{valued: "-e -o -p -s -u -E -P"}, true
	case "sshpass":
		return prefix{valued: "-p -f -d -P"}, true
	case "taskset", "chrt", "chroot":
		return prefix{idle: "-p", skip: 1}, true
	case "flock":
		return prefix{valued: "-w -E --timeout --wait", skip: 1}, true
	}
	return prefix{}, false
}

// unwrap scans what program runs, if it is one that runs other commands.
func (s *scanner) unwrap(program string, args []Word, at place) {
	if p, ok := prefixOf(program); ok {
		if program == "command" || program == "builtin" {
			s.prefixed(p, args, at)
		} else {
			s.subshell(func() { s.prefixed(p, args, at) })
		}
		return
	}
	switch program {
	case "eval":
		s.script(join(SplitLeading(args, "").Operands).Text, at)
	case "source", ".":
		s.scriptFile(args, at)
	case "trap":
		if given := SplitLeading(args, ""); len(given.Operands) > 1 && given.Operand(0) != "-" {
			s.child(given.Operands[0], at.maybe().hide(ByWrapper))
		}
	case "alias":
		for _, w := range args {
			if _, value, ok := strings.Cut(w.Text, "="); ok {
				s.child(Word{Text: value}, at.maybe().hide(ByWrapper))
			}
		}
	case "su", "runuser", "script":
		if code, ok := Split(args, "-c --command").Value("-c --command"); ok {
			s.child(code, at)
		}
	case "watch":
		s.child(join(SplitLeading(args, "-n --interval").Operands), at.repeated())
	case "xargs":
		s.xargs(args, at.repeated())
	case "parallel":
		s.parallel(args, at.repeated())
	case "find":
		s.find(args, at.repeated().hide(ByWrapper))
	case "ssh":
		s.ssh(args, at)
	case "docker", "podman", "kubectl":
		s.container(args, at)
	default:
		if IsShell(program) {
			s.newShell(args, at)
		}
	}
}

func (s *scanner) prefixed(p prefix, args []Word, at place) {
	given := SplitLeading(args, p.valued)
	if given.Has(p.idle) || len(given.Operands) < p.skip {
		return
	}
	if dir, ok := given.Value(p.chdir); ok {
		s.dir = enter(s.dir, dir)
	}
	c := Command{Words: given.Operands[p.skip:]}
	if code, ok := given.Value("-S --split-string"); ok && code.Text != "" {
		s.child(join(append([]Word{code}, c.Words...)), at)
		return
	}
	for ; len(c.Words) > 0; c.Words = c.Words[1:] {
		text := c.Words[0].Text
		if name, value, ok := strings.Cut(text, "="); ok {
			c.Assigns = append(c.Assigns, name)
			s.set(name, value)
		} else if text != "-" && text != "--" {
			break
		}
	}
	switch {
	case len(c.Words) > 1 && Among(c.Words[0].Text, "-c --command"): // flock
		s.child(c.Words[1], at)
	case len(c.Words) > 0:
		s.run(c, at)
	case given.Has("-s -i") && at.stdin != nil: // sudo's own shell
		s.newShell(nil, at)
	}
}

// child scans code that a new shell runs with no arguments.
func (s *scanner) child(code Word, at place) {
	s.newShell([]Word{{Text: "-c"}, {Text: "--"}, code}, at)
}

func (s *scanner) newShell(args []Word, at place) {
	s.subshell(func() {
		// It sees only the variables that were exported, which is not tracked.
		s.errexit, s.nounset, s.pipefail, s.args, s.strayed = false, false, false, nil, true
		at.tested = false
		operands := s.setOptions(args)
		options := Split(args[:len(args)-len(operands)], "-o -O")
		switch {
		case options.Has("-n --version --help"):
		case options.Has("-c"):
			if len(operands) > 1 {
				s.args = operands[1:]
			}
			if len(operands) > 0 {
				s.script(operands[0].Text, at)
			}
		case len(operands) == 0 || options.Has("-s"):
			s.scriptFile([]Word{{Text: "-"}}, at)
		default:
			s.scriptFile(operands, at)
		}
	})
}

// scriptFile scans a script named by args[0], unless it is a file on disk.
func (s *scanner) scriptFile(args []Word, at place) {
	switch {
	case len(args) == 0:
	case isProcess(args[0]):
		s.script(Unknown, at)
	case at.stdin != nil && Among(args[0].Text, "- /dev/stdin /dev/fd/0"):
		code := at.stdin.Text
		at.stdin = nil
		s.script(code, at)
	}
}

// substitute marks as unknown the text that xargs or find puts in place of mark.
func substitute(words []Word, mark string) []Word {
	words = slices.Clone(words)
	for i := range words {
		words[i].Text = strings.ReplaceAll(words[i].Text, mark, Unknown)
	}
	return words
}

func (s *scanner) xargs(args []Word, at place) {
	given := SplitLeading(args, "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars")
	if len(given.Operands) == 0 {
		return
	}
	words := append(slices.Clip(given.Operands), unknownWords())
	if mark, ok := given.Value("-I -J -i --replace"); ok {
		if mark.Text == "" {
			mark.Text = "{}"
		}
		words = substitute(given.Operands, mark.Text)
	}
	at.stdin = nil
	s.subshell(func() { s.run(Command{Words: words}, at) })
}

func (s *scanner) parallel(args []Word, at place) {
	words := SplitLeading(args, "-j -n -N -a -I -S -P --jobs --joblog --timeout").Operands
	if end := slices.IndexFunc(words, func(w Word) bool { return strings.HasPrefix(w.Text, ":::") }); end >= 0 {
		words = words[:end]
	}
	s.child(join(append(substitute(words, "{}"), unknownWords())), at)
}

func (s *scanner) find(args []Word, at place) {
	for i := 0; i < len(args); i++ {
		action := args[i].Text
		if !Among(action, "-exec -execdir -ok -okdir") {
			continue
		}
		first := i + 1
		for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
			i++
		}
		s.subshell(func() {
			if strings.HasSuffix(action, "dir") {
				s.dir = unknownWord()
			}
			s.run(Command{Words: substitute(args[first:i], "{}")}, at)
		})
	}
}

func (s *scanner) ssh(args []Word, at place) {
	const valued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w"
	operands := SplitLeading(args, valued).Operands
	if len(operands) == 0 {
		return
	}
	command := SplitLeading(operands[1:], valued).Operands // options may also follow the host
	s.elsewhere(at, func(at place) {
		if len(command) == 0 {
			s.newShell(nil, at)
		} else {
			s.child(join(command), at)
		}
	})
}

// container follows `docker exec NAME CMD` and `kubectl exec POD -- CMD`.
func (s *scanner) container(args []Word, at place) {
	const valued = "-e -u -w -n -c -f -H -p --env --env-file --user --workdir --namespace --container --context --file"
	given := SplitLeading(args, valued)
	if given.Operand(0) == "compose" {
		given = SplitLeading(given.Operands[1:], valued)
	}
	if given.Operand(0) != "exec" {
		return
	}
	if operands := SplitLeading(given.Operands[1:], valued).Operands; len(operands) > 1 {
		s.elsewhere(at, func(at place) { s.run(Command{Words: SplitLeading(operands[1:], valued).Operands}, at) })
	}
}

func (s *scanner) elsewhere(at place, scan func(place)) {
	at.remote = true
	s.subshell(func() {
		s.shell = shell{dir: unknownWord(), strayed: true}
		scan(at)
	})
}
