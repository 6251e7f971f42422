package schema

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth    = 64
	defaultBase = "schema:///root" // of a schema without an $id

	draft07   = "http://json-schema.org/draft-07/schema#"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
)

// vet finds the mistakes that the library lets through, each of which would
// accept every answer, refuse every answer, or never finish. It respells
// $schema as the library wants it.
func vet(document any) error {
	if !aSchema.fits(document) {
		return errors.New(`it is JSON, but not a schema, which is an object such as {"type": "string"}`)
	}
	root, _ := document.(map[string]any)
	if uri, ok := root["$schema"].(string); ok {
		switch _, name, _ := strings.Cut(strings.TrimSuffix(uri, "#"), "://json-schema.org/"); name {
		case "draft-07/schema":
			root["$schema"] = draft07
		case "draft/2020-12/schema":
			root["$schema"] = draft2020
		default:
			return fmt.Errorf("only drafts 2020-12 and 07 are known, not %q; change or remove $schema", uri)
		}
	}
	base, err := url.Parse(defaultBase)
	if err != nil {
		return err
	}
	g := &graph{isDraft07: root["$schema"] == draft07, byURI: map[string][]*node{}}
	if _, err := g.read(document, "", []resource{{uri: base}}, 0); err != nil {
		return err
	}
	constrains := func(key string) bool { return keywords()[key] != "" && !among(key, annotations) }
	if len(root) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(root)), constrains) {
		return errors.New(`it would accept any answer; describe the fields as in {"type": "object", "properties": {"name": {"type": "string"}}}`)
	}
	return g.checkReferences()
}

// read vets the schema at a JSON pointer and those within it, and adds them to the graph.
func (g *graph) read(value any, pointer string, within []resource, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("it nests deeper than %d levels", maxDepth)
	}
	schema, _ := value.(map[string]any) // true and false have no keywords
	n, within, err := g.add(schema, pointer, within)
	if err != nil {
		return nil, err
	}
	if err := vetBounds(schema); err != nil {
		return nil, fmt.Errorf("at #%s, %w", pointer, err)
	}
	for _, key := range slices.Sorted(maps.Keys(schema)) {
		if err := vetKeyword(key, schema[key]); err != nil {
			return nil, fmt.Errorf("at #%s, %w", pointer, err)
		}
		children := subschemas(keywords()[key], schema[key])
		for _, step := range slices.Sorted(maps.Keys(children)) {
			child, err := g.read(children[step], pointer+"/"+key+step, within, depth+1)
			if err != nil {
				return nil, err
			}
			if among(key, inPlace) {
				n.next = append(n.next, child)
			}
		}
	}
	return n, nil
}

// vetBounds finds the limits that no value can meet.
func vetBounds(schema map[string]any) error {
	if choices, ok := schema["enum"].([]any); ok && len(choices) == 0 {
		return errors.New(`"enum" is empty, so nothing can fit`)
	}
	for _, measure := range []string{"imum", "Length", "Items", "Properties"} {
		least, errLeast := strconv.ParseFloat(fmt.Sprint(schema["min"+measure]), 64)
		most, errMost := strconv.ParseFloat(fmt.Sprint(schema["max"+measure]), 64)
		if errLeast == nil && errMost == nil && least > most {
			return fmt.Errorf("%q is above %q, so nothing can fit", "min"+measure, "max"+measure)
		}
	}
	return nil
}

func vetKeyword(key string, value any) error {
	shape, known := keywords()[key]
	switch {
	case known && !shape.fits(value):
		return fmt.Errorf("%q must be %s", key, shape)
	case shape == typeNames:
		names, isList := value.([]any)
		if !isList {
			names = []any{value}
		}
		for _, name := range names {
			if !among(fmt.Sprint(name), types) {
				return fmt.Errorf("%q is not a type; the types are %s", name, strings.ReplaceAll(types, " ", ", "))
			}
		}
	case !known && !strings.HasPrefix(key, "x-"):
		if near := misspelt(key, slices.Sorted(maps.Keys(keywords()))); near != "" {
			return fmt.Errorf("%q is not a keyword; did you mean %q?", key, near)
		}
		if field, ok := value.(map[string]any); ok {
			value = field["type"]
		}
		if name, _ := value.(string); among(name, types) {
			return fmt.Errorf(`%q is not a keyword; a field is written "properties": {%[1]q: {"type": %q}}`, key, name)
		}
	}
	return nil
}

// subschemas returns the schemas in a keyword's value, by the rest of their JSON pointers.
func subschemas(s shape, value any) map[string]any {
	children := map[string]any{}
	list, isList := value.([]any)
	switch {
	case s == aSchema, s == schemaOrList && !isList:
		children[""] = value
	case s == schemaList, s == schemaOrList:
		for i, child := range list {
			children["/"+strconv.Itoa(i)] = child
		}
	case s == schemaMap, s == dependencies:
		object, _ := value.(map[string]any)
		for name, child := range object {
			if aSchema.fits(child) {
				children["/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name)] = child
			}
		}
	}
	return children
}
