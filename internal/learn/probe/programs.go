package probe

import (
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill/lines"
)

const (
	builtins = `alias bg bind break builtin caller cd command compgen complete continue declare dirs disown echo enable eval exec exit
	export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly
	return set shift shopt source suspend test time times trap true type typeset ulimit umask unalias unset wait deactivate`

	// Any machine lacks most of these, and a reader takes the one that it has.
	interchangeable = `apt apt-get dnf yum apk pacman zypper brew port choco winget scoop snap sudo open xdg-open start
	pbcopy pbpaste xclip xsel dir del copy cls nvm module`

	// These start the lines of sample output and of prose in a block.
	everyday = `a an the and or not if for to in on of is no yes ok error warning note usage output input result step run use then
	done see check add create get list show import from def class const var let print select with`

	packageManagers = `apt apt-get dnf yum apk pacman zypper brew port choco winget scoop snap pip pip3 pipx uv conda mamba micromamba
	npm pnpm yarn bun gem cargo go dotnet composer poetry rustup asdf mise`
)

// findOperands lists the words that are passed to commands. A program that is also
// among them is one that the skill installs, builds or looks for, or a subcommand named alone.
func (r *reading) findOperands() {
	r.operands = map[string]bool{}
	for _, line := range r.all {
		for _, c := range line.Commands {
			if len(c.Words) == 0 || c.Wraps || shellscan.Among(c.Program(), "echo printf cd") {
				continue
			}
			for _, word := range c.Words[1:] {
				if c.Program() != word.Text && (installs(c) || !strings.Contains(word.Text, "/") || c.Program() == "chmod") {
					name, _, _ := strings.Cut(path.Base(word.Text), "=")
					r.operands[name] = true
				}
			}
		}
	}
}

func (r *reading) isProgram(line lines.Line, c shellscan.Command) bool {
	name := c.Words[0].Text
	switch {
	case r.unsettled, r.operands[name], len(name) < 2, !re().programName.MatchString(name), re().blankName.MatchString(name):
		return false
	case shellscan.Among(name, builtins), shellscan.Among(name, interchangeable), shellscan.Among(name, everyday):
		return false
	case len(c.Words) > 1 && shellscan.Among(c.Words[1].Text, "= := : -> => - { is are"):
		return false
	case strings.Contains(name, ".") && !strings.HasPrefix(name, "python"): // a file of the project
		return false
	case strings.Contains(name, "_") && (!hasFlag(line) || strings.Contains(line.Text, " ! ")): // a tool of the agent, or a function
		return false
	case !line.Shell && strings.Contains(name, "mcp"):
		return false
	case len(c.Words) == 1 && strings.Contains(line.Text, ";"+name): // an argument that lacks its quotes
		return false
	case len(c.Feeders) > 0 && (strings.Contains(line.Text, "|"+name) || !line.Shell && !strings.Contains(line.Text, "| "+name+" -")): // a|b is a choice
		return false
	}
	defined := strings.Contains(r.page.body, name+"()") || strings.Contains(r.page.body, name+" ()") || strings.Contains(r.page.body, "function "+name)
	return !defined && !r.page.saysOf("`"+name+"`", re().setUp)
}

// installs reports whether a command may put new programs on the machine. What they are called cannot be known.
func installs(c shellscan.Command) bool {
	args := shellscan.Split(c.Words[min(1, len(c.Words)):], "")
	verb := slices.IndexFunc(args.Operands, func(w shellscan.Word) bool { return shellscan.Among(w.Text, "install i add sync link") })
	switch program := c.Program(); {
	case shellscan.IsShell(program) && slices.ContainsFunc(c.Feeders, func(f string) bool { return f == "curl" || f == "wget" }):
		return true
	case shellscan.Among(program, "npm pnpm yarn bun"):
		return verb >= 0 && (args.Has("-g --global") || verb+1 < len(args.Operands))
	case shellscan.Among(program, packageManagers):
		return verb >= 0 || args.Has("-S")
	case shellscan.IsShell(program):
		program = path.Base(args.Operand(0))
		fallthrough
	default:
		return strings.HasPrefix(program, "install") || strings.HasPrefix(program, "setup") || program == "make" && verb >= 0 ||
			strings.HasPrefix(program, "python") && args.Operand(0) == "pip" && verb >= 0
	}
}

// changesPlace reports whether the lines after a command may run with another PATH, or on another machine.
func changesPlace(c shellscan.Command) bool {
	args := shellscan.Split(c.Words[min(1, len(c.Words)):], "-i -p -l -o")
	switch c.Program() {
	case "source", ".", "module", "nvm", "nix-shell", "eval":
		return true
	case "conda", "mamba", "micromamba":
		return args.Operand(0) == "activate"
	case "ssh":
		return len(args.Operands) == 1
	case "docker", "podman", "kubectl":
		return slices.Contains(c.Args(), "-it")
	}
	return slices.Contains(c.Assigns, "PATH")
}
