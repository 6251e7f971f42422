package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/text"
)

// Error is a mistake in the configuration, or in a request to change it.
type Error struct {
	Path    string // "" if the mistake is not in a file
	Line    int    // 0 if unknown
	Key     string // "" if no key is to blame
	Problem string
}

func (e *Error) Error() string {
	const longestKey = 80
	place := e.Path
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	parts := []string{place, text.Printable(text.Line(e.Key, longestKey)), e.Problem}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// unknownKey explains why key is not a setting, and says which one was meant.
func (s schema) unknownKey(key string) string {
	table, name := splitKey(key)
	name = snakeCase(name)
	if i, ok := fallbackIndex(key); ok && i >= MaxFallbacks {
		return fmt.Sprintf("there can be at most %d fallbacks", MaxFallbacks)
	}
	_, wouldBeKnown := s.find(key) // had its fallback been opened
	switch {
	case key == "fallback" || table == "fallback" && !s.hasTable(key) || wouldBeKnown:
		return "fallbacks are a list: each starts with [[fallback]], and the first one's keys are " + FallbackKey(0) + ".name and so on"
	case s.hasTable(key):
		return "is a table, not a single setting; it holds " + strings.Join(s.namesIn(key), ", ")
	case slices.Contains([]string{"api_key", "apikey", "key", "token", "api_token", "secret"}, name) || strings.HasSuffix(name, "_api_key"):
		return "API keys do not belong in the configuration; put the key in an environment variable and give that variable's name as key_env"
	}
	if meant := s.nearestKey(table, name); meant != "" {
		return "unknown key; did you mean " + meant + "?"
	}
	if !s.hasTable(table) {
		return "unknown key; the tables are " + strings.Join(s.namesIn(""), ", ")
	}
	return "unknown key; " + table + " holds " + strings.Join(s.namesIn(table), ", ")
}

// nearestKey looks for name in its own table first, and then anywhere.
func (s schema) nearestKey(table, name string) string {
	if meant := s.nearestTable(table); meant != "" {
		if near := nearestName(name, s.namesIn(meant)); near != "" {
			return meant + "." + near
		}
	}
	names := make([]string, len(s))
	for i, f := range s {
		_, names[i] = splitKey(f.key)
	}
	if i := slices.Index(names, nearestName(name, names)); i >= 0 {
		return s[i].key
	}
	return ""
}

// nearestName also knows a name by a part of it, as "url" for "base_url".
func nearestName(name string, names []string) string {
	if near := text.Nearest(name, names); near != "" {
		return near
	}
	for _, candidate := range names {
		if strings.Contains("_"+candidate+"_", "_"+name+"_") || strings.Contains("_"+name+"_", "_"+candidate+"_") {
			return candidate
		}
	}
	return ""
}

func (s schema) nearestTable(key string) string {
	var tables []string
	for _, f := range s {
		table, _ := splitKey(f.key)
		tables = append(tables, table)
	}
	tables = slices.Compact(tables)
	if near := text.Nearest(key, tables); near != "" {
		return near
	}
	return text.Nearest("roles."+key, tables)
}

func (s schema) unknownTable(key string) string {
	if _, ok := s.find(key); ok {
		return "is a single setting, not a table"
	}
	if parent, _ := splitKey(key); strings.HasPrefix(key, "mcp") && !s.hasTable(parent) {
		return "unknown table; each server is an [" + MCPServersKey + ".NAME], with a name of letters, digits, - and _"
	}
	near := s.nearestTable(key)
	if _, ok := fallbackIndex(near); ok {
		return "unknown table; did you mean [[fallback]]?"
	}
	if near != "" {
		return "unknown table; did you mean [" + near + "]?"
	}
	parent, _ := splitKey(key)
	if s.hasTable(parent) {
		return "unknown table; " + parent + " holds " + strings.Join(s.namesIn(parent), ", ")
	}
	return "unknown table; the tables are " + strings.Join(s.namesIn(""), ", ")
}

// namesIn lists what lies directly inside table, or at the top for "".
func (s schema) namesIn(table string) []string {
	var names []string
	for _, f := range s {
		if table == "" || below(f.key, table) {
			name, _, _ := strings.Cut(strings.TrimPrefix(f.key[len(table):], "."), ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func snakeCase(name string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(name))
}

func noSuchFallback(count int) string {
	return fmt.Sprintf("the configuration has %s; the next one is %s", text.Count(count, "fallback"), FallbackKey(count))
}
