package grounding

import (
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// filterUsage covers readers whose operands are not all files.
func filterUsage(program string, words []shellscan.Word) (usage, bool) {
	switch program {
	case "grep", "egrep", "fgrep":
		// With -q, a match in one file outweighs another that is missing.
		g := grammar{digits + "acEFGhHiIlLnoPrRvwxz --color --line-number --recursive --ignore-case",
			"-e -f -A -B -C -m --include --exclude --exclude-dir"}
		return withProgram(g, words, "-e -f", ""), true
	case "rg":
		return withProgram(grammar{"cFilnosSuvw --hidden --no-heading", "-e -f -g -t -A -B -C -m --glob --type"}, words, "-e -f", ""), true
	case "sed":
		// After q it opens no more files, and BSD's -i takes a value.
		use := withProgram(grammar{"nErsz", "-e -f"}, dropInPlace(words), "-e -f", "wWe")
		use.reads = use.reads[:min(len(use.reads), 1)]
		use.tame = use.tame && len(dropInPlace(words)) == len(words)
		return use, true
	case "awk", "gawk", "mawk":
		return awkUsage(words), true
	case "jq":
		return withProgram(grammar{"cCeMrsS", ""}, words, "", ""), true
	case "uniq", "od", "cmp", "xxd":
		// Later operands are outputs or offsets.
		args, known := grammar{"cdubx", ""}.parse(words)
		if !known || program == "xxd" && len(args.Options) > 0 || strings.HasPrefix(args.Operand(0), "+") {
			return usage{}, true
		}
		inputs := 1
		if program == "cmp" {
			inputs = 2
		}
		return usage{reads: args.Operands[:min(len(args.Operands), inputs)], tame: len(args.Operands) <= inputs}, true
	case "find":
		end := slices.IndexFunc(words, func(w shellscan.Word) bool { return mayBeOption(w) || strings.IndexAny(w.Text, "-(!") == 0 })
		if end < 0 {
			end = len(words)
		}
		has := func(list string) bool {
			return slices.ContainsFunc(words, func(w shellscan.Word) bool { return mayBeOption(w) || shellscan.Among(w.Text, list) })
		}
		if has("-quit -help --help -version --version") {
			return usage{}, true
		}
		return usage{reads: words[:end], survey: true, tame: !has("-exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls")}, true
	}
	return usage{}, false
}

// withProgram describes a filter whose first operand is its pattern or program,
// unless one of the given options supplies that. A program holding any of the
// wild letters may write files.
func withProgram(g grammar, words []shellscan.Word, options, wild string) usage {
	args, known := g.parse(words)
	if !known || len(args.Operands) == 0 && !args.Has(options) {
		return usage{}
	}
	use := usage{reads: args.Operands, tame: wild == ""}
	if !args.Has(options) {
		use.reads = args.Operands[1:]
		use.tame = !strings.ContainsAny(args.Operand(0), wild)
	}
	if file, ok := args.Value("-f"); ok {
		use.reads = append([]shellscan.Word{file}, use.reads...)
	}
	return use
}

// dropInPlace removes sed's -i, with the empty suffix that BSD's needs.
func dropInPlace(words []shellscan.Word) []shellscan.Word {
	at := slices.IndexFunc(words, func(w shellscan.Word) bool { return w.Text == "-i" })
	if at < 0 || at+1 == len(words) || strings.HasPrefix(words[at+1].Text, ".") {
		return words
	}
	end := at + 1
	if words[end].Text == "" {
		end++
	}
	return slices.Delete(slices.Clone(words), at, end)
}

func awkUsage(words []shellscan.Word) usage {
	g := grammar{"", "-F -v -f"}
	use := withProgram(g, words, "-f", ">|")
	args, _ := g.parse(words)
	code := args.Operand(0)
	if args.Has("-f") || strings.Contains(code, "BEGIN") || strings.Contains(code, "system") || strings.TrimSpace(code) == "" {
		return usage{} // it may never open its operands, and -f searches AWKPATH
	}
	if file := args.Operand(1); file == "" || strings.Contains(file, "=") { // neither is a file to awk
		use.reads = nil
	}
	use.reads = use.reads[:min(len(use.reads), 1)] // it may exit before the second
	return use
}

// fileUsage covers the programs that make, move and remove files.
func fileUsage(program string, words []shellscan.Word) (usage, bool) {
	var (
		use   usage
		args  shellscan.Arguments
		known bool
	)
	switch program {
	case "mkdir":
		args, known = grammar{"pv --parents", "-m"}.parse(words)
		use = usage{creates: args.Operands, tame: true}
		if !args.Has("-p --parents") {
			use.places = args.Operands
		}
	case "touch", "tee":
		args, known = grammar{"am", ""}.parse(words)
		use = usage{places: args.Operands, creates: args.Operands, tame: true}
	case "rm", "rmdir":
		args, known = grammar{"rRv", ""}.parse(words)
		use = usage{reads: args.Operands}
	case "chmod", "chown", "chgrp":
		args, known = grammar{"Rv", ""}.parse(words)
		use = usage{reads: args.Operands[min(1, len(args.Operands)):], tame: true}
	case "cp", "mv", "ln":
		args, known = grammar{"afprRv", ""}.parse(words)
		if last := len(args.Operands) - 1; last > 0 {
			use = usage{reads: args.Operands[:last], places: args.Operands[last:]}
		}
	case "gzip", "gunzip", "zcat":
		args, known = grammar{digits + "ckv", ""}.parse(words)
		for _, w := range args.Operands {
			if program == "gzip" || path.Ext(w.Text) == ".gz" { // the others try adding it
				use.reads = append(use.reads, w)
			}
		}
	case "tar":
		return tarUsage(words), true
	default:
		return usage{}, false
	}
	if !known {
		return usage{}, true
	}
	return use, true
}

func tarUsage(words []shellscan.Word) usage {
	if len(words) > 0 && !strings.HasPrefix(words[0].Text, "-") && strings.HasSuffix(words[0].Text, "f") {
		words = append([]shellscan.Word{{Text: "-" + words[0].Text}}, words[1:]...)
	}
	args, known := grammar{"ctxzjJvp", "-f -C"}.parse(words)
	archive, named := args.Value("-f")
	switch {
	case !known || !named || strings.Contains(archive.Text, ":"): // which names another host
	case args.Has("-x -t"):
		return usage{reads: []shellscan.Word{archive}}
	case args.Has("-c") && !args.Has("-C") && !slices.ContainsFunc(args.Operands, func(w shellscan.Word) bool {
		return w.Text == archive.Text || strings.HasPrefix(w.Text, "@")
	}):
		return usage{reads: args.Operands, places: []shellscan.Word{archive}}
	}
	return usage{}
}

// runnerUsage covers interpreters and build tools, of which only the file that
// they start from is known.
func runnerUsage(program string, words []shellscan.Word) (usage, bool) {
	word := func(i int) string {
		if i >= len(words) {
			return ""
		}
		return words[i].Text
	}
	needs := func(i int, condition bool) (usage, bool) {
		if !condition || word(i) == "" || strings.HasPrefix(word(i), "-") {
			return usage{}, true
		}
		return usage{reads: words[i : i+1]}, true
	}
	if slices.ContainsFunc(words, func(w shellscan.Word) bool { return shellscan.Among(w.Text, "-h --help --version") }) {
		return usage{}, false
	}
	switch strings.TrimRight(program, digits+".") {
	case "python", "ruby", "perl", "php":
		return needs(0, true)
	case "node":
		return needs(0, shellscan.Among(path.Ext(word(0)), ".js .mjs .cjs .ts"))
	case "go":
		return needs(1, word(0) == "run" && path.Ext(word(1)) == ".go" && !strings.Contains(word(1), ".com/"))
	case "pip":
		return needs(2, word(0) == "install" && word(1) == "-r" && !strings.Contains(word(2), ":"))
	case "make":
		return needs(1, word(0) == "-C")
	case "git":
		if shellscan.Among(word(0), "status log diff show rev-parse ls-files") {
			return usage{tame: !slices.ContainsFunc(words, func(w shellscan.Word) bool {
				return mayBeOption(w) || strings.HasPrefix(w.Text, "--output")
			})}, true
		}
		return needs(1, word(0) == "-C" || word(0) == "apply")
	}
	return usage{}, false
}
