package redact

import (
	"slices"
	"strings"
)

const (
	minPasswordLength = 6
	minTokenLength    = 12
)

// A value is what stands right of a secret-looking name.
type value struct {
	text       string
	start, end int
	level      sensitivity // of the name
	literal    bool        // it is data, not an expression
	shell      bool        // it is in NAME=value form
	setting    bool        // it is placed as in a settings file
	open       bool        // its closing quote is still to come
}

func (v value) finding(s, name string) Finding {
	if !v.secret() || at(s, v.end) == '(' {
		return Finding{}
	}
	if holdsKey(name) {
		name = ""
	}
	return Finding{Start: v.start, End: v.end, Name: validName(strings.ToUpper(strings.Join(words(name), "_"))), Rule: RuleAssignment}
}

// secret asks for more evidence the less the name and the setting give, since
// a mask in ordinary code keeps the model from editing that line.
func (v value) secret() bool {
	t := v.text
	if v.level == harmless || len(t) < minPasswordLength || reference(t) || placeholder(t) {
		return false
	}
	if !v.literal && expression(t) || v.shell && strings.ContainsAny(t, "([") && expression(t) {
		return false
	}
	if version(t) || !v.literal && (v.level != password || !v.setting) && namesASecret(t) {
		return false
	}
	kinds := classesIn(t)
	random := len(t) >= minTokenLength && only(t, keyChar) && generated(t)
	switch {
	case v.level == perhapsKey:
		// Without NAME=, a hex string or a UUID is more likely a hash or an id.
		return random && len(t) >= 20 && (v.shell || v.literal && kinds&alnum == alnum && kinds&dot == 0)
	case random:
		return v.literal || v.setting && kinds&digit != 0 || len(t) >= 20 && !wordy(t)
	case v.level == password && v.shell:
		return true
	case v.level == password && v.literal:
		return kinds&blank == 0 && (v.setting || !only(t, letter|underscore|dash|dot)) || v.setting && kinds&upper == 0
	case v.level == password:
		phrase := len(t) >= minTokenLength && only(t, lower|dash) // too long for a one-word variable
		return v.setting && kinds&letter != 0 && (phrase || !only(t, letter|underscore|dash|dot))
	}
	return (v.shell || v.literal && v.setting) && len(t) >= 8 && kinds&blank == 0 && (kinds&digit != 0 || v.shell && longestRun(t, letter) >= 16)
}

func plausiblePassword(user, secret string) bool {
	return len(secret) >= 5 && secret != user && !only(secret, digit) && !reference(secret) && !placeholder(secret)
}

// reference recognises values that point at a secret: variables, templates,
// format verbs, paths, URLs and masks.
func reference(t string) bool {
	has := func(part string) bool { return strings.Contains(t, part) }
	switch first := t[0]; {
	case has("${"), has("$("), has("{{"), has("#{"), has("://"), has(maskOpen), has("%s"), has("%v"), has("-----"):
		return true
	case first == '$':
		return !digit.has(t[1]) && !choppy(t)
	case first == '<', first == '{', first == '[', first == '(', first == '%', first == '\\', first == '-' && t[1] == '-':
		return true
	case first == '/', strings.HasPrefix(t, "~/"), strings.HasPrefix(t, "./"), strings.HasPrefix(t, "../"):
		return !choppy(t)
	}
	return only(t, upper|digit|underscore) && has("_") && !choppy(t)
}

// version recognises what a package file says of a package called "secret".
func version(t string) bool {
	number, _, _ := strings.Cut(strings.TrimLeft(t, "^~<>=v"), "-")
	return strings.Contains(number, ".") && only(number, digit|dot)
}

// namesASecret recognises a variable such as testEd25519PrivateKey.
func namesASecret(t string) bool {
	return only(t, word) && len(t) <= maxNameLength && sensitivityOf(t) != harmless && longestRun(t, lower) >= 4
}

// expression recognises code: a call, an index, a member or a type.
func expression(t string) bool {
	t = strings.TrimLeft(t, "*&!@:")
	end := skip(t, 0, word)
	if end == 0 || digit.has(t[0]) {
		return false
	}
	switch rest := t[end:]; at(rest, 0) {
	case '(', '[', '<', '{':
		return !choppy(t[:end]) || end < 8
	case '.', ':', '?', '-':
		member := strings.HasPrefix(rest, "->") || strings.HasPrefix(rest, "::") || strings.HasPrefix(rest, "?.") || rest[0] == '.'
		return member && !holdsKey(t)
	}
	return false
}

// placeholder recognises what documents and templates put where a secret will go.
func placeholder(t string) bool {
	folded := strings.ToLower(t)
	for _, mark := range [...]string{"xxxx", "***", "...", "…", "••", "example", "changeme", "placeholder", "redacted"} {
		if strings.Contains(folded, mark) {
			return true
		}
	}
	if strings.Count(t, t[:1]) == len(t) || strings.Contains(t, "<") && strings.HasSuffix(t, ">") {
		return true
	}
	if holdsKey(t) {
		return false
	}
	parts := words(t)
	if slices.ContainsFunc(parts, isInstruction) && !choppy(t) {
		return true
	}
	return !slices.ContainsFunc(parts, func(w string) bool { return !isStockWord(w) }) && only(t, nameChar|blank)
}

func isInstruction(w string) bool {
	switch w {
	case "your", "yourpassword", "here", "replace", "change", "insert", "enter", "paste", "todo", "dummy", "fake", "sample", "mock":
		return true
	}
	return false
}

// isStockWord knows the words that made-up values and type names consist of.
func isStockWord(w string) bool {
	switch w {
	case "my", "the", "a", "some", "new", "old", "test", "testing", "dev", "demo", "default", "db", "app", "user", "admin", "root",
		"password", "passwd", "pass", "pwd", "passphrase", "secret", "token", "key", "api", "access", "client", "value", "auth",
		"mypassword", "mysecret", "mypass", "mytoken", "testpass", "changeit", "postgres", "mysql", "redis", "guest", "foo", "bar", "foobar",
		"string", "str", "true", "false", "none", "null", "undefined", "required", "optional", "hidden", "secure", "strong", "unset", "not", "set":
		return true
	}
	return false
}
