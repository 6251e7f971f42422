package failure

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/tool"
)

// fingerprint is the same for failures with one cause and one subject, however
// they were asked for or worded. The cause stands in for the class.
func fingerprint(call tool.Call, output string, found finding) string {
	hash := fnv.New64a()
	if name := missingName(output); name != "" && found.cause <= lacking {
		fmt.Fprint(hash, "name ", name)
	} else {
		fmt.Fprint(hash, found.cause, " ", subject(call, output, found))
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

// subject is what a failure is about: a file, a program, a server or an
// address, else the error itself.
func subject(call tool.Call, output string, found finding) string {
	effects := call.Effects
	request := cmp.Or(effects.Command, string(call.Args))
	switch c := found.cause; {
	case c == timedOut:
		return host(firstURL(request))
	case c > busy && firstURL(request) != "":
		return host(firstURL(request))
	case c == missingProgram && found.subject != "":
		return found.subject
	case (c == missingFile || c == denied) && len(effects.Reads) == 1:
		return filepath.Clean(effects.Reads[0])
	case (c == missingFile || c == denied) && found.subject != "":
		path := scrub(found.subject, request)
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(folder(effects), path)
	case c == notFound && firstURL(request) != "":
		return firstURL(request)
	}
	gist := steady(output, request)
	if gist == "" && len(deciding(effects.Command)) == 0 {
		return steady(output, "") // the line does nothing but print it
	}
	if found.cause == none && effects.Command != "" {
		gist += question(effects, gist == "")
	}
	return gist
}

// question is what a command was asking, if its output cannot say: a grep or a
// test answers no with its exit code alone.
func question(effects tool.Effects, silent bool) string {
	commands := deciding(effects.Command)
	isQuestion := func(c shellscan.Command) bool {
		return shellscan.Among(c.Program(), "grep egrep fgrep rg ag test [ [[ cmp diff which type command pgrep")
	}
	if !silent && !slices.ContainsFunc(commands, isQuestion) {
		return ""
	}
	if url := firstURL(effects.Command); url != "" {
		return url
	}
	var operands, logs []string
	for _, c := range commands {
		for i, word := range c.Words {
			switch {
			case !word.Known() && !word.Glob:
				return effects.Command
			case word.Text == "]", strings.HasPrefix(word.Text, "-"):
			case i > 0 || strings.Contains(word.Text, "/") || len(c.Words) == 1:
				operands = append(operands, filepath.Clean(word.Text))
			}
		}
		for _, redirect := range c.Redirects {
			if redirect.Mode == shellscan.Read {
				operands = append(operands, filepath.Clean(redirect.Target.Text))
			} else {
				logs = append(logs, filepath.Clean(redirect.Target.Text))
			}
		}
	}
	// Where the output was kept is no part of the question.
	operands = slices.DeleteFunc(operands, func(operand string) bool { return slices.Contains(logs, operand) })
	return folder(effects) + " " + strings.Join(operands, " ")
}

// deciding lists the commands of a line that its failure can be about, leaving
// out those that only prepare, print or pass on a status.
func deciding(line string) []shellscan.Command {
	script, err := shellscan.Parse(line)
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(script.Commands, func(c shellscan.Command) bool {
		edits := slices.ContainsFunc(c.Redirects, func(r shellscan.Redirect) bool { return r.Mode != shellscan.Read }) && c.Stdin != nil
		return len(c.Words) == 0 || c.Wraps || edits || shellscan.Among(c.Program(), "cd sleep echo printf set export true false exit :")
	})
}

// folder is where a line's relative paths start, after any cd in it.
func folder(effects tool.Effects) string {
	if !strings.Contains(effects.Command, "cd ") {
		return effects.Dir
	}
	commands := deciding(effects.Command)
	if len(commands) == 0 {
		return effects.Dir
	}
	dir := commands[len(commands)-1].Dir.Text
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(effects.Dir, dir)
}

// firstURL returns the first web address in s, without its scheme.
func firstURL(s string) string {
	for _, scheme := range [...]string{"http://", "https://"} {
		if _, url, ok := strings.Cut(s, scheme); ok {
			if end := strings.IndexAny(url, " \t\n\"'`\\;|)<>"); end >= 0 {
				url = url[:end]
			}
			return strings.TrimSuffix(strings.Replace(url, "localhost", "127.0.0.1", 1), "/")
		}
	}
	return ""
}

func host(url string) string {
	if end := strings.IndexAny(url, "/?#"); end >= 0 {
		return url[:end]
	}
	return url
}
