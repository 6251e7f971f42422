package markup

import (
	"slices"
	"strings"
)

// HTML returns a fragment for Matrix or an email.
func HTML(markdown string) string {
	runs := parse(markdown)
	for i, r := range runs {
		s := escape(r.text)
		if r.style&Block == 0 {
			// A block element ends and starts a line by itself.
			if i > 0 && runs[i-1].style&^r.style&(Block|quote) != 0 {
				s = strings.TrimPrefix(s, "\n")
			}
			s = strings.ReplaceAll(strings.ReplaceAll(s, "  ", "&nbsp; "), "\n", "<br>\n")
			s = strings.ReplaceAll(s, "\n&nbsp; ", "\n&nbsp;&nbsp;")
		}
		runs[i].text = s
	}
	page, _ := tagged(runs, "del")
	return page
}

// TelegramMessage is a text in Telegram's subset of HTML, and the measures that Telegram limits.
type TelegramMessage struct {
	HTML     string
	Units    int // the length of the text that is shown, in UTF-16 code units
	Entities int // no fewer than Telegram counts
}

// Telegram sets each @name as code, where it pings nobody.
func Telegram(markdown string) TelegramMessage {
	var runs []run
	units := 0
	add := func(r run, s string) {
		if r.style&Code != 0 { // no other entity may hold code
			r.style &= Code | quote
		}
		if r.text = escape(s); s != "" {
			runs, units = append(runs, r), units+Units(s)
		}
	}
	for _, r := range parse(markdown) {
		if r.link != "" {
			r.style &^= Code
			r.text = Disarm(r.text) // Telegram shows a link that it dislikes as text
		}
		for r.style&(Code|Block) == 0 {
			start, end := mention(r.text)
			if start < 0 {
				break
			}
			add(r, r.text[:start])
			add(run{style: r.style | Code}, r.text[start:end])
			r.text = r.text[end:]
		}
		add(r, r.text)
	}
	page, entities := tagged(runs, "s")
	return TelegramMessage{page, units, entities}
}

func escape(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(s, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")
}

// pair is what stands before and after styled text.
type pair struct{ open, close string }

// tagged puts elements around runs whose text is escaped already.
func tagged(runs []run, strike string) (page string, elements int) {
	return nest(runs, func(r run) []pair {
		var tags []pair
		element := func(style Style, name string) {
			if r.style&style != 0 {
				tags = append(tags, pair{"<" + name + ">", "</" + name + ">"})
			}
		}
		element(quote, "blockquote")
		element(Bold, "b")
		element(Italic, "i")
		element(Strike, strike)
		if r.link != "" {
			tags = append(tags, pair{`<a href="` + strings.ReplaceAll(escape(r.link), `"`, "&quot;") + `">`, "</a>"})
		}
		element(Code, "code")
		if r.language != "" {
			return append(tags, pair{`<pre><code class="language-` + r.language + `">`, "</code></pre>"})
		}
		element(Block, "pre")
		return tags
	})
}

// nest writes runs within their pairs, outermost first, and counts the pairs that it opened.
func nest(runs []run, pairsOf func(run) []pair) (string, int) {
	var out strings.Builder
	var open []pair
	count := 0
	for _, r := range append(slices.Clip(runs), run{}) {
		wanted, kept := pairsOf(r), 0
		for kept < len(open) && slices.Contains(wanted, open[kept]) {
			kept++
		}
		for _, p := range slices.Backward(open[kept:]) {
			out.WriteString(p.close)
		}
		open = open[:kept]
		for _, p := range wanted {
			if !slices.Contains(open, p) {
				out.WriteString(p.open)
				open, count = append(open, p), count+1
			}
		}
		out.WriteString(r.text)
	}
	return out.String(), count
}
