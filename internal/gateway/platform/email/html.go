package email

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
)

// page is the text of an HTML mail in the making, with quotations marked as in a plain one.
type page struct {
	lines       []string
	line        strings.Builder
	spaced      bool
	quotes, pre int
	hiddenBy    string // the tag whose content is being left out
	link, label string
}

func fromHTML(source string) string {
	var p page
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); {
		case p.hiddenBy != "":
			if token.Type == html.EndTagToken && token.Data == p.hiddenBy {
				p.hiddenBy = ""
			}
		case token.Type == html.TextToken:
			p.write(token.Data)
		case token.Type == html.EndTagToken:
			p.tag(token, -1)
		case token.Type == html.StartTagToken, token.Type == html.SelfClosingTagToken:
			p.tag(token, 1)
		}
	}
	p.endBlock()
	return strings.Join(p.lines, "\n")
}

// tag takes a start with a step of 1, and an end with -1.
func (p *page) tag(token html.Token, step int) {
	switch token.Data {
	case "style", "script", "title":
		if token.Type == html.StartTagToken {
			p.hiddenBy = token.Data
		}
	case "br":
		p.endLine()
	case "blockquote":
		p.endBlock()
		p.quotes = max(p.quotes+step, 0)
	case "pre":
		p.endBlock()
		p.pre = max(p.pre+step, 0)
	case "li":
		if p.endBlock(); step > 0 {
			p.write("- ")
		}
	case "td", "th":
		p.spaced = true
	case "p", "div", "tr", "hr", "ul", "ol", "h1", "h2", "h3", "h4", "h5", "h6":
		p.endBlock()
	case "a":
		if step < 0 && strings.HasPrefix(p.link, "http") && !strings.HasSuffix(strings.TrimSuffix(p.link, "/"), "/"+strings.TrimSuffix(p.label, "/")) && p.link != p.label {
			p.write(" (" + p.link + ")")
		}
		p.link, p.label = "", ""
		for _, attribute := range token.Attr {
			if attribute.Key == "href" {
				p.link = attribute.Val
			}
		}
	}
}

func (p *page) write(words string) {
	if p.label == "" {
		p.label = strings.TrimSpace(words)
	}
	for _, r := range words {
		switch {
		case p.pre > 0 && r == '\n':
			p.endLine()
		case p.pre == 0 && unicode.IsSpace(r):
			p.spaced = true
		default:
			if p.spaced && p.line.Len() > 0 {
				p.line.WriteByte(' ')
			}
			p.spaced = false
			p.line.WriteRune(r)
		}
	}
}

func (p *page) endBlock() {
	if p.line.Len() > 0 {
		p.endLine()
	}
}

func (p *page) endLine() {
	line := p.line.String()
	if line == "--" && p.spaced {
		line += " " // a signature follows
	}
	if p.quotes > 0 {
		line = "> " + line
	}
	p.lines, p.spaced = append(p.lines, line), false
	p.line.Reset()
}
