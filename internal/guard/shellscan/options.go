package shellscan

import (
	"slices"
	"strings"
)

// Arguments is a command's words sorted into options and operands, as getopt would.
type Arguments struct {
	Options  []Option
	Operands []Word
	Dashes   int // how many operands come before "--", or -1 if there is none
}

// Option is one option, such as -f or --force. "-rf" is two.
type Option struct {
	Name  string
	Value Word
}

// Split sorts words. valued lists, with spaces between, the options that take a value.
func Split(words []Word, valued string) Arguments { return split(words, valued, false) }

// SplitLeading is Split for a program whose options end at its first operand.
func SplitLeading(words []Word, valued string) Arguments { return split(words, valued, true) }

func split(words []Word, valued string, leading bool) Arguments {
	args := Arguments{Dashes: -1}
	for i := 0; i < len(words); i++ {
		w := words[i]
		add := func(name, value string, attached bool) {
			option := Option{Name: name, Value: Word{Text: value}}
			if !attached && Among(name, valued) && i+1 < len(words) {
				i++
				option.Value = words[i]
			}
			args.Options = append(args.Options, option)
		}
		switch {
		case w.Text == "--":
			args.Dashes = len(args.Operands)
			args.Operands = append(args.Operands, words[i+1:]...)
			return args
		case strings.HasPrefix(w.Text, "--"):
			add(strings.Cut(w.Text, "="))
		case len(w.Text) > 1 && w.Text[0] == '-':
			for at, letter := range w.Text[1:] {
				name := "-" + string(letter)
				if Among(name, valued) {
					value := w.Text[at+len(name):]
					add(name, value, value != "")
					break
				}
				add(name, "", true)
			}
		case leading:
			args.Operands = words[i:]
			return args
		default:
			args.Operands = append(args.Operands, w)
		}
	}
	return args
}

// Has reports whether any of the options in the spaced list was given.
func (a Arguments) Has(names string) bool {
	_, ok := a.Value(names)
	return ok
}

// Value returns the value of the last option given of those in the spaced list.
func (a Arguments) Value(names string) (Word, bool) {
	for _, option := range slices.Backward(a.Options) {
		if Among(option.Name, names) {
			return option.Value, true
		}
	}
	return Word{}, false
}

// Only reports whether every option given is in the spaced list.
func (a Arguments) Only(names string) bool {
	return !slices.ContainsFunc(a.Options, func(o Option) bool { return !Among(o.Name, names) })
}

// Operand is the text of operand i, or "" if there are not that many.
func (a Arguments) Operand(i int) string {
	if i >= len(a.Operands) {
		return ""
	}
	return a.Operands[i].Text
}

// Among reports whether word is in the spaced list. Lists of names are kept as
// constant strings because those cost nothing at start-up.
func Among(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}
