package shellscan

import "strings"

// Marks that stand in a Word's Text for what only the running shell knows.
const (
	Unknown = "\uFFFC" // any text
	Home    = "\uFFFB" // the user's home folder
)

const globChars = "*?["

// Word is one argument, with its quoting removed.
type Word struct {
	Text   string
	Source string // as it was written, if it holds an expansion
	Unset  string // a variable in it that is not set; see ParseWithEnv
	Glob   bool   // it is a pattern for file names
	Splits bool   // an unknown part of it may become any number of words
}

func unknownWord() Word { return Word{Text: Unknown} }

// unknownWords stands for any number of arguments.
func unknownWords() Word { return Word{Text: Unknown, Splits: true} }

// Known reports whether Text is exactly what the program will be given.
func (w Word) Known() bool { return !w.Glob && !strings.Contains(w.Text, Unknown) }

// String is the word for people to read.
func (w Word) String() string {
	if w.Source != "" && strings.Contains(w.Text, Unknown) {
		return unmark(w.Source)
	}
	return unmark(w.Text)
}

func (w Word) rooted() bool {
	return strings.HasPrefix(w.Text, "/") || strings.HasPrefix(w.Text, Home)
}

func unmark(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, Unknown, "…"), Home, "~")
}

func texts(words []Word) []string {
	out := make([]string, len(words))
	for i, w := range words {
		out[i] = w.String()
	}
	return out
}

// join makes one text of words, as eval, ssh and echo do.
func join(words []Word) Word {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = w.Text
	}
	return Word{Text: strings.Join(parts, " ")}
}
