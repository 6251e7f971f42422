package policy

import (
	"errors"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// typedCommands returns what input would run if a shell received it.
//
// Most typed text is not shell, so failing to parse is no fault. A shell would
// still run the lines that do parse, and a broken line may be completed by the
// next input, so such a line is read as bare words between operators.
func typedCommands(input string) ([]shellscan.Command, error) {
	input = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' { // Enter, Ctrl-C and the like all end a line
			return '\n'
		}
		return r
	}, input)
	commands, err := parse(input)
	if err == nil || errors.Is(err, shellscan.ErrTooComplex) {
		return commands, err
	}
	for line := range strings.Lines(input) {
		found, err := parse(line)
		if errors.Is(err, shellscan.ErrTooComplex) {
			return nil, err
		} else if err != nil {
			found = looseCommands(line)
		}
		if commands = append(commands, found...); len(commands) > shellscan.MaxCommands {
			return nil, shellscan.ErrTooComplex
		}
	}
	return commands, nil
}

func parse(line string) ([]shellscan.Command, error) {
	script, err := shellscan.Parse(line)
	if err != nil {
		return nil, err
	}
	return script.Commands, nil
}

func looseCommands(line string) []shellscan.Command {
	var commands []shellscan.Command
	for piece := range strings.FieldsFuncSeq(unquote(line), isOperator) {
		words := strings.Fields(piece)
		for len(words) > 0 && shellscan.Among(words[0], "if then elif else while until do ! {") {
			words = words[1:]
		}
		found, _ := parse(strings.Join(words, " ")) // what is still not shell runs nothing
		if commands = append(commands, found...); len(commands) > shellscan.MaxCommands {
			break
		}
	}
	return commands
}

func isOperator(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }

func unquote(line string) string {
	return strings.Map(func(r rune) rune {
		if r == '"' || r == '\'' || r == '\\' {
			return -1
		}
		return r
	}, line)
}
