package proc

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// State is what a command leaves for the next. It is empty if the line did not
// run to its end, as after exit or exec.
type State struct {
	Dir   string
	Set   map[string]string // the variables that it exported or changed
	Unset []string
}

// Without leaves out the variables that have the name or hold the value of one
// of the NAME=value pairs.
func (s State) Without(secrets []string) State {
	s.Set, s.Unset = maps.Clone(s.Set), slices.Clone(s.Unset)
	for _, pair := range secrets {
		secretName, secret, _ := strings.Cut(pair, "=")
		maps.DeleteFunc(s.Set, func(name, value string) bool {
			return name == secretName || secret != "" && strings.Contains(value, secret)
		})
		s.Unset = slices.DeleteFunc(s.Unset, func(name string) bool { return name == secretName })
	}
	return s
}

// parseReport reads what the wrapper printed: the output of pwd and of
// export -p, each ended by a NUL. The shell started with the variables in before.
func parseReport(report string, before map[string]string) State {
	parts := strings.Split(report, "\x00")
	if len(parts) != 3 {
		return State{}
	}
	state := State{Set: map[string]string{}}
	if strings.HasPrefix(parts[0], "/") {
		state.Dir = strings.TrimSuffix(parts[0], "\n")
	}
	after := parseExports(parts[1])
	if len(after) == 0 {
		return state
	}
	for name, value := range after {
		if old, ok := before[name]; carried(name) && (!ok || old != value) && len(value) <= MaxLine {
			state.Set[name] = value
		}
	}
	for name := range before {
		if _, ok := after[name]; carried(name) && !ok {
			state.Unset = append(state.Unset, name)
		}
	}
	return state
}

// carried is false for the variables that a shell keeps for itself, and for
// names that it cannot list.
func carried(name string) bool {
	switch name {
	case "", "_", "PWD", "SHLVL", "SHELLOPTS", "BASHOPTS":
		return false
	}
	return !strings.HasPrefix(name, "__assay_") && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}

// parseExports reads lines of `declare -x NAME="value"` or `export NAME='value'`.
func parseExports(listing string) map[string]string {
	variables := map[string]string{}
	for {
		end := strings.IndexAny(listing, "=\n")
		if end < 0 {
			return variables
		}
		words, assigned := strings.Fields(listing[:end]), listing[end] == '='
		if listing = listing[end+1:]; !assigned || len(words) < 2 {
			continue
		}
		array := strings.HasPrefix(listing, "(") // which no child inherits
		var value string
		if value, listing = unquoteLine(listing); !array {
			variables[words[len(words)-1]] = value
		}
	}
}

// unquoteLine reads shell text up to the first newline outside quotes.
func unquoteLine(s string) (value, rest string) {
	var out strings.Builder
	var quote byte // the one that is open: ', ", or $ for $'
	for s != "" {
		c := s[0]
		s = s[1:]
		switch {
		case quote == 0 && c == '\n':
			return out.String(), s
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == '$' && strings.HasPrefix(s, "'"):
			quote, s = '$', s[1:]
		case c == '"' && quote == '"', c == '\'' && (quote == '\'' || quote == '$'):
			quote = 0
		case c == '\\' && quote == '$' && s != "":
			c, s = unescape(s)
			out.WriteByte(c)
		case c == '\\' && quote != '\'' && s != "":
			out.WriteByte(s[0])
			s = s[1:]
		default:
			out.WriteByte(c)
		}
	}
	return out.String(), ""
}

// unescape reads what follows a backslash inside $'...'.
func unescape(s string) (c byte, rest string) {
	if n, err := strconv.ParseUint(s[:min(3, len(s))], 8, 8); err == nil {
		return byte(n), s[min(3, len(s)):]
	}
	if i := strings.IndexByte("abEefnrtv", s[0]); i >= 0 {
		return "\a\b\x1b\x1b\f\n\r\t\v"[i], s[1:]
	}
	return s[0], s[1:]
}
