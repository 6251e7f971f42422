package inspect

import (
	"path"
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
		return shellscan.Among(verb, "apply restore revert merge rebase pull cherry-pick stash mv rm am") ||
			shellscan.Among(verb, "checkout switch") && !has("-b -c") || verb == "reset" && has("--hard")
	}
	return shellscan.Among(program, editors) && !has("--check")
}

// onlyAsks recognises the subcommands that report and do nothing else.
func onlyAsks(program string, args []string) bool {
	return shellscan.Among(program, "git go npm pnpm yarn pip pip3 cargo brew apt docker podman kubectl helm systemctl") &&
		shellscan.Among(verbOf(args), "status log logs diff show blame grep ls ls-files ls-remote rev-parse list freeze view info doc env ps images inspect describe search is-active") ||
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

// Proof is the set of things that a command shows by succeeding.
type Proof int

// What a command can show.
const (
	Tests Proof = 1 << iota
	Build
	Lint
)

// ProofOf says what c shows if it succeeds. Tests that ran were built.
func ProofOf(c shellscan.Command) Proof {
	if c.Wraps || len(c.Words) == 0 {
		return 0
	}
	return proofOf(c.Words[0].Text, c.Args())
}

func proofOf(name string, args []string) Proof {
	if slices.ContainsFunc(args, func(arg string) bool {
		return shellscan.Among(arg, "--help --version --dry-run --collect-only --no-run -list")
	}) {
		return 0
	}
	program, words := path.Base(name), operands(args)
	switch {
	case shellscan.Among(program, "pytest py.test unittest doctest nose2 tox nox jest vitest mocha ava rspec phpunit ctest bats prove gotestsum"):
		return Tests | Build
	case shellscan.Among(program, "golangci-lint staticcheck eslint biome ruff flake8 pylint pyflakes mypy pyright shellcheck rubocop yamllint gofmt prettier black pre-commit"):
		return Lint
	case program == "tsc":
		return Build | Lint
	case shellscan.Among(program, "cc gcc g++ c++ clang clang++ rustc javac ninja webpack esbuild py_compile compileall"):
		return Build
	case shellscan.Among(program, "npx bunx uv uvx poetry pipenv bundle coverage") || shellscan.Among(program, "pnpm yarn") && verbOf(args) == "exec":
		if len(words) > 0 && shellscan.Among(words[0], "run exec") {
			words = words[1:]
		}
		if len(words) > 0 {
			return proofOf(words[0], args[slices.Index(args, words[0])+1:])
		}
	case shellscan.IsShell(program), strings.HasPrefix(program, "python"), shellscan.Among(program, "node ruby perl php tsx"):
		switch {
		case slices.Contains(args, "--test"):
			return Tests | Build
		case len(args) > 0 && shellscan.Among(args[0], "-n --check"):
			return Build | Lint
		case len(words) > 0 && !slices.Contains(args, "-e"):
			return proofOf(words[0], words[1:]) | proofInName(words[0])
		}
	case shellscan.Among(program, "make gmake just task rake mvn mvnw gradle gradlew manage.py"):
		return proofOfTargets(program, words, args)
	case shellscan.Among(program, "go cargo npm pnpm yarn bun deno dotnet swift mix zig bazel docker podman vite next composer") && len(words) > 0:
		if shellscan.Among(words[0], "run run-script compose") && len(words) > 1 && !shellscan.Among(program, "docker podman") {
			return proofInName(words[1])
		}
		if program == "cargo" && words[0] == "check" || words[0] == "vet" || words[0] == "clippy" {
			return Build | Lint
		}
		if words[0] != "ci" { // which installs
			return proofInName(words[0])
		}
	case program == "cmake" && slices.Contains(args, "--build"):
		return Build
	case strings.Contains(name, "/") && !strings.HasSuffix(name, "/bin/test"):
		return proofInName(name)
	}
	return 0
}

func proofOfTargets(program string, targets, args []string) (proof Proof) {
	targets = slices.DeleteFunc(targets, func(target string) bool { return strings.Contains(target, "=") })
	if slices.Contains(args, "-n") {
		return 0
	}
	if len(targets) == 0 && strings.HasSuffix(program, "make") {
		return Build
	}
	for _, target := range targets {
		proof |= proofInName(target)
		if shellscan.Among(target, "all package assemble") {
			proof |= Build
		}
	}
	return proof
}

// proofInName reads the name of a script or a target, such as run_tests.sh or test:unit.
func proofInName(name string) (proof Proof) {
	if shellscan.Among(path.Base(path.Dir(name)), "test tests") {
		proof = Tests | Build
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(path.Base(name)), func(r rune) bool { return r < 'a' || r > 'z' }) {
		switch word {
		case "test", "tests", "runtests", "spec", "unittest", "nextest", "selftest":
			proof |= Tests | Build
		case "check", "checks", "verify", "validate", "ci":
			proof |= Tests | Build | Lint
		case "build", "compile":
			proof |= Build
		case "lint", "vet", "typecheck":
			proof |= Lint
		}
	}
	return proof
}
