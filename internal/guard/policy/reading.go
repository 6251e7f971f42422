package policy

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// harmless programs change no file and run no other program, whatever their arguments.
const harmless = "cat head tail tac nl wc cut tr grep egrep fgrep jq cmp diff comm od ls stat du df pwd cd basename dirname realpath readlink " +
	"md5sum sha1sum sha256sum shasum cksum echo printf seq true false : test [ [[ sleep exit which type id whoami uname date uptime ps nproc printenv"

// ChangesNothing reports whether a call is certain to leave every file as it is. In doubt it says no.
func ChangesNothing(effects tool.Effects) bool {
	if len(effects.Writes)+len(effects.Removes) > 0 || effects.Input != "" || effects.Opaque {
		return false
	}
	if effects.Command == "" {
		return true
	}
	script, err := shellscan.Parse(effects.Command)
	return err == nil && !slices.ContainsFunc(script.Commands, func(c shellscan.Command) bool { return !OnlyReads(c) })
}

// RedirectsToFile reports whether any of a command's output goes to a file.
func RedirectsToFile(c shellscan.Command) bool {
	return slices.ContainsFunc(c.Redirects, func(r shellscan.Redirect) bool {
		return r.Mode != shellscan.Read && !shellscan.Among(r.Target.Text, "/dev/null /dev/stdout /dev/stderr")
	})
}

// OnlyReads reports whether a simple command is on the short list of those that surely change nothing.
func OnlyReads(c shellscan.Command) bool {
	// A variable such as PATH can make any name run something else.
	if RedirectsToFile(c) || c.Wraps || c.Function || len(c.Assigns) > 0 {
		return false
	}
	if len(c.Words) == 0 {
		return true
	}
	program, words := c.Words[0].Text, c.Words[1:] // with its folder, since ./ls could be anything
	if shellscan.Among(program, harmless) {
		return true
	}
	if slices.ContainsFunc(words, func(w shellscan.Word) bool { return !w.Known() }) {
		return false // it could become any option
	}
	lacks := func(prefixes ...string) bool {
		return !slices.ContainsFunc(words, func(w shellscan.Word) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(w.Text, prefix) })
		})
	}
	switch args := shellscan.Split(words, ""); program {
	case "find":
		return lacks("-delete", "-exec", "-ok", "-fprint", "-fls")
	case "rg":
		return lacks("--pre", "--hostname-bin")
	case "sort":
		return args.Only("-b -f -h -n -r -u -V")
	case "uniq":
		return len(args.Operands) == 0
	case "sed":
		return args.Only("-n") && strings.Trim(args.Operand(0), "0123456789,$") == "p"
	case "git":
		return len(words) > 0 && shellscan.Among(words[0].Text, "status log diff show blame ls-files rev-parse") && lacks("--ou", "--ext")
	}
	return false
}
