package tool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf panics on a type that JSON cannot describe, which is a mistake in
// the program that any test of the tool finds.
func schemaOf[A any]() json.RawMessage {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("tool arguments: %v", err))
	}
	simplify(schema, reflect.TypeFor[A]())
	data, err := json.Marshal(schema)
	if err != nil {
		panic(fmt.Sprintf("tool arguments: %v", err))
	}
	return data
}

// simplify applies our tags, and removes what costs tokens and trips some
// providers: type lists and additionalProperties.
func simplify(schema *jsonschema.Schema, t reflect.Type) {
	if types := slices.DeleteFunc(schema.Types, func(s string) bool { return s == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		simplify(schema, t.Elem())
	case reflect.Slice:
		if schema.Items != nil {
			simplify(schema.Items, t.Elem())
		}
	case reflect.Struct:
		schema.AdditionalProperties = nil
		for _, arg := range argumentsOf(t) {
			property := schema.Properties[arg.name]
			if arg.field.Tag.Get("hidden") == "true" {
				delete(schema.Properties, arg.name)
				schema.PropertyOrder = slices.DeleteFunc(schema.PropertyOrder, func(s string) bool { return s == arg.name })
				continue
			}
			for _, value := range arg.enum {
				property.Enum = append(property.Enum, value)
			}
			simplify(property, arg.field.Type)
		}
	}
}

// argument is a field of an argument struct.
type argument struct {
	name     string
	required bool
	enum     []string
	field    reflect.StructField
}

func argumentsOf(t reflect.Type) []argument {
	var args []argument
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		arg := argument{name: name, required: !strings.Contains(options, "omit"), field: field}
		if values := field.Tag.Get("enum"); values != "" {
			arg.enum = strings.Split(values, ",")
		}
		args = append(args, arg)
	}
	return args
}
