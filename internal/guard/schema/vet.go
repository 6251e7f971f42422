package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/assay-agent/assay/internal/text"
)

const maxDepth = 64

// vet finds the mistakes that the library lets through, each of which would
// accept every answer, refuse every answer, or never finish.
func vet(root *jsonschema.Schema) error {
	return walk(root, 0, func(s *jsonschema.Schema) error {
		types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
		for _, name := range append(slices.Clone(s.Types), s.Type) {
			if name != "" && !slices.Contains(types, name) {
				return fmt.Errorf("%q is not a type; the types are %s", name, strings.Join(types, ", "))
			}
		}
		keywords := []string{"type", "properties", "required", "items", "enum", "additionalProperties", "minimum", "maximum", "pattern"}
		for _, key := range slices.Sorted(maps.Keys(s.Extra)) {
			if near := text.Nearest(key, keywords); near != "" {
				return fmt.Errorf("%q is not a keyword; did you mean %q?", key, near)
			}
		}
		return loops(root, s, nil)
	})
}

func walk(s *jsonschema.Schema, depth int, visit func(*jsonschema.Schema) error) error {
	if s == nil {
		return nil
	}
	if depth > maxDepth {
		return fmt.Errorf("it nests deeper than %d levels", maxDepth)
	}
	if err := visit(s); err != nil {
		return err
	}
	children := slices.Concat(inPlace(s), s.PrefixItems, s.ItemsArray, []*jsonschema.Schema{s.Items, s.AdditionalProperties, s.Contains, s.PropertyNames})
	for _, named := range []map[string]*jsonschema.Schema{s.Properties, s.PatternProperties, s.Defs, s.Definitions} {
		children = slices.AppendSeq(children, maps.Values(named))
	}
	for _, child := range children {
		if err := walk(child, depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}

// inPlace lists the subschemas that apply to the same value as s.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.AppendSeq(slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else}), maps.Values(s.DependentSchemas))
}

// loops finds references that come back to a schema without going into the
// value, on which the validator would overflow its stack.
func loops(root, s *jsonschema.Schema, path []*jsonschema.Schema) error {
	if s == nil {
		return nil
	}
	if slices.Contains(path, s) {
		return errors.New("a $ref leads back to itself")
	}
	next := inPlace(s)
	switch table, name, _ := strings.Cut(strings.TrimPrefix(s.Ref, "#/"), "/"); table {
	case "#":
		next = append(next, root)
	case "$defs":
		next = append(next, root.Defs[name])
	case "definitions":
		next = append(next, root.Definitions[name])
	case "properties":
		next = append(next, root.Properties[name])
	}
	for _, child := range next {
		if err := loops(root, child, append(path, s)); err != nil {
			return err
		}
	}
	return nil
}
