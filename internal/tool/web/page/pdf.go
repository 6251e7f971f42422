package page

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

const (
	maxPages     = 5000
	maxFormDepth = 4
)

func readPDF(body []byte) (string, error) {
	// The library knows only version 1's header, and wants the end mark last.
	if bytes.HasPrefix(body, []byte("%PDF-2.0")) {
		copy(body, "%PDF-1.7")
	}
	if end := bytes.LastIndex(body, []byte("%%EOF")); end >= 0 {
		body = body[:end+len("%%EOF")]
	}
	file, err := pdf.NewReader(bytes.NewReader(body), int64(len(body)))
	switch {
	case errors.Is(err, pdf.ErrInvalidPassword):
		return "", Unreadable("The PDF is locked with a password.")
	case err != nil:
		return "", Unreadable("The PDF is damaged, cut short, or encrypted in a way that cannot be read.")
	case file.NumPage() > maxPages:
		return "", Unreadable(fmt.Sprintf("The PDF has more than %d pages, the limit.", maxPages))
	}
	var all strings.Builder
	hasText := false
	for number := 1; number <= file.NumPage(); number++ {
		content, whole := readPage(file, number)
		hasText = hasText || content != ""
		if !whole {
			content += "\n[The rest of this page could not be read.]"
		}
		fmt.Fprintf(&all, "[Page %d]\n%s\n\n", number, content)
	}
	if !hasText {
		return "", Unreadable("The PDF has no text that can be read; it may be a scan.")
	}
	return strings.NewReplacer("ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "\x00", "").Replace(all.String()), nil
}

// readPage keeps what it has read when the library panics, which is how that reports damage.
func readPage(file *pdf.Reader, number int) (content string, whole bool) {
	var sheet sheet
	defer func() { content, whole = strings.TrimSpace(sheet.String()), recover() == nil }()
	page := file.Page(number)
	sheet.draw(page.V.Key("Contents"), page.Resources(), pen{space: shift(0, 0), stretch: 1}, 0)
	return "", true
}

// matrix is an affine map, in the order in which PDF writes one.
type matrix [6]float64

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

func (m matrix) then(n matrix) matrix {
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3], m[4]*n[0] + m[5]*n[2] + n[4], m[4]*n[1] + m[5]*n[3] + n[5]}
}

// pen is the part of the graphics state that places text.
type pen struct {
	space, line, at                            matrix
	font                                       *font
	size, leading, stretch, letterGap, wordGap float64
}

// sheet collects a page's text. PDF has no spaces or lines, only places, and the library's own reading runs words together.
type sheet struct {
	strings.Builder
	x, y float64 // where the last text ended
}

func (s *sheet) draw(stream, resources pdf.Value, p pen, depth int) {
	if stream.IsNull() || depth > maxFormDepth {
		return
	}
	var saved []pen
	fonts := map[string]*font{}
	pdf.Interpret(stream, func(stack *pdf.Stack, op string) {
		var args [6]pdf.Value
		var n matrix
		for i := stack.Len() - 1; i >= 0; i-- {
			if value := stack.Pop(); i < len(args) {
				args[i], n[i] = value, value.Float64()
			}
		}
		switch op {
		case "q":
			saved = append(saved, p)
		case "Q":
			if last := len(saved) - 1; last >= 0 {
				p, saved = saved[last], saved[:last]
			}
		case "Tf":
			name := args[0].Name()
			if fonts[name] == nil {
				fonts[name] = loadFont(resources.Key("Font").Key(name))
			}
			p.font, p.size = fonts[name], n[1]
		case "Do":
			if form := resources.Key("XObject").Key(args[0].Name()); form.Key("Subtype").Name() == "Form" {
				own := form.Key("Resources")
				if own.IsNull() {
					own = resources
				}
				s.draw(form, own, p, depth+1)
			}
		case "Tj":
			s.show(&p, args[0])
		case "'":
			p.move("T*", n)
			s.show(&p, args[0])
		case `"`:
			p.move("T*", n)
			s.show(&p, args[2])
		case "TJ":
			for i := range args[0].Len() {
				s.show(&p, args[0].Index(i))
			}
		default:
			p.move(op, n)
		}
	})
}

func (p *pen) move(op string, n matrix) {
	startLine := func(at matrix) { p.line, p.at = at, at }
	switch op {
	case "cm":
		p.space = n.then(p.space)
	case "BT":
		startLine(shift(0, 0))
	case "Tm":
		startLine(n)
	case "TD":
		p.leading = -n[1]
		fallthrough
	case "Td":
		startLine(shift(n[0], n[1]).then(p.line))
	case "T*":
		startLine(shift(0, -p.leading).then(p.line))
	case "TL":
		p.leading = n[0]
	case "Tc":
		p.letterGap = n[0]
	case "Tw":
		p.wordGap = n[0]
	case "Tz":
		p.stretch = n[0] / 100
	}
}

// show takes a string, or a number that moves the pen.
func (s *sheet) show(p *pen, piece pdf.Value) {
	advance := func(by float64) { p.at = shift(by*p.stretch, 0).then(p.at) }
	if piece.Kind() != pdf.String || p.font == nil {
		advance(-piece.Float64() / 1000 * p.size)
		return
	}
	codes, place := piece.RawString(), p.at.then(p.space)
	shown, scale := p.font.Decode(codes), math.Hypot(place[0], place[1])
	// The distance from the last text, in ems, along the line and across it.
	dx, dy, em := place[4]-s.x, place[5]-s.y, scale*scale*math.Abs(p.size)
	along, across := (dx*place[0]+dy*place[1])/em, math.Abs(dy*place[0]-dx*place[1])/em
	switch {
	case across > 0.6:
		s.WriteByte('\n')
	case along > 1.2:
		s.WriteString("  ") // the next column of a table
	case (along > 0.14 || along < -1) && !strings.HasSuffix(s.String(), " ") && !strings.HasPrefix(shown, " "):
		s.WriteByte(' ')
	}
	s.WriteString(shown)
	width, letters, spaces := p.font.measure(codes)
	advance(width*p.size + letters*p.letterGap + spaces*p.wordGap)
	place = p.at.then(p.space)
	s.x, s.y = place[4], place[5]
}
