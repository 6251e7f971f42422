package page

import "github.com/ledongthuc/pdf"

// font is what a PDF's font says about the meaning and the width of its codes.
type font struct {
	pdf.TextEncoding
	codeBytes int
	widths    map[int]float64 // in ems
	usual     float64
}

func loadFont(value pdf.Value) *font {
	source := pdf.Font{V: value}
	f := &font{TextEncoding: source.Encoder(), codeBytes: 1, widths: map[int]float64{}, usual: 0.5}
	unit := 0.001
	if scale := value.Key("FontMatrix").Index(0).Float64(); scale != 0 {
		unit = scale
	}
	list := func(first int, widths pdf.Value) {
		for i := range widths.Len() {
			f.widths[first+i] = widths.Index(i).Float64() * unit
		}
	}
	if value.Key("Subtype").Name() != "Type0" {
		list(source.FirstChar(), value.Key("Widths"))
		return f
	}
	glyphs := value.Key("DescendantFonts").Index(0)
	if f.codeBytes, f.usual = 2, 1; !glyphs.Key("DW").IsNull() {
		f.usual = glyphs.Key("DW").Float64() * unit
	}
	// An item is "first [width ...]" or "first last width".
	for items, i := glyphs.Key("W"), 0; i+1 < items.Len(); i += 2 {
		first, next := int(items.Index(i).Int64()), items.Index(i+1)
		if next.Kind() == pdf.Array {
			list(first, next)
			continue
		}
		i++
		for code := max(first, 0); code <= min(int(next.Int64()), 0xFFFF); code++ {
			f.widths[code] = items.Index(i+1).Float64() * unit
		}
	}
	return f
}

func (f *font) measure(codes string) (width, letters, spaces float64) {
	for ; len(codes) >= f.codeBytes; codes, letters = codes[f.codeBytes:], letters+1 {
		code := int(codes[0])
		if f.codeBytes == 2 {
			code = code<<8 | int(codes[1])
		} else if code == ' ' {
			spaces++
		}
		if known, ok := f.widths[code]; ok {
			width += known
		} else {
			width += f.usual
		}
	}
	return width, letters, spaces
}
