package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestRefusedSchemas(t *testing.T) {
	const loop = "back to itself"
	doubling := `{"$ref":"#/$defs/0","$defs":{"40":{}`
	for i := range 40 {
		doubling += fmt.Sprintf(`,"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1)
	}
	for _, c := range [][2]string{
		{`{"allOf":[{"$ref":"#/allOf/0"}]}`, loop},
		{`{"$anchor":"a","$ref":"#a"}`, loop},
		{`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, loop},
		{`{"$id":"https://example.com/a","not":{"$id":"b","$ref":"a"}}`, loop},
		{`{"$defs":{"a/b c":{"$ref":"#/$defs/a~1b%20c"}},"type":"null"}`, loop},
		{`{"$schema":"http://json-schema.org/draft-07/schema","$id":"#a","dependencies":{"x":{"$ref":"#a"}}}`, loop},
		{`{"unevaluatedItems":{"$ref":"#/unevaluatedItems"}}`, loop},
		{doubling + "}}", "references apply more than"},
		{`{"$ref":"other.json"}`, "names no schema"},
		{`{"type":"string","maxLenght":3}`, `did you mean "maxLength"`},
		{`{"items":{"minitems":1}}`, `at #/items, "minitems" is not a keyword; did you mean "minItems"`},
		{`{"name":"string","age":"number"}`, "a field is written"},
		{`{"type":"object","name":{"type":"string"}}`, "a field is written"},
		{`{"name":"Ada","age":36}`, "accept any answer"},
		{`{"properties":{"a":{"required":true}}}`, `at #/properties/a, "required" must be a list of names`},
		{`{"properties":{"a":null}}`, "an object of schemas"},
		{`{"minLength":1.5}`, "whole number"},
		{`{"maximum":1e999}`, "out of range"},
		{`{"enum":[]}`, "nothing can fit"},
		{`{"items":{"minimum":5,"maximum":1}}`, `at #/items, "minimum" is above "maximum"`},
		{`null`, "not a schema"},
		{`[]`, "not a schema"},
	} {
		if _, err := Compile(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.100s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestAcceptedSchemas(t *testing.T) {
	for _, c := range []struct{ schema, fits, fails string }{
		{`{"name":"n","strict":true,"schema":{"type":"integer"}}`, `1`, `"a"`},
		{`{"type":"json_schema","json_schema":{"name":"n","schema":{"type":"integer"}}}`, `1`, `"a"`},
		{`{"$schema":"http://json-schema.org/draft-07/schema","items":[{"type":"integer"}]}`, `[1]`, `["a"]`},
		{`{"$schema":"https://json-schema.org/draft/2020-12/schema#","const":1}`, `1`, `2`},
		{`{"type":"array","items":{"$ref":"#"}}`, `[[]]`, `[1]`},
		{`{"$ref":"#n","$defs":{"n":{"$anchor":"n","type":"integer"}}}`, `1`, `"a"`},
		{`{"$id":"https://example.com/a","$ref":"b","$defs":{"b":{"$id":"b","type":"integer"}}}`, `1`, `"a"`},
		{`{"$dynamicAnchor":"a","type":"array","items":{"$dynamicRef":"#a"}}`, `[[]]`, `[1]`},
		{`{"type":"integer","id":"a","example":1,"note":"b","nullable":true,"x-kind":"string","propertyOrder":1}`, `1`, `"a"`},
		{`{"properties":{"schema":{"type":"integer"},"requierd":true}}`, `{"schema":1}`, `{"schema":"a"}`},
	} {
		s, err := Compile(c.schema)
		if err != nil {
			t.Errorf("%s: %v", c.schema, err)
			continue
		}
		if _, err := s.extract(c.fits); err != nil {
			t.Errorf("%s refuses %s: %v", c.schema, c.fits, err)
		}
		if _, err := s.extract(c.fails); err == nil {
			t.Errorf("%s accepts %s", c.schema, c.fails)
		}
	}
}
