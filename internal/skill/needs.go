package skill

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/text"
)

// maxNeeds bounds each list, since every item may be looked up and shown.
const maxNeeds = 32

// Needs is what a skill's front matter says that it cannot work without.
type Needs struct {
	Tools       []string   `json:"tools,omitempty"`        // tools and toolsets
	FallbackFor []string   `json:"fallback_for,omitempty"` // those that make it needless
	Programs    []string   `json:"programs,omitempty"`
	Variables   []Variable `json:"variables,omitempty"`
}

// Variable is an environment variable or a secret.
type Variable struct {
	Name string `json:"name"`
	Help string `json:"help,omitempty"` // where to get it, in the skill's words
}

// needsOf reads Hermes's keys. They may stand at the top, in metadata or in metadata.hermes.
func needsOf(metadata map[string]string) (n Needs) {
	hermes := fieldsOf(metadata["hermes"])
	for _, keys := range []map[string]string{metadata, hermes} {
		prerequisites := fieldsOf(keys["prerequisites"]) // a list under this key is prose
		n.Tools = addNames(n.Tools, keys["requires_tools"], keys["requires_toolsets"])
		n.FallbackFor = addNames(n.FallbackFor, keys["fallback_for_tools"], keys["fallback_for_toolsets"])
		n.Programs = addNames(n.Programs, prerequisites["commands"], keys["required_commands"])
		for _, item := range slices.Concat(itemsOf(keys["required_environment_variables"]), itemsOf(prerequisites["env_vars"])) {
			fields := fieldsOf(item)
			v := Variable{Name: cmp.Or(fields["name"], item), Help: text.Printable(text.Line(cmp.Or(fields["help"], fields["prompt"]), 200))}
			known := slices.ContainsFunc(n.Variables, func(other Variable) bool { return other.Name == v.Name })
			if isName(v.Name, "_") && !known && !strings.EqualFold(fields["optional"], "true") && len(n.Variables) < maxNeeds {
				n.Variables = append(n.Variables, v)
			}
		}
	}
	return n
}

func addNames(names []string, lists ...string) []string {
	for _, list := range lists {
		for _, name := range itemsOf(list) {
			if isName(name, "_-.+") && !slices.Contains(names, name) && len(names) < maxNeeds {
				names = append(names, name)
			}
		}
	}
	return names
}

// isName keeps a skill's author from putting a command or a sentence into advice that the user may copy.
func isName(s, punctuation string) bool {
	return s != "" && len(s) <= 2*MaxName && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

// fieldsOf undoes flatten for a mapping.
func fieldsOf(value string) map[string]string {
	var raw map[string]json.RawMessage
	if !strings.HasPrefix(value, "{") || json.Unmarshal([]byte(value), &raw) != nil {
		return nil
	}
	fields := make(map[string]string, len(raw))
	for key, field := range raw {
		fields[key] = unquoted(field)
	}
	return fields
}

// itemsOf undoes flatten for a list, and takes a lone value as a list of one.
func itemsOf(value string) (items []string) {
	var raw []json.RawMessage
	switch {
	case strings.HasPrefix(value, "{"):
		return []string{value}
	case !strings.HasPrefix(value, "[") || json.Unmarshal([]byte(value), &raw) != nil:
		return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	}
	for _, item := range raw {
		items = append(items, unquoted(item))
	}
	return items
}

func unquoted(value json.RawMessage) (s string) {
	if json.Unmarshal(value, &s) != nil {
		return string(value)
	}
	return s
}

// RequiredVariables returns the names of the variables that the skill needs.
func (s Skill) RequiredVariables() (names []string) {
	for _, v := range s.Needs.Variables {
		names = append(names, v.Name)
	}
	return names
}
