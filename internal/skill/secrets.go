package skill

import (
	"encoding/json"
	"strings"
)

// RequiredVariables returns the variables that the skill declares under
// required_environment_variables, as a list of names or of {name: ...}.
func (s Skill) RequiredVariables() []string {
	declared := s.Metadata["required_environment_variables"]
	var items []json.RawMessage
	if json.Unmarshal([]byte(declared), &items) != nil {
		return strings.FieldsFunc(declared, func(r rune) bool { return r == ',' || r == ' ' })
	}
	var names []string
	for _, item := range items {
		var variable struct{ Name string }
		if (json.Unmarshal(item, &variable) == nil || json.Unmarshal(item, &variable.Name) == nil) && variable.Name != "" {
			names = append(names, variable.Name)
		}
	}
	return names
}
