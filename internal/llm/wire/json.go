package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/assay-agent/assay/internal/llm"
)

// JSON encodes v canonically: the bytes are the same whether or not the
// values in v have been through json.Marshal and back. Any json.RawMessage in
// v must come from Object or from a decoder, so that encoding cannot fail.
func JSON(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic("wire: " + err.Error())
	}
	return unescape(data)
}

// Object returns raw in canonical form if it is a JSON object, else {}.
func Object(raw []byte) json.RawMessage {
	var compact bytes.Buffer
	if json.Compact(&compact, raw) != nil || compact.Bytes()[0] != '{' {
		return json.RawMessage("{}")
	}
	return unescape(compact.Bytes())
}

// unescape undoes, in place, the optional escapes that json.Marshal adds. A
// model that is shown its own "&&" as "\u0026\u0026" learns to write that.
func unescape(data []byte) []byte {
	if !bytes.Contains(data, []byte(`\u`)) {
		return data
	}
	out := data[:0]
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 {
			return append(out, data...)
		}
		out, data = append(out, data[:i]...), data[i:]
		if plain := optionalEscape(data); plain != "" {
			out, data = append(out, plain...), data[len(`\u0000`):]
		} else {
			out, data = append(out, data[:2]...), data[2:]
		}
	}
}

func optionalEscape(data []byte) string {
	switch string(data[:min(len(data), len(`\u0000`))]) {
	case `\u003c`:
		return "<"
	case `\u003e`:
		return ">"
	case `\u0026`:
		return "&"
	case `\u2028`:
		return "\u2028"
	case `\u2029`:
		return "\u2029"
	case `\ufffd`:
		return "\ufffd"
	}
	return ""
}

// OpenArray encodes a struct, then opens an array as its last field.
func OpenArray(object any, field string) []byte {
	head := JSON(object)
	head = head[:len(head)-1]
	if len(head) > 1 {
		head = append(head, ',')
	}
	return append(head, `"`+field+`":[`...)
}

// Elements encodes values as array elements, each after a comma.
func Elements[T any](values ...T) []byte {
	if len(values) == 0 {
		return nil
	}
	data := JSON(values)
	data[0] = ','
	return data[:len(data)-1]
}

// DataURL returns an image as a data: URL.
func DataURL(image llm.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// Loose is a string that a server may also send as any other JSON value, in
// which case it holds that value's text. Null is empty.
type Loose string

// UnmarshalJSON implements json.Unmarshaler.
func (l *Loose) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = Loose(data)
	return nil
}
