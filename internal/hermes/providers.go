package hermes

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// vendor is a provider that Hermes knows by name.
type vendor struct {
	names   string // its id, then its other spellings
	baseURL string
	keyEnvs string
	urlEnv  string // overrides baseURL
}

func (v vendor) id() string { return strings.Fields(v.names)[0] }

// vendors is in the order in which the provider "auto" looks for a key.
func vendors() []vendor {
	return []vendor{
		{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"},
		{"openai openai-api", "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
		{"gemini google google-gemini google-ai-studio", "https://generativelanguage.googleapis.com/v1beta", "GOOGLE_API_KEY GEMINI_API_KEY", "GEMINI_BASE_URL"},
		{"zai glm z-ai z.ai zhipu", "https://api.z.ai/api/paas/v4", "GLM_API_KEY ZAI_API_KEY Z_AI_API_KEY", "GLM_BASE_URL"},
		{"kimi-coding kimi kimi-for-coding moonshot", "https://api.moonshot.ai/v1", "KIMI_API_KEY KIMI_CODING_API_KEY", "KIMI_BASE_URL"},
		{"kimi-coding-cn kimi-cn moonshot-cn", "https://api.moonshot.cn/v1", "KIMI_CN_API_KEY", ""},
		{"arcee arcee-ai arceeai", "https://api.arcee.ai/api/v1", "ARCEEAI_API_KEY", "ARCEE_BASE_URL"},
		{"gmi gmi-cloud gmicloud", "https://api.gmi-serving.com/v1", "GMI_API_KEY", "GMI_BASE_URL"},
		{"minimax", "https://api.minimax.io/anthropic", "MINIMAX_API_KEY", "MINIMAX_BASE_URL"},
		{"anthropic claude claude-code", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
		{"alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "DASHSCOPE_BASE_URL"},
		{"alibaba-coding-plan alibaba-coding", "https://coding-intl.dashscope.aliyuncs.com/v1", "ALIBABA_CODING_PLAN_API_KEY DASHSCOPE_API_KEY", "ALIBABA_CODING_PLAN_BASE_URL"},
		{"minimax-cn minimax-china", "https://api.minimaxi.com/anthropic", "MINIMAX_CN_API_KEY", "MINIMAX_CN_BASE_URL"},
		{"deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"},
		{"xai x-ai x.ai grok", "https://api.x.ai/v1", "XAI_API_KEY", "XAI_BASE_URL"},
		{"nvidia", "https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY", "NVIDIA_BASE_URL"},
		{"opencode-zen opencode zen", "https://opencode.ai/zen/v1", "OPENCODE_ZEN_API_KEY", "OPENCODE_ZEN_BASE_URL"},
		{"opencode-go go", "https://opencode.ai/zen/go/v1", "OPENCODE_GO_API_KEY", "OPENCODE_GO_BASE_URL"},
		{"kilocode kilo kilo-code", "https://api.kilo.ai/api/gateway", "KILOCODE_API_KEY", "KILOCODE_BASE_URL"},
		{"huggingface hf hugging-face", "https://router.huggingface.co/v1", "HF_TOKEN", "HF_BASE_URL"},
		{"xiaomi mimo", "https://api.xiaomimimo.com/v1", "XIAOMI_API_KEY", "XIAOMI_BASE_URL"},
		{"tencent-tokenhub tencent", "https://tokenhub.tencentmaas.com/v1", "TOKENHUB_API_KEY", "TOKENHUB_BASE_URL"},
		{"ollama-cloud ollama_cloud", "https://ollama.com/v1", "OLLAMA_API_KEY", "OLLAMA_BASE_URL"},
		{"nous", "https://inference-api.nousresearch.com/v1", "NOUS_API_KEY", ""},
		{"lmstudio lm-studio lm_studio", "http://127.0.0.1:1234/v1", "LM_API_KEY", "LM_BASE_URL"},
	}
}

// Endpoint is a model with all that Hermes would have filled in.
type Endpoint struct {
	Model // Provider is Hermes's own id for it, or "custom"

	UsualURL bool // BaseURL is the provider's own
	Login    bool // it is reached by a subscription login, and has no key
}

// Resolve completes a model from the named providers, the vendors' defaults and
// the main model. A provider that is unknown here is left without an address.
func (c Config) Resolve(m Model, env Env, auth Auth) Endpoint {
	if m.Key != c.Model.Key && m.Provider == "" && m.BaseURL == "" {
		main := c.Model
		main.Name, main.ContextLength, main.MaxTokens = cmp.Or(m.Name, main.Name), m.ContextLength, m.MaxTokens
		e := c.Resolve(main, env, auth)
		e.Key = m.Key
		return e
	}
	if m.Provider == "" || m.Provider == "auto" {
		m.Provider = automaticProvider(m, env, auth)
	}
	if named, ok := c.provider(m.Provider); ok {
		if m = m.filledFrom(named.Model); named.BaseURL != "" {
			m.Provider = "custom"
		}
	}
	e := Endpoint{Model: m}
	if i := slices.IndexFunc(vendors(), func(v vendor) bool { return slices.Contains(strings.Fields(v.names), m.Provider) }); i >= 0 {
		e.useVendor(vendors()[i], env, auth)
	} else if isLoginProvider(m.Provider) {
		e.Login = true
	} else if m.Provider == "custom" || m.BaseURL != "" {
		e.useAddress(env)
	}
	if e.APIMode == "" && strings.HasSuffix(strings.TrimRight(e.BaseURL, "/"), "/anthropic") {
		e.APIMode = "anthropic_messages"
	}
	return e
}

func (c Config) provider(id string) (Provider, bool) {
	plain := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "-") }
	i := slices.IndexFunc(c.Providers, func(p Provider) bool { return plain(p.ID) == plain(strings.TrimPrefix(id, "custom:")) })
	if i < 0 {
		return Provider{}, false
	}
	return c.Providers[i], true
}

func (m Model) filledFrom(other Model) Model {
	m.Name, m.BaseURL, m.APIMode = cmp.Or(m.Name, other.Name), cmp.Or(other.BaseURL, m.BaseURL), cmp.Or(m.APIMode, other.APIMode)
	m.ContextLength, m.MaxTokens = cmp.Or(m.ContextLength, other.ContextLength), cmp.Or(m.MaxTokens, other.MaxTokens)
	if m.APIKey+m.KeyEnv == "" {
		m.APIKey, m.KeyEnv = other.APIKey, other.KeyEnv
	}
	return m
}

func automaticProvider(m Model, env Env, auth Auth) string {
	if m.BaseURL != "" && vendorAt(m.BaseURL).names != "openrouter" || env.Get("OPENAI_BASE_URL") != "" && env.Get("OPENROUTER_API_KEY") == "" {
		return "custom"
	}
	for _, v := range vendors() {
		if v.keyIn(env.Get) != "" {
			return v.id()
		}
	}
	return cmp.Or(auth.Active, "openrouter")
}

func (v vendor) keyIn(get func(string) string) string {
	for name := range strings.FieldsSeq(v.keyEnvs) {
		if value := get(name); value != "" && !IsLoginToken(name, value) {
			return name
		}
	}
	return ""
}

func vendorAt(address string) vendor {
	host := func(address string) string {
		if u, err := url.Parse(address); err == nil {
			return u.Scheme + "://" + u.Host
		}
		return ""
	}
	for _, v := range vendors() {
		if host(v.baseURL) == host(address) {
			return v
		}
	}
	return vendor{}
}

func (e *Endpoint) useVendor(v vendor, env Env, auth Auth) {
	// Hermes's sample file names OpenRouter's address, which stays when the provider is changed.
	if vendorAt(e.BaseURL).names == "openrouter" && v.id() != "openrouter" {
		e.BaseURL = ""
	}
	e.Provider, e.BaseURL = v.id(), cmp.Or(env.Get(v.urlEnv), e.BaseURL, v.baseURL)
	e.UsualURL = strings.TrimSuffix(strings.TrimRight(e.BaseURL, "/"), "/v1") == strings.TrimSuffix(v.baseURL, "/v1")
	hadToken := IsLoginToken("", cmp.Or(e.APIKey, env.Get(e.KeyEnv)))
	if hadToken {
		e.APIKey, e.KeyEnv = "", ""
	}
	if e.APIKey+e.KeyEnv != "" {
		return
	}
	if e.KeyEnv = cmp.Or(v.keyIn(env.Get), v.keyIn(env.Lookup)); e.KeyEnv != "" {
		return
	}
	if e.APIKey = auth.keyFor(v); e.APIKey != "" || e.Provider == "lmstudio" {
		return
	}
	e.KeyEnv = strings.Fields(v.keyEnvs)[0]
	claude := e.Provider == "anthropic" && env.Lookup("ANTHROPIC_TOKEN")+env.Lookup("CLAUDE_CODE_OAUTH_TOKEN")+env.Get(e.KeyEnv) != ""
	e.Login = hadToken || claude || e.Provider == "nous" || slices.Contains(auth.Logins, e.Provider)
}

// useAddress gives an address only a key that was meant for it.
func (e *Endpoint) useAddress(env Env) {
	e.Provider, e.BaseURL = "custom", cmp.Or(e.BaseURL, env.Get("CUSTOM_BASE_URL"), env.Get("OPENAI_BASE_URL"))
	switch {
	case e.APIKey+e.KeyEnv != "" || e.BaseURL == "":
	case e.BaseURL == env.Get("OPENAI_BASE_URL") && env.Get("OPENAI_API_KEY") != "":
		e.KeyEnv = "OPENAI_API_KEY"
	default:
		e.KeyEnv = vendorAt(e.BaseURL).keyIn(env.Lookup)
	}
}

func isLoginProvider(id string) bool {
	return strings.Contains(id, "oauth") || strings.Contains(id, "copilot") || strings.HasPrefix(id, "github") ||
		slices.Contains([]string{"openai-codex", "codex", "qwen-portal", "qwen-cli", "minimax-portal", "google-gemini-cli"}, id)
}

// KeyedProviders describes each provider for which .env has a key.
func (e Env) KeyedProviders() (all []string) {
	for _, v := range vendors() {
		if name := v.keyIn(e.Get); name != "" {
			all = append(all, fmt.Sprintf("%s (%s)", v.id(), name))
		}
	}
	return all
}
