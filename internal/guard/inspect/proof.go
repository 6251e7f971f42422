package inspect

import (
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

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
		case len(words) > 0 && !slices.Contains(args, "-e") && !slices.Contains(args, "-c"):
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
	targets = slices.DeleteFunc(targets, func(target string) bool {
		return strings.Contains(target, "=") || strings.Trim(target, "0123456789") == "" || slices.Contains(args, "-f") && strings.Contains(target, ".")
	})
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
