package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxCellBytes is the most text that a cell of data is taken to have.
const maxCellBytes = 2000

// Attribute returns the value of an element's attribute, or "".
func Attribute(node *html.Node, key string) string {
	if at := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key }); at >= 0 {
		return node.Attr[at].Val
	}
	return ""
}

// TextOf returns all the text below a node.
func TextOf(node *html.Node) string {
	var b strings.Builder
	for below := range node.Descendants() {
		if below.Type == html.TextNode {
			b.WriteString(below.Data)
		}
	}
	return b.String()
}

// weight is the size of a node's text, less its spacing.
func weight(node *html.Node) (size int) {
	for word := range strings.FieldsSeq(TextOf(node)) {
		size += len(word)
	}
	return size
}

func find(root *html.Node, names ...string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && slices.Contains(names, node.Data) {
			found = append(found, node)
		}
	}
	return found
}

func isInside(node *html.Node, names ...string) bool {
	for above := range node.Ancestors() {
		if slices.Contains(names, above.Data) {
			return true
		}
	}
	return false
}

func remove(nodes []*html.Node) {
	for _, node := range nodes {
		node.Parent.RemoveChild(node)
	}
}

func rename(node *html.Node, to atom.Atom) { node.Data, node.DataAtom = to.String(), to }

// tidyTable makes a table one that Markdown can hold, or else, if it only lays the page out, plain blocks.
// The converter would run the cells of any other together.
func tidyTable(table *html.Node) {
	isLong := func(cell *html.Node) bool {
		return weight(cell) > maxCellBytes || slices.ContainsFunc(find(cell, "pre"), func(code *html.Node) bool { return strings.Contains(strings.TrimSpace(TextOf(code)), "\n") })
	}
	cells := find(table, "td", "th")
	if Attribute(table, "role") == "presentation" || len(find(table, "table")) > 0 || len(cells) == 1 || slices.ContainsFunc(cells, isLong) {
		dissolve(table)
		return
	}
	for _, block := range find(table, "ul", "ol", "li", "dl", "dt", "dd", "p", "div", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6") {
		gap := " "
		if block.Data == "li" {
			gap = " • "
		}
		block.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: gap}, block)
		block.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		rename(block, atom.Span)
	}
	for _, block := range find(table, "pre") {
		rename(block, atom.Code)
	}
}

// dissolve leaves the tables within a table as they are.
func dissolve(part *html.Node) {
	rename(part, atom.Div)
	for child := range part.ChildNodes() {
		if slices.Contains([]atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th, atom.Caption}, child.DataAtom) {
			dissolve(child)
		}
	}
}
