package textfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/assay-agent/assay/internal/text"
)

// encoding converts without loss: encode gives back the bytes that decode got.
// The usual decoders do not promise that.
type encoding string

const (
	plainUTF8   encoding = ""
	utf16LE     encoding = "UTF-16LE"
	utf16BE     encoding = "UTF-16BE"
	windows1252 encoding = "Windows-1252" // a superset of Latin-1
)

func detect(data []byte) encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), unmarkedUTF16(data, 1):
		return utf16LE
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), unmarkedUTF16(data, 0):
		return utf16BE
	case utf8.Valid(data), bytes.HasPrefix(data, []byte(bom)), text.MostlyUTF8(data):
		return plainUTF8
	}
	return windows1252
}

// unmarkedUTF16 looks for mostly ASCII letters with a zero on one side of each.
func unmarkedUTF16(data []byte, zero int) bool {
	units, ascii := min(len(data)/2, 64), 0
	for i := range units {
		if data[2*i+zero] != 0 {
			continue
		}
		if c := data[2*i+1-zero]; c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			return false
		}
		ascii++
	}
	return units >= 2 && ascii > units/2
}

func (e encoding) byteOrder() binary.ByteOrder {
	if e == utf16BE {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

func (e encoding) decode(data []byte) (text string, ok bool) {
	switch e {
	case utf16LE, utf16BE:
		units := make([]uint16, len(data)/2)
		_, err := binary.Decode(data, e.byteOrder(), units)
		runes := utf16.Decode(units)
		return string(runes), err == nil && len(data)%2 == 0 && slices.Equal(utf16.Encode(runes), units)
	case windows1252:
		var out strings.Builder
		for _, c := range data {
			out.WriteRune(decode1252(c))
		}
		return out.String(), true
	}
	return string(data), true
}

func (e encoding) encode(text string) ([]byte, error) {
	switch e {
	case utf16LE, utf16BE:
		return binary.Append(nil, e.byteOrder(), utf16.Encode([]rune(text)))
	case windows1252:
		data := make([]byte, 0, len(text))
		for _, r := range text {
			c, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				c = byte(r)
			}
			if decode1252(c) != r {
				return nil, fmt.Errorf("it is saved as %s, which has no %q; leave that character out, or first convert the file with iconv", e, r)
			}
			data = append(data, c)
		}
		return data, nil
	}
	return []byte(text), nil
}

// decode1252 gives the five unassigned bytes their Latin-1 meaning.
func decode1252(c byte) rune {
	if r := charmap.Windows1252.DecodeByte(c); r != utf8.RuneError {
		return r
	}
	return rune(c)
}
