package config

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"
)

const sample = `# My café's agent
[model]
provider = "custom"   # local
name = "some-model"
base_url = "http://127.0.0.1:8080/v1"
context_window = 200_000

[[fallback]]
provider = "ollama"
name = "small"

[roles.reflect]
name = "cheap"

[agent]
max_usd = 2
ralph_loop = "auto"

[memory]
user_modeling = false
`

func file(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func inUTF16(s string) string {
	data := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(s)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestLoad(t *testing.T) {
	want := Default()
	want.Model = Model{Provider: "custom", Name: "some-model", BaseURL: "http://127.0.0.1:8080/v1", ContextWindow: 200000}
	want.Fallback = []Model{{Provider: "ollama", Name: "small"}}
	want.Roles.Reflect.Name = "cheap"
	want.Agent.MaxUSD, want.Agent.RalphLoop = 2, RalphAuto
	want.Memory.UserModeling = false

	for name, content := range map[string]string{
		"plain":  sample,
		"CRLF":   "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"UTF-16": inUTF16(sample),
		"inline": `model = { provider = "Custom", name = 'some-model', base_url = "http://127.0.0.1:8080/v1", context_window = 2e5 }
			fallback = [{ provider = "ollama", "name" = "small" }]
			roles.reflect.name = "cheap"
			agent = { max_usd = 2.0, ralph_loop = "auto" }
			memory . user_modeling = false`,
	} {
		if got, err := Load(file(t, content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestMissingFileGivesDefaults(t *testing.T) {
	c, err := Load(filepath.Join(t.TempDir(), "none.toml"))
	if err != nil || c.Agent.MaxSteps != 90 || c.Terminal.Timeout != 180 || !c.Memory.SkillGeneration || c.Roles.Auditor.IsSet() {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestMistakes(t *testing.T) {
	for _, tc := range []struct {
		content      string
		line         int
		key, problem string
	}{
		{"[agent]\nmax_stpes = 3", 2, "agent.max_stpes", "did you mean agent.max_steps?"},
		{"[agent]\nmaxSteps = 3", 2, "agent.maxSteps", "did you mean agent.max_steps?"},
		{"[model]\n\nmax_steps = 3", 3, "model.max_steps", "did you mean agent.max_steps?"},
		{"provider = 'x'", 1, "provider", "did you mean model.provider?"},
		{"[roles.embed]\nurl = 'x'", 2, "roles.embed.url", "did you mean roles.embed.base_url?"},
		{"[[fallback]]\n[[fallback]]\nnaem = 'x'", 3, "fallback.1.naem", "did you mean fallback.1.name?"},
		{"[model]\ncolour = 1", 2, "model.colour", "model holds provider, name"},
		{"[modl]\nname = 'x'", 1, "modl", "did you mean [model]?"},
		{"[reflect]", 1, "reflect", "did you mean [roles.reflect]?"},
		{"[roles.planner]", 1, "roles.planner", "reflect, summary, auditor, embed"},
		{"[[fallbacks]]", 1, "fallbacks", "[[fallback]]"},
		{"[fallback]\nname = 'x'", 1, "fallback", "[[fallback]]"},
		{"[fallback.0]\nname = 'x'", 1, "fallback.0", "[[fallback]]"},
		{"fallback.0.name = 'x'", 1, "fallback.0.name", "[[fallback]]"},
		{"fallback = ['x']", 1, "fallback", "[[fallback]]"},
		{"[[model]]", 1, "model", "single brackets"},
		{"model = 'gpt'", 1, "model", "is a table"},
		{"[agent.max_steps]", 1, "agent.max_steps", "not a table"},
		{"'model.name' = 'x'", 1, `"model.name"`, "unknown key"},
		{"[model]\nname = gpt-4", 2, "model.name", "double quotes"},
		{"[model]\nname = “gpt”", 2, "model.name", "double quotes"},
		{"[model]\nname =", 2, "model.name", "double quotes"},
		{"[model]\nname: x", 2, "", "not valid TOML"},
		{"[model]\nname\u00a0= 'x'", 2, "", "invisible character U+00A0"},
		{"\n[model\n", 2, "", "not valid TOML"},
		{"[model]\nname = 'a'\nname = 'b'", 3, "model.name", "already set on line 2"},
		{"[model]\n[agent]\n[model]", 3, "model", "already set on line 1"},
		{"model = {}\nmodel.name = 'x'", 2, "", "not valid TOML"},
		{"[agent]\nmax_steps = '9'", 2, "agent.max_steps", "without quotes"},
		{"[agent]\nmax_steps = 0", 2, "agent.max_steps", "from 1 to"},
		{"[agent]\nmax_steps = 1.5", 2, "agent.max_steps", "whole number"},
		{"[agent]\nmax_steps = 99999999999999999999", 2, "agent.max_steps", "whole number"},
		{"[agent]\nmax_usd = nan", 2, "agent.max_usd", "a number"},
		{"[agent]\nmax_usd = 0,50", 2, "agent.max_usd", "such as 1.5"},
		{"[agent]\nralph_loop = [1]", 2, "agent.ralph_loop", `"auto"`},
		{"[memory]\nenabled = True", 2, "memory.enabled", "true or false"},
		{"[model]\nwire = 'grpc'", 2, "model.wire", "chat, responses"},
		{"[model]\nbase_url = 'localhost:8080'", 2, "model.base_url", "http://"},
		{"[model]\nkey_env = '$KEY'", 2, "model.key_env", "without the $"},
		{strings.Repeat("[[fallback]]\n", MaxFallbacks+1), MaxFallbacks + 1, "fallback", "at most 16"},
		{strings.Repeat("#", MaxFileBytes+1), 0, "", "over the limit"},
	} {
		path := file(t, tc.content)
		_, err := Load(path)
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Path != path || e.Line != tc.line || e.Key != tc.key || !strings.Contains(e.Problem, tc.problem) {
			t.Errorf("%.60q: got %#v", tc.content, err)
		}
	}
}

func TestKeysAreNeverEchoed(t *testing.T) {
	random := strings.Repeat("aB3x", 8)
	for _, secret := range []string{"sk-" + random, "gsk_" + random, random, strings.Repeat("abcd1234-", 4) + "ab", random + "/+="} {
		var errs []error
		for _, line := range []string{"api_key = '%s'", "api_key = %s", "key_env = '%s'", "key_env = %s", "%s"} {
			_, err := Load(file(t, "[model]\n"+strings.ReplaceAll(line, "%s", secret)))
			errs = append(errs, err)
		}
		errs = append(errs, Set(file(t, ""), set("model.key_env", secret)), Set(file(t, ""), set("model.api_key", secret)))
		for i, err := range errs {
			if err == nil || strings.Contains(err.Error(), secret[4:16]) {
				t.Errorf("case %d: got %v", i, err)
			}
		}
		if !strings.Contains(errs[0].Error(), "key_env") {
			t.Errorf("no advice in %v", errs[0])
		}
	}
	for _, name := range []string{"OPENAI_API_KEY", "AZURE_OPENAI_EASTUS2_PRODUCTION_API_KEY", "work-key", "K8S_KEY_2"} {
		if err := checkKeyName(name); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRole(t *testing.T) {
	main := Model{"custom", "big", "https://a.example/v1", "chat", "KEY", 1000, 100, "low", 1, 2}
	changed := func(change func(*Model)) Model {
		m := main
		change(&m)
		return m
	}
	for _, tc := range []struct{ role, want Model }{
		{Model{}, main},
		{Model{Provider: "custom", Name: "big"}, main},
		{Model{Name: "small"}, Model{"custom", "small", main.BaseURL, "chat", "KEY", 0, 0, "low", 0, 0}},
		{Model{Provider: "groq"}, Model{Provider: "groq", Name: "big", ReasoningEffort: "low"}},
		{Model{BaseURL: "https://A.example:8443"}, changed(func(m *Model) { m.BaseURL = "https://A.example:8443" })},
		{Model{BaseURL: "https://b.example"}, changed(func(m *Model) { m.BaseURL, m.KeyEnv = "https://b.example", "" })},
		{Model{BaseURL: "http://a.example"}, changed(func(m *Model) { m.BaseURL, m.KeyEnv = "http://a.example", "" })},
		{Model{BaseURL: "https://b.example", KeyEnv: "B"}, changed(func(m *Model) { m.BaseURL, m.KeyEnv = "https://b.example", "B" })},
	} {
		if got := (Config{Model: main}).Role(tc.role); got != tc.want {
			t.Errorf("Role(%+v) = %+v, want %+v", tc.role, got, tc.want)
		}
	}
	preset := Config{Model: Model{Provider: "openai", KeyEnv: "KEY"}}
	if got := preset.Role(Model{BaseURL: "https://b.example"}); got.KeyEnv != "" {
		t.Errorf("a preset's key went to %s", got.BaseURL)
	}
}

func TestGet(t *testing.T) {
	c, _ := Load(file(t, sample))
	for key, want := range map[string]string{
		"fallback.0.name": `"small"`, "agent.ralph_loop": `"auto"`, "memory.enabled": "true",
		"budget.background_daily_usd": "0.5", "budget.background_daily_tokens": "500000",
	} {
		s, err := c.Get(key)
		if data, _ := json.Marshal(s.Value); err != nil || string(data) != want || s.Text != strings.Trim(want, `"`) {
			t.Errorf("%s: got %+v, %v", key, s, err)
		}
	}
	for key, want := range map[string]string{"model.nam": "model.name?", "agent": "max_steps", "fallback.3.name": "1 fallback", "": "tables are"} {
		if _, err := c.Get(key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", key, err)
		}
	}
}

func TestLineOf(t *testing.T) {
	path := file(t, sample)
	for key, want := range map[string]int{"model.provider": 3, "fallback.0.name": 10, "roles.reflect": 12, "model.wire": 0} {
		if got := LineOf(path, key); got != want {
			t.Errorf("%s is on line %d, want %d", key, got, want)
		}
	}
}

func TestManualNamesEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range Default().Settings() {
		if _, name := splitKey(s.Key); !strings.Contains(string(manual), name+"`") {
			t.Errorf("the manual lacks %s", s.Key)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	path := file(b, sample)
	for b.Loop() {
		if _, err := Load(path); err != nil {
			b.Fatal(err)
		}
	}
}
