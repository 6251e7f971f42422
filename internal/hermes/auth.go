package hermes

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Auth is auth.json: subscription logins, and pools of API keys.
type Auth struct {
	Active string
	Logins []string            // the providers that have one
	Tokens []string            // the logins' secrets, which are read only so that they can be masked
	Keys   map[string][]string // by provider
}

type authRecord struct {
	Type         string      `json:"auth_type"`
	AccessToken  string      `json:"access_token"`
	RefreshToken string      `json:"refresh_token"`
	IDToken      string      `json:"id_token"`
	AgentKey     string      `json:"agent_key"`
	Tokens       *authRecord `json:"tokens"`
}

func (r *authRecord) secrets() []string {
	if r == nil {
		return nil
	}
	return slices.DeleteFunc(append(r.Tokens.secrets(), r.AccessToken, r.RefreshToken, r.IDToken, r.AgentKey), func(s string) bool { return s == "" })
}

// Auth reads auth.json.
func (h Home) Auth() (Auth, []Problem) {
	var file struct {
		Active    string                  `json:"active_provider"`
		Providers map[string]authRecord   `json:"providers"`
		Pools     map[string][]authRecord `json:"credential_pool"`
	}
	content, problems := h.handWritten("auth.json")
	if strings.TrimSpace(content) != "" && json.Unmarshal([]byte(content), &file) != nil {
		problems = append(problems, Problem{h.Path("auth.json"), "some or all of it is not the JSON that Hermes writes"})
	}
	auth, logins := Auth{Active: file.Active, Keys: map[string][]string{}}, map[string]bool{}
	for provider, login := range file.Providers {
		logins[provider], auth.Tokens = true, append(auth.Tokens, login.secrets()...)
	}
	for provider, pool := range file.Pools {
		for _, entry := range pool {
			if entry.Type != "api_key" || isLoginProvider(provider) || IsLoginToken("", entry.AccessToken) {
				logins[provider], auth.Tokens = true, append(auth.Tokens, entry.secrets()...)
			} else if entry.AccessToken != "" {
				auth.Keys[provider] = append(auth.Keys[provider], entry.AccessToken)
			}
		}
	}
	auth.Logins = slices.Sorted(maps.Keys(logins))
	return auth, problems
}

func (a Auth) keyFor(v vendor) string {
	for name := range strings.FieldsSeq(v.names) {
		if keys := a.Keys[name]; len(keys) > 0 {
			return keys[0]
		}
	}
	return ""
}

// IsLoginToken reports whether a variable holds an OAuth token. Two programs
// that refresh one token sign each other out, so none is ever copied.
func IsLoginToken(name, value string) bool {
	name = strings.ToUpper(name)
	if name == "ANTHROPIC_TOKEN" && !strings.HasPrefix(value, "sk-ant-api") || name == "COPILOT_GITHUB_TOKEN" ||
		strings.HasSuffix(name, "REFRESH_TOKEN") || strings.Contains(name, "OAUTH") && strings.HasSuffix(name, "TOKEN") {
		return true
	}
	return slices.ContainsFunc([]string{"sk-ant-oat", "sk-ant-ort", "gho_", "ghu_", "ghr_", "ya29."}, func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}
