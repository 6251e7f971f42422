package schema

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/assay-agent/assay/internal/text"
)

// shape is what a keyword's value must be, in words fit for an error.
type shape string

const (
	aSchema      shape = "a schema"
	schemaList   shape = "a list of schemas"
	schemaOrList shape = "a schema or a list of schemas"
	schemaMap    shape = "an object of schemas"
	dependencies shape = "an object of schemas or lists of names"
	nameList     shape = `a list of names, such as ["age"]`
	nameLists    shape = "an object of lists of names"
	typeNames    shape = "a type or a list of types"
	aCount       shape = "a whole number, 0 or more"
	aNumber      shape = "a number"
	aString      shape = "a string"
	aBoolean     shape = "true or false"
	aList        shape = "a list"
	flags        shape = "an object of true and false"
	anything     shape = "any value"
)

// The keywords that constrain nothing, and those whose subschemas apply to the value in hand.
const (
	annotations = "$schema $id $anchor $dynamicAnchor $vocabulary $comment $defs definitions title description default examples " +
		"deprecated readOnly writeOnly format contentEncoding contentMediaType contentSchema"
	inPlace = "allOf anyOf oneOf not if then else dependentSchemas dependencies"
	types   = "object array string number integer boolean null"
)

// keywords are all those of drafts 2020-12 and 07.
var keywords = sync.OnceValue(func() map[string]shape {
	table := map[string]shape{}
	for shape, names := range map[shape]string{
		aSchema:      "additionalProperties additionalItems unevaluatedProperties unevaluatedItems propertyNames contains not if then else contentSchema",
		schemaList:   "allOf anyOf oneOf prefixItems",
		schemaOrList: "items",
		schemaMap:    "properties patternProperties dependentSchemas $defs definitions",
		dependencies: "dependencies",
		nameList:     "required",
		nameLists:    "dependentRequired",
		typeNames:    "type",
		aCount:       "minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties",
		aNumber:      "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
		aString:      "$schema $id $ref $anchor $dynamicRef $dynamicAnchor $comment title description pattern format contentEncoding contentMediaType",
		aBoolean:     "uniqueItems deprecated readOnly writeOnly",
		aList:        "enum examples",
		flags:        "$vocabulary",
		anything:     "const default",
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = shape
		}
	}
	return table
})

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func (s shape) fits(value any) bool {
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	listOf := func(item shape) bool {
		return isList && !slices.ContainsFunc(list, func(v any) bool { return !item.fits(v) })
	}
	objectOf := func(either ...shape) bool {
		for _, v := range object {
			if !slices.ContainsFunc(either, func(s shape) bool { return s.fits(v) }) {
				return false
			}
		}
		return isObject
	}
	switch s {
	case aSchema:
		return isObject || is[bool](value)
	case schemaList:
		return listOf(aSchema)
	case schemaOrList:
		return aSchema.fits(value) || listOf(aSchema)
	case schemaMap:
		return objectOf(aSchema)
	case dependencies:
		return objectOf(aSchema, nameList)
	case nameList:
		return listOf(aString)
	case nameLists:
		return objectOf(nameList)
	case typeNames:
		return is[string](value) || listOf(aString)
	case aCount:
		n, ok := value.(float64)
		return ok && n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)
	case aNumber:
		return is[float64](value)
	case aString:
		return is[string](value)
	case aBoolean:
		return is[bool](value)
	case aList:
		return isList
	case flags:
		return objectOf(aBoolean)
	}
	return true
}

// misspelt returns the keyword that an unknown key was meant to be, or "".
// Other tools' keys, such as "id", "example" and "nullable", are let be.
func misspelt(key string, names []string) string {
	const maxSlips = 2
	near := text.Nearest(key, names)
	slips := text.Distance(strings.ToLower(key), strings.ToLower(near))
	if slips > maxSlips || slips > 0 && (among(near, annotations) || among(near, "if not then else")) {
		return ""
	}
	return near
}
