// Package canary makes up keys in vendors' formats, for tests that check that
// none leaks. They are built at run time so that no file holds one.
package canary

import (
	"encoding/base64"
	"math/rand/v2"
)

// A Canary is a made-up secret of one line.
type Canary struct {
	Format string
	Name   string // an environment variable, different for each canary
	Value  string
	Bare   bool // it can be recognised with no name beside it
}

const (
	lower   = "abcdefghijklmnopqrstuvwxyz"
	upper   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
	hex     = digits + "abcdef"
	alnum   = lower + upper + digits
	urlSafe = alnum + "-_"
)

// All returns one canary of each format. The same seed gives the same values.
func All(seed uint64) []Canary {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	openAIMark := encode("OpenAI")
	return []Canary{
		{"anthropic", "ANTHROPIC_API_KEY", "sk-ant-api03-" + g.of(urlSafe, 93) + "AA", true},
		{"openai-project", "OPENAI_API_KEY", "sk-proj-" + g.of(urlSafe, 74) + openAIMark + g.of(urlSafe, 74), true},
		{"openai-legacy", "OPENAI_LEGACY_KEY", "sk-" + g.of(alnum, 20) + openAIMark + g.of(alnum, 20), true},
		{"openrouter", "OPENROUTER_API_KEY", "sk-or-v1-" + g.of(hex, 64), true},
		{"deepseek", "DEEPSEEK_API_KEY", "sk-" + g.of(hex, 32), true},
		{"groq", "GROQ_API_KEY", "gsk_" + g.of(alnum, 52), true},
		{"xai", "XAI_API_KEY", "xai-" + g.of(alnum, 80), true},
		{"huggingface", "HF_TOKEN", "hf_" + g.of(lower+upper, 34), true},
		{"perplexity", "PERPLEXITY_API_KEY", "pplx-" + g.of(alnum, 48), true},
		{"replicate", "REPLICATE_API_TOKEN", "r8_" + g.of(alnum, 37), true},
		{"nvidia", "NVIDIA_API_KEY", "nvapi-" + g.of(urlSafe, 64), true},
		{"tavily", "TAVILY_API_KEY", "tvly-" + g.of(alnum, 32), true},
		{"google", "GOOGLE_API_KEY", "AIza" + "Sy" + g.of(urlSafe, 33), true},
		{"google-oauth", "GOOGLE_CLIENT_SECRET", "GOCSPX-" + g.of(urlSafe, 28), true},
		{"aws-access-key", "AWS_ACCESS_KEY_ID", "AKIA" + g.of(upper+"234567", 16), true},
		{"github-classic", "GITHUB_TOKEN", "ghp_" + g.of(alnum, 36), true},
		{"github-oauth", "GITHUB_OAUTH_TOKEN", "gho_" + g.of(alnum, 36), true},
		{"github-fine-grained", "GITHUB_PAT", "github_pat_" + g.of(alnum, 22) + "_" + g.of(alnum, 59), true},
		{"gitlab", "GITLAB_TOKEN", "glpat-" + g.of(urlSafe, 20), true},
		{"slack-bot", "SLACK_BOT_TOKEN", "xoxb-" + g.of(digits, 12) + "-" + g.of(digits, 13) + "-" + g.of(alnum, 24), true},
		{"slack-app", "SLACK_APP_TOKEN", "xapp-1-A" + g.of(upper+digits, 10) + "-" + g.of(digits, 13) + "-" + g.of(hex, 64), true},
		{"telegram", "TELEGRAM_BOT_TOKEN", g.of(digits, 10) + ":AA" + g.of(urlSafe, 33), true},
		{"stripe", "STRIPE_API_KEY", "sk_live_" + g.of(alnum, 99), true},
		{"stripe-webhook", "STRIPE_WEBHOOK_SECRET", "whsec_" + g.of(alnum, 32), true},
		{"sendgrid", "SENDGRID_API_KEY", "SG." + g.of(urlSafe, 22) + "." + g.of(urlSafe, 43), true},
		{"twilio", "TWILIO_API_KEY", "SK" + g.of(hex, 32), true},
		{"npm", "NPM_TOKEN", "npm_" + g.of(alnum, 36), true},
		{"pypi", "PYPI_TOKEN", "pypi-" + encode("\x02\x01\x08pypi.org\x02"+g.of(alnum, 108)), true},
		{"docker", "DOCKER_TOKEN", "dckr_pat_" + g.of(urlSafe, 27), true},
		{"digitalocean", "DIGITALOCEAN_TOKEN", "dop_v1_" + g.of(hex, 64), true},
		{"databricks", "DATABRICKS_TOKEN", "dapi" + g.of(hex, 32), true},
		{"shopify", "SHOPIFY_ACCESS_TOKEN", "shpat_" + g.of(hex, 32), true},
		{"linear", "LINEAR_API_KEY", "lin_api_" + g.of(alnum, 40), true},
		{"notion", "NOTION_TOKEN", "ntn_" + g.of(digits, 11) + g.of(alnum, 35), true},
		{"postman", "POSTMAN_API_KEY", "PMAK-" + g.of(hex, 24) + "-" + g.of(hex, 34), true},
		{"vault", "VAULT_TOKEN", "hvs." + g.of(urlSafe, 95), true},
		{"age", "AGE_SECRET_KEY", "AGE-SECRET-KEY-1" + g.of("QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L", 58), true},
		{"jwt", "SESSION_TOKEN", encode(`{"alg":"HS256","typ":"JWT"}`) + "." + encode(`{"sub":"`+g.of(hex, 16)+`"}`) + "." + g.of(urlSafe, 43), true},
		{"aws-secret-key", "AWS_SECRET_ACCESS_KEY", g.of(alnum+"+/", 40), false},
		{"mistral", "MISTRAL_API_KEY", g.of(alnum, 32), false},
		{"hex", "DATADOG_API_KEY", g.of(hex, 32), false},
		{"password", "DB_PASSWORD", g.of(alnum, 9) + "!" + g.of(alnum, 8) + g.of(digits, 1), false},
	}
}

type generator struct{ *rand.Rand }

func (g generator) of(alphabet string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(out)
}

func encode(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
