package markdown

import (
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/assay-agent/assay/internal/tui/ink"
)

// The parser's time is quadratic in marks. A line with more is shown as it was written.
const maxMarks = 1000

var (
	buildParser sync.Once
	lineParser  parser.Parser
)

// newParser leaves out raw HTML and link definitions, which swallow text.
func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewEmphasisParser(), 4),
		),
	)
}

// inline styles the emphasis, code and links of one line.
func inline(pen ink.Pen, style ink.Style, line string) string {
	marks := 0
	for _, mark := range "*_`[]<\\" {
		marks += strings.Count(line, string(mark))
	}
	if marks == 0 || marks > maxMarks {
		return pen.Ink(style, line)
	}
	buildParser.Do(func() { lineParser = newParser() })
	w := inlineWriter{pen: pen, source: []byte(strings.TrimSpace(line))}
	w.children(lineParser.Parse(text.NewReader(w.source)), style)
	return w.String()
}

type inlineWriter struct {
	strings.Builder
	pen    ink.Pen
	source []byte
}

func (w *inlineWriter) add(style ink.Style, s string) { w.WriteString(w.pen.Ink(style, s)) }

func (w *inlineWriter) children(parent ast.Node, style ink.Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			value := node.Segment.Value(w.source)
			if !node.IsRaw() {
				value = util.UnescapePunctuations(value)
			}
			w.add(style, string(value))
		case *ast.CodeSpan:
			w.marked(node, style.With(ink.Cyan), "`")
		case *ast.Emphasis:
			w.emphasis(node, style)
		case *ast.AutoLink:
			w.add(style.With(ink.Underline), string(node.Label(w.source)))
		case *ast.Link:
			w.link(node, style, node.Destination)
		case *ast.Image:
			w.link(node, style, node.Destination)
		default:
			w.children(node, style)
		}
	}
}

// marked keeps the marks where there is no style to stand for them.
func (w *inlineWriter) marked(node ast.Node, style ink.Style, mark string) {
	if w.pen.Colour {
		mark = ""
	}
	w.WriteString(mark)
	w.children(node, style)
	w.WriteString(mark)
}

func (w *inlineWriter) emphasis(node *ast.Emphasis, style ink.Style) {
	first, isText := node.FirstChild().(*ast.Text)
	switch {
	case node.Level == 1:
		w.marked(node, style.With(ink.Italic), "*")
	case isText && first.Segment.Start > 0 && w.source[first.Segment.Start-1] == '_': // far more often __init__ than bold
		w.add(style, "__")
		w.children(node, style)
		w.add(style, "__")
	default:
		w.marked(node, style.With(ink.Bold), "**")
	}
}

// link always shows where it leads.
func (w *inlineWriter) link(node ast.Node, style ink.Style, address []byte) {
	w.children(node, style.With(ink.Underline))
	if label, ok := node.FirstChild().(*ast.Text); !ok || string(label.Segment.Value(w.source)) != string(address) {
		w.add(ink.Dim, " ("+string(address)+")")
	}
}
