package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// emphasis parses one character's marks, more warily than CommonMark: they count only at the edges of words.
type emphasis byte

func (e emphasis) Trigger() []byte { return []byte{byte(e)} }

func (e emphasis) IsDelimiter(b byte) bool { return b == byte(e) }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

// OnMatch keeps the style as the node's level.
func (e emphasis) OnMatch(marks int) ast.Node {
	switch {
	case e == '~':
		return ast.NewEmphasis(int(Strike))
	case marks == 2:
		return ast.NewEmphasis(int(Bold))
	}
	return ast.NewEmphasis(int(Italic))
}

func (e emphasis) Parse(_ ast.Node, block text.Reader, context parser.Context) ast.Node {
	line, segment := block.PeekLine()
	n := len(line) - len(bytes.TrimLeft(line, string(rune(e))))
	before, after := block.PrecendingCharacter(), ' '
	if n < len(line) {
		after, _ = utf8.DecodeRune(line[n:])
	}
	segment = segment.WithStop(segment.Start + n)
	block.Advance(n)

	opens := !unicode.IsSpace(after) && (apart(before) || strings.ContainsRune(`([{"'*_~|`, before))
	closes := !unicode.IsSpace(before) && (apart(after) || strings.ContainsRune(`)]}"'*_~|.,:;!?-`, after))
	if e == '*' && n > 1 {
		opens = (opens || before == '/' && alphanumeric(after)) && !bytes.HasPrefix(line[n:], []byte("/*"))
		closes = !unicode.IsSpace(before) && (closes || unicode.IsLetter(after) && !opens || after == '/' && before != '/')
	} else {
		opens = opens && !strings.ContainsRune("./,)", after)
		closes = closes && before != '/' && !extension(line[n:])
	}
	if !opens && !closes || n > 3 || e == '_' && n != 1 || e == '~' && n != 2 {
		return ast.NewTextSegment(segment)
	}
	mark := parser.NewDelimiter(opens, closes, n, byte(e), e)
	mark.Segment = segment
	context.PushDelimiter(mark)
	return mark
}

// apart reports whether r ends a word. Scripts that have no spaces do so anywhere.
func apart(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && (!alphanumeric(r) || wide(r) || unicode.Is(unicode.Thai, r))
}

func wide(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

func extension(s []byte) bool { return len(s) > 1 && s[0] == '.' && alphanumeric(rune(s[1])) }

func (w *walker) inlines(parent ast.Node, look run) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		inner := look
		switch n := node.(type) {
		case *ast.Text:
			node = w.words(n, look)
		case *ast.CodeSpan:
			inner.style |= Code
			for part := n.FirstChild(); part != nil; part = part.NextSibling() {
				w.add(inner, string(part.(*ast.Text).Segment.Value(w.source)))
			}
		case *ast.Emphasis:
			inner.style |= Style(n.Level)
			w.inlines(n, inner)
		case *ast.Link:
			w.link(n, look, "[", string(n.Destination), string(n.Title))
		case *ast.Image:
			w.link(n, look, "![", string(n.Destination), string(n.Title))
		case *ast.AutoLink:
			label := string(n.Label(w.source))
			if inner.link = label; n.AutoLinkType == ast.AutoLinkEmail {
				inner.link = "mailto:" + label
			}
			if !linkable(inner.link) {
				inner, label = look, "<"+label+">"
			}
			w.add(inner, label)
		}
	}
}

// words writes a text node and those that adjoin it, since an escape is judged by its whole word. It returns the last.
func (w *walker) words(node *ast.Text, look run) ast.Node {
	start := node.Segment.Start
	for !node.SoftLineBreak() && !node.HardLineBreak() {
		next, ok := node.NextSibling().(*ast.Text)
		if !ok || next.Segment.Start != node.Segment.Stop {
			break
		}
		node = next
	}
	rest := w.source[node.Segment.Stop:]
	w.add(look, unescape(string(w.source[start:node.Segment.Stop])))
	if node.HardLineBreak() && bytes.HasPrefix(rest, []byte(`\`)) {
		w.add(look, `\`)
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		w.add(look, "\n")
		if top := node.Parent().Parent(); top.Kind() == ast.KindDocument {
			_, next, _ := bytes.Cut(rest, []byte("\n"))
			w.add(look, string(next[:len(next)-len(bytes.TrimLeft(next, " \t"))]))
		}
	}
	return node
}

// unescape drops the backslash before a mark of Markdown, but not in a word that has
// other backslashes or a drive's letter: that is a path or a pattern.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	words := strings.Split(s, " ")
	for i, word := range words {
		bare := word
		for _, mark := range "*_~`#>" {
			bare = strings.ReplaceAll(bare, `\`+string(mark), string(mark))
		}
		if !strings.Contains(bare, `\`) && !strings.Contains(word, `:\`) && !strings.Contains(word, `.\`) {
			words[i] = bare
		}
	}
	return strings.Join(words, " ")
}

func (w *walker) link(node ast.Node, look run, opening, address, title string) {
	if title != "" {
		title = ` "` + title + `"`
	}
	if !linkable(address) {
		w.add(look, opening)
		w.inlines(node, look)
		w.add(look, "]("+address+title+")")
		return
	}
	inner, before := look, len(w.runs)
	inner.link = address
	w.inlines(node, inner)
	if strings.TrimSpace(join(w.runs[before:])) == "" {
		w.add(inner, address)
	}
	w.add(look, title)
}

func linkable(address string) bool {
	lower := strings.ToLower(address)
	for _, scheme := range []string{"http://", "https://", "mailto:"} {
		if rest, ok := strings.CutPrefix(lower, scheme); ok {
			return rest != "" && !strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		}
	}
	return false
}
