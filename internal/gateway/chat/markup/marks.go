package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Slack returns mrkdwn, in which <!channel> and <@user> are only text.
func Slack(markdown string) string {
	runs := linkBare(parse(markdown))
	for i := range runs {
		runs[i].text = escape(runs[i].text)
	}
	return marked(runs)
}

// WhatsApp returns WhatsApp's markup. A link's address follows its label.
func WhatsApp(markdown string) string { return marked(merge(spellLinks(parse(markdown)))) }

// marked writes the marks that Slack and WhatsApp share. They work only within a line, and next to a word.
func marked(runs []run) string {
	var flat []run
	for _, r := range runs {
		switch {
		case r.style&Block != 0:
			r = run{text: fence("", r.text), style: Block}
		case r.style&Code != 0 && strings.Contains(r.text, "`"):
			r.style &^= Code
		case r.style&Code == 0 && r.link == "":
			r.text = shield(r.text, r.style)
		}
		flat = append(flat, r)
	}
	return markLines(flat, func(r run) []pair {
		if r.link != "" {
			return []pair{{"<" + strings.ReplaceAll(escape(r.link), "|", "%7C") + "|", ">"}}
		}
		return marksOf(r, "*", "_", "~")
	})
}

func fence(language, code string) string {
	return "```" + language + "\n" + strings.ReplaceAll(code, "```", "`"+zeroWidth+"`"+zeroWidth+"`"+zeroWidth) + "\n```"
}

func markLines(runs []run, pairsOf func(run) []pair) string {
	var lines []string
	for _, line := range splitLines(markQuotes(runs)) {
		text, _ := nest(hug(line), pairsOf)
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n")
}

func marksOf(r run, bold, italic, strike string) []pair {
	var marks []pair
	for i, mark := range []string{bold, italic, strike} {
		if r.style&(Bold<<i) != 0 {
			marks = append(marks, pair{mark, mark})
		}
	}
	if r.style&Code != 0 {
		marks = append(marks, pair{"`", "`"})
	}
	return marks
}

// hug moves the spaces at the edges of styled text out of the style.
func hug(line []run) []run {
	var out []run
	for i, r := range line {
		if r.link != "" {
			r.style = 0 // marks do not work inside a link's label
			out = append(out, r)
			continue
		}
		var before, after run
		if i > 0 && line[i-1].link == "" {
			before.style = r.style & line[i-1].style
		}
		if i+1 < len(line) && line[i+1].link == "" {
			after.style = r.style & line[i+1].style
		}
		rest := strings.TrimLeft(r.text, " \t")
		before.text = r.text[:len(r.text)-len(rest)]
		r.text = strings.TrimRight(rest, " \t")
		after.text = rest[len(r.text):]
		for _, part := range []run{before, r, after} {
			if part.text != "" {
				out = append(out, part)
			}
		}
	}
	return out
}

// shield sets a word as code if one of its characters would be taken for the end of a style.
// Neither platform has an escape.
func shield(s string, open Style) string {
	words := strings.Split(s, " ")
	for n, word := range words {
		closes := false
		for i, r := range word {
			mark := strings.IndexRune("*_~", r)
			if mark < 0 {
				continue
			}
			before, _ := utf8.DecodeLastRuneInString(word[:i])
			after, _ := utf8.DecodeRuneInString(word[i+1:])
			closes = closes || open&(Bold<<mark) != 0 && i > 0 && !alphanumeric(after)
			if !alphanumeric(before) && i+1 < len(word) {
				open |= Bold << mark
			}
		}
		if closes && !strings.Contains(word, "`") && !strings.Contains(word, "://") {
			lines := strings.Split(word, "\n")
			for i, line := range lines {
				if strings.ContainsAny(line, "*_~") && !strings.ContainsFunc(line, unicode.IsSpace) {
					lines[i] = "`" + line + "`"
				}
			}
			words[n] = strings.Join(lines, "\n")
		}
	}
	return strings.Join(words, " ")
}
