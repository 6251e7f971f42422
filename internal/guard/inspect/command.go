package inspect

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// Act is what a simple command does, as far as its words tell.
type Act int

// The acts.
const (
	Looks  Act = iota // it changes nothing
	Waits             // it lets time pass
	Checks            // it tests, builds or lints
	Runs              // it may do anything
	Edits             // it changes files
)

const (
	// readers print what a file or a log holds, errors included.
	readers = "cat head tail less more tac nl grep egrep fgrep rg ag sed awk cut sort uniq jq yq diff bat strings zcat zgrep journalctl dmesg man"

	lookers = readers + " ls tree find fd du df stat file wc tr cmp comm column od xxd seq expr basename dirname realpath readlink " +
		"md5sum sha1sum sha256sum shasum cksum base64 echo printf pwd cd pushd popd true false : test [ [[ exit set read which type command whereis " +
		"env printenv id whoami groups hostname uname date uptime ps pgrep top free lsof ss netstat ping dig nslookup host nc nproc mktemp"

	editors = "cp mv rm rmdir mkdir touch ln chmod chown truncate tee patch install dd rsync unzip ed black"
)

// ActOf says what c does. A program that it does not know Runs.
func ActOf(c shellscan.Command) Act {
	program, args := c.Program(), c.Args()
	switch {
	case shellscan.Among(program, "sleep wait"):
		return Waits
	case c.Wraps, c.Function:
		return Looks // what it runs is listed after it
	case editsInPlace(program, args):
		return Edits
	case len(args) == 1 && shellscan.Among(args[0], "--version -version -V --help -h help version"):
		return Looks
	case ProofOf(c) != 0:
		return Checks
	case program == "curl":
		if len(Targets(c)) > 0 || slices.ContainsFunc(args, curlActs) {
			return Runs
		}
		return Looks
	case program == "find" && slices.Contains(args, "-delete"):
		return Edits
	case len(c.Words) > 0 && !shellscan.Among(program, lookers) && !onlyAsks(program, args):
		return Runs
	case len(Targets(c)) > 0:
		return Edits
	}
	return Looks
}

// Targets lists the files that c redirects its output to.
func Targets(c shellscan.Command) (targets []shellscan.Redirect) {
	for _, r := range c.Redirects {
		if r.Mode != shellscan.Read && !r.Stderr && !strings.HasPrefix(r.Target.Text, "/dev/") {
			targets = append(targets, r)
		}
	}
	return targets
}

func curlActs(arg string) bool {
	isShort := len(arg) > 1 && arg[0] == '-' && arg[1] != '-'
	return isShort && strings.ContainsAny(arg, "XdFToO") || shellscan.Among(arg, "--request --json --form --upload-file --output") || strings.HasPrefix(arg, "--data")
}

func editsInPlace(program string, args []string) bool {
	has := func(flags string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return shellscan.Among(arg, flags) })
	}
	switch program {
	case "sed", "perl":
		return slices.ContainsFunc(args, func(arg string) bool {
			letters, isOption := strings.CutPrefix(arg, "-")
			return isOption && (strings.HasPrefix(strings.TrimLeft(letters, "Enprsz0"), "i") || strings.HasPrefix(letters, "-in-place"))
		})
	case "gofmt", "goimports", "prettier":
		return has("-w --write")
	case "git":
		verb := verbOf(args)
		return shellscan.Among(verb, "apply restore revert merge rebase pull cherry-pick mv rm am") || verb == "stash" && !has("list show") ||
			shellscan.Among(verb, "checkout switch") && !has("-b -c") || verb == "reset" && has("--hard")
	}
	return shellscan.Among(program, editors) && !has("--check")
}

// onlyAsks recognises the subcommands that report and do nothing else.
func onlyAsks(program string, args []string) bool {
	return shellscan.Among(program, "git go npm pnpm yarn pip pip3 cargo brew apt docker podman kubectl helm systemctl") &&
		shellscan.Among(verbOf(args), "status log logs diff show blame grep ls ls-files ls-remote rev-parse list freeze view info doc env ps images inspect describe search is-active") ||
		program == "git" && verbOf(args) == "stash" || // the forms that edit were ruled out first
		program == "kubectl" && verbOf(args) == "get" ||
		program == "git" && shellscan.Among(verbOf(args), "branch remote tag") && len(operands(args)) == 1
}

// verbOf returns a subcommand, such as the "log" of `git -C dir log`.
func verbOf(args []string) string {
	if words := operands(args); len(words) > 0 {
		return words[0]
	}
	return ""
}

func operands(args []string) (words []string) {
	for i := 0; i < len(args); i++ {
		if shellscan.Among(args[i], "-C -c --prefix --cwd --filter") {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
		}
	}
	return words
}
