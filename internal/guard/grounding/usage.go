package grounding

import (
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// usage is what is known of how a command uses its words. The zero value knows
// nothing: no word is checked, and the rest of the line is not judged.
type usage struct {
	reads   []shellscan.Word // must exist
	survey  bool             // the reads are worth running if any one exists
	places  []shellscan.Word // must have a folder to go in
	script  *shellscan.Word  // must exist, here or on PATH
	enters  *shellscan.Word  // the folder that it changes to
	creates []shellscan.Word

	// tame means that it makes nothing but creates, starts nothing that is not
	// listed after it, and lets the line go on.
	tame bool
}

// grammar lists the options that leave a program's operands meaning what they
// usually do. With any other option the gate is unsure.
type grammar struct{ flags, valued string }

// parse sorts words, and reports whether every option is known.
func (g grammar) parse(words []shellscan.Word) (shellscan.Arguments, bool) {
	args := shellscan.Split(words, g.valued)
	known := !slices.ContainsFunc(args.Options, func(o shellscan.Option) bool {
		short := len(o.Name) == 2 && strings.Contains(g.shorts(), o.Name[1:])
		return !short && !shellscan.Among(o.Name, g.flags) && !shellscan.Among(o.Name, g.valued)
	})
	return args, known && !slices.ContainsFunc(words, mayBeOption)
}

// shorts is the first item of flags, which runs the one-letter options together.
func (g grammar) shorts() string {
	letters, _, _ := strings.Cut(g.flags, " ")
	return letters
}

func mayBeOption(w shellscan.Word) bool {
	return w.Splits || strings.HasPrefix(w.Text, shellscan.Unknown)
}

const digits = "0123456789"

// readerOf describes the programs that only read the files named by their operands.
func readerOf(program string) (grammar, bool) {
	switch program {
	case "cat":
		return grammar{"AbeEnstTuv --number", ""}, true
	case "head", "tail":
		return grammar{digits + "qvz", "-n -c --lines --bytes"}, true
	case "wc":
		return grammar{"clmwL --lines --words --bytes", ""}, true
	case "ls":
		return grammar{"1aAdFGhilnpRrSst --all --color", ""}, true
	case "stat":
		return grammar{"L", "-c --format --printf"}, true
	case "du":
		return grammar{"achkmsx", "-d --max-depth"}, true
	case "sort":
		return grammar{"bdfghMnrRsuVz", "-k -t"}, true
	case "cut":
		return grammar{"s --complement", "-b -c -d -f"}, true
	case "paste":
		return grammar{"s", "-d"}, true
	case "comm":
		return grammar{"123", ""}, true
	case "diff":
		return grammar{"abBciqrsuwy --brief --color", "-U"}, true
	case "nl":
		return grammar{"", "-b -w -s"}, true
	case "fold":
		return grammar{"bs", "-w"}, true
	case "base64":
		return grammar{"d --decode", "-w"}, true
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum", "shasum":
		return grammar{"bc", "-a"}, true
	case "tac", "rev", "strings", "expand":
		return grammar{}, true
	}
	return grammar{}, false
}

func usageOf(c shellscan.Command) usage {
	if len(c.Words) == 0 || c.Function {
		return usage{tame: true}
	}
	// A program given by its path is the usual one only in the system's folders.
	program, words := c.Program(), c.Words[1:]
	if dir := strings.TrimSuffix(c.Words[0].Text, program); dir != "" && !shellscan.Among(dir, "/bin/ /usr/bin/") {
		return usage{}
	}
	if g, ok := readerOf(program); ok {
		args, known := g.parse(words)
		if !known || slices.ContainsFunc(args.Operands, func(w shellscan.Word) bool { return strings.HasPrefix(w.Text, "+") }) {
			return usage{}
		}
		return usage{reads: args.Operands, survey: program == "ls", tame: true}
	}
	for _, family := range []func(string, []shellscan.Word) (usage, bool){filterUsage, fileUsage, runnerUsage} {
		if use, ok := family(program, words); ok {
			return use
		}
	}
	return shellUsage(c, words)
}

// shellUsage covers builtins and wrappers.
func shellUsage(c shellscan.Command, words []shellscan.Word) usage {
	plain := !slices.ContainsFunc(words, func(w shellscan.Word) bool { return mayBeOption(w) || strings.HasPrefix(w.Text, "-") })
	switch program := c.Program(); program {
	case "echo", "printf", "pwd", "true", ":", "date", "whoami", "id", "uname", "basename", "dirname", "seq", "tr", "printenv":
		return usage{tame: true}
	case "test", "[", "[[", "which", "type", "false":
		// What follows `test -f x &&` is not relying on x.
		return usage{tame: c.Hidden != shellscan.NotHidden}
	case "export", "local":
		return usage{tame: plain}
	case "set":
		return usage{tame: !slices.ContainsFunc(words, func(w shellscan.Word) bool {
			return !shellscan.Among(w.Text, "pipefail errexit nounset xtrace") && (len(w.Text) < 2 || strings.Trim(w.Text, "-+euxvoE") != "")
		})}
	case "cd", "pushd":
		if plain && len(words) == 1 && !strings.HasPrefix(words[0].Text, "+") {
			return usage{enters: &words[0], tame: true}
		}
	case "source", ".":
		if len(words) > 0 && !strings.HasPrefix(words[0].Text, "-") {
			return usage{script: &words[0]}
		}
	case "env", "command", "nohup", "time":
		return usage{tame: c.Wraps && !strings.HasPrefix(words[0].Text, "-")}
	case "nice", "timeout":
		return usage{tame: c.Wraps}
	case "bash", "sh", "dash":
		if len(words) > 0 && !strings.ContainsAny(words[0].Text[:min(1, len(words[0].Text))], "-+") {
			return usage{script: &words[0]}
		}
		// Only bash reads &> as a redirection.
		return usage{tame: len(words) > 1 && shellscan.Among(words[0].Text, "-c -ec -euc") && words[1].Known() &&
			(program == "bash" || !strings.Contains(words[1].Text, "&>"))}
	}
	return usage{}
}
