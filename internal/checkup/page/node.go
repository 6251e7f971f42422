package page

import (
	"html"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// markup is HTML that is safe to put in a page. Only txt and el make it, so a
// string cannot get in unescaped. html/template would do the same, but its use of
// reflection keeps the linker from dropping any unused method in the binary.
type markup struct{ html string }

func txt(s string) markup { return markup{html.EscapeString(text.Printable(s))} }

// el makes an element. tag is written in this package, with its classes after dots.
func el(tag string, children ...markup) markup { return elWith(tag, "", "", children...) }

// elWith makes an element with one more attribute, unless its name is "".
func elWith(tag, attribute, value string, children ...markup) markup {
	name, classes, _ := strings.Cut(tag, ".")
	open := "<" + name
	if classes != "" {
		open += ` class="` + txt(strings.ReplaceAll(classes, ".", " ")).html + `"`
	}
	if attribute != "" {
		open += " " + attribute + `="` + txt(value).html + `"`
	}
	return markup{open + ">" + join(children).html + "</" + name + ">"}
}

func join(all []markup) markup {
	var b strings.Builder
	for _, m := range all {
		b.WriteString(m.html)
	}
	return markup{b.String()}
}

// unless leaves out an element whose text is empty.
func unless(tag, s string) markup {
	if s == "" {
		return markup{}
	}
	return el(tag, txt(s))
}

// prose sets what stands between backticks as code.
func prose(s string) markup {
	pieces := strings.Split(s, "`")
	if len(pieces)%2 == 0 {
		return txt(s)
	}
	all := make([]markup, len(pieces))
	for i, piece := range pieces {
		if all[i] = txt(piece); i%2 == 1 {
			all[i] = el("code", all[i])
		}
	}
	return join(all)
}
