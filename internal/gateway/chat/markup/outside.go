package markup

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// codeFinder reads CommonMark, less HTML, as the platforms that take Markdown do.
var codeFinder = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 1), util.Prioritized(parser.NewThematicBreakParser(), 2),
			util.Prioritized(parser.NewListParser(), 3), util.Prioritized(parser.NewListItemParser(), 4),
			util.Prioritized(parser.NewCodeBlockParser(), 5), util.Prioritized(parser.NewATXHeadingParser(), 6),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 7), util.Prioritized(parser.NewBlockquoteParser(), 8),
			util.Prioritized(parser.NewParagraphParser(), 9)),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)))
})

// doubtfulTick finds a backtick that a platform may read as part of an address or a link's title.
var doubtfulTick = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)(://|www\\.)\\S*`|\\]\\([^)]*`|\\]:.*`")
})

// OutsideCode is for platforms that take Markdown as it is. It passes through change
// all of the text but its fenced blocks and code spans, which people copy.
func OutsideCode(markdown string, change func(string) string) string {
	markdown = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(markdown)
	if costly(markdown) {
		return change(markdown)
	}
	trustSpans := !doubtfulTick().MatchString(markdown)
	var out strings.Builder
	done := 0
	keep := func(code text.Segment) {
		if code.Start >= done {
			out.WriteString(change(markdown[done:code.Start]) + markdown[code.Start:code.Stop])
			done = code.Stop
		}
	}
	_ = ast.Walk(codeFinder().Parse(text.NewReader([]byte(markdown))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			for i := 0; entering && i < node.Lines().Len(); i++ {
				keep(node.Lines().At(i))
			}
		case *ast.Text:
			// Parsers differ on where a paragraph ends, so a span must be within one line.
			if span := node.Parent(); entering && trustSpans && span.Kind() == ast.KindCodeSpan && span.ChildCount() == 1 {
				keep(node.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return out.String() + change(markdown[done:])
}
