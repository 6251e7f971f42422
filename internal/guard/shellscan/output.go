package shellscan

import "strings"

// output is what the commands print, if that is plain from their words.
func output(commands []Command) Word {
	var text strings.Builder
	for _, c := range commands {
		switch name := c.Program(); {
		case c.Stdin != nil && (name == "tee" || name == "cat" && len(c.Words) == 1):
			text.Reset()
			text.WriteString(c.Stdin.Text)
		case name == "echo":
			args := c.Words[1:]
			for len(args) > 0 && Among(args[0].Text, "-n -e -E -ne -en") {
				args = args[1:]
			}
			text.WriteString(unescape(join(args).Text) + "\n")
		case name == "printf" && len(c.Words) > 1:
			printf(&text, c.Words[1].Text, c.Words[2:])
		default:
			text.WriteString(Unknown + "\n")
		}
		if text.Len() > MaxBytes {
			return unknownWord()
		}
	}
	return Word{Text: text.String()}
}

// printf fills in %s, and leaves any other conversion unknown.
func printf(out *strings.Builder, format string, args []Word) {
	pieces := strings.Split(strings.ReplaceAll(unescape(format), "%%", "%\x00"), "%")
	for out.Len() <= MaxBytes {
		left := len(args)
		out.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			switch {
			case strings.HasPrefix(piece, "\x00"):
				out.WriteString("%" + piece[1:])
			case !strings.HasPrefix(piece, "s"):
				out.WriteString(Unknown + piece)
			case len(args) > 0:
				out.WriteString(args[0].Text + piece[1:])
				args = args[1:]
			default:
				out.WriteString(piece[1:])
			}
		}
		if len(args) == 0 || len(args) == left {
			return
		}
	}
}
