package config

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// pathsValue is a list of folders. One alone needs no brackets.
type pathsValue struct{ p *[]string }

func (v pathsValue) get() any { return append([]string{}, *v.p...) }

// guess takes a TOML list, or paths with commas between them.
func (v pathsValue) guess(typed string) any {
	var pair struct{ V []any }
	if toml.Unmarshal([]byte("V = "+typed), &pair) == nil {
		return pair.V
	}
	var items []any
	for item := range strings.SplitSeq(strings.Trim(typed, " []"), ",") {
		items = append(items, item)
	}
	return items
}

func (v pathsValue) set(decoded any) error {
	items, isList := decoded.([]any)
	if !isList {
		items = []any{decoded}
	}
	var paths []string
	for _, item := range items {
		var path string
		if (stringValue{p: &path}).set(item) != nil || path != "" && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~/") {
			return errors.New(`must be a list of folders that each start with / or ~/, such as ["~/.claude/skills"]`)
		}
		if path != "" {
			paths = append(paths, path)
		}
	}
	*v.p = paths
	return nil
}
