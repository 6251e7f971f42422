package page

import (
	"net/url"
	"slices"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"

	"github.com/assay-agent/assay/internal/text"
)

// maxArticleBytes is where finding the article starts to take seconds.
const maxArticleBytes = 2 << 20

func readHTML(source Source, content string) (string, error) {
	root, err := html.Parse(strings.NewReader(content))
	if err != nil {
		return "", Unreadable("Its elements are nested too deeply to be read. Try browser_navigate.")
	}
	address, err := url.Parse(source.URL)
	if err != nil {
		return "", err
	}
	title := ""
	if titles := find(root, "title"); len(titles) > 0 {
		title = text.Line(TextOf(titles[0]), 300)
	}
	resolveLinks(root, address)
	remove(find(root, "head", "script", "style", "template", "noscript", "svg"))
	for _, node := range find(root, "table") {
		tidyTable(node)
	}
	if !source.Full {
		dropSurroundings(root)
		if len(content) <= maxArticleBytes {
			root = articleIn(root, address)
		}
	}
	markdown, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal), table.WithSpanCellBehavior(table.SpanBehaviorMirror)),
	)).ConvertNode(root)
	if err != nil || len(markdown) == 0 || title == "" {
		return string(markdown), err
	}
	return "Title: " + title + "\n\n" + string(markdown), nil
}

// dropSurroundings leaves a page whole if it has nothing else.
func dropSurroundings(root *html.Node) {
	around, size := slices.DeleteFunc(find(root, "nav", "footer"), func(node *html.Node) bool { return isInside(node, "article", "main", "nav", "footer") }), 0
	for _, node := range around {
		size += weight(node)
	}
	if size < weight(root) {
		remove(around)
	}
}

// articleIn returns the page's article, unless that loses a table, a block of code or much of the text.
// Readability is made for prose, and guts listings, references and threads.
func articleIn(root *html.Node, address *url.URL) *html.Node {
	parser := readability.NewParser()
	parser.KeepClasses = true // they name the language of code
	article, err := parser.ParseDocument(root, address)
	if err != nil || article.Node == nil || weight(article.Node) < weight(root)*4/5 {
		return root
	}
	for _, kind := range []string{"table", "pre"} {
		if len(find(article.Node, kind)) < len(find(root, kind)) {
			return root
		}
	}
	return article.Node
}

// resolveLinks also drops what is no link to follow: a picture that is written out can take megabytes.
func resolveLinks(root *html.Node, address *url.URL) {
	if bases := find(root, "base"); len(bases) > 0 {
		if base, err := address.Parse(Attribute(bases[0], "href")); err == nil {
			address = base
		}
	}
	for _, node := range find(root, "a", "img") {
		for i, attribute := range node.Attr {
			if attribute.Key != "href" && attribute.Key != "src" || strings.HasPrefix(attribute.Val, "#") {
				continue
			}
			node.Attr[i].Val = ""
			if target, err := address.Parse(strings.TrimSpace(attribute.Val)); err == nil && target.Scheme != "data" && target.Scheme != "javascript" {
				target.User = nil
				node.Attr[i].Val = target.String()
			}
		}
	}
}
