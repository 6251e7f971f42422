package redact

import "strings"

// ownRules cover what gitleaks lacks, or pins to one length. Where two rules
// match the same text, the earlier one names it.
var ownRules = [...]rule{
	{id: "anthropic-key", keywords: "sk-ant-", shortest: 27, loose: true, pattern: pattern{source: `\bsk-ant-[\w-]{20,}`}},
	{id: "openrouter-key", keywords: "sk-or-", shortest: 26, loose: true, pattern: pattern{source: `\bsk-or-[\w-]{20,}`}},
	{id: "openai-key", keywords: "sk-", shortest: 23, loose: true, pattern: pattern{source: `\bsk-[\w-]{20,}`}},
	{id: "groq-key", keywords: "gsk_", shortest: 36, loose: true, pattern: pattern{source: `\bgsk_[A-Za-z0-9]{32,}`}},
	{id: "xai-key", keywords: "xai-", shortest: 44, loose: true, pattern: pattern{source: `\bxai-[A-Za-z0-9]{40,}`}},
	{id: "huggingface-token", keywords: "hf_", shortest: 33, loose: true, pattern: pattern{source: `\bhf_[A-Za-z0-9]{30,}`}},
	{id: "cerebras-key", keywords: "csk-", shortest: 44, loose: true, pattern: pattern{source: `\bcsk-[a-z0-9]{40,}`}},
	{id: "nvidia-key", keywords: "nvapi-", shortest: 46, loose: true, pattern: pattern{source: `\bnvapi-[\w-]{40,}`}},
	{id: "replicate-token", keywords: "r8_", shortest: 33, loose: true, pattern: pattern{source: `\br8_[A-Za-z0-9]{30,}`}},
	{id: "tavily-key", keywords: "tvly-", shortest: 29, loose: true, pattern: pattern{source: `\btvly-[\w-]{24,}`}},
	{id: "firecrawl-key", keywords: "fc-", shortest: 35, loose: true, pattern: pattern{source: `\bfc-[a-f0-9]{32}\b`}},
	{id: "elevenlabs-key", keywords: "sk_", shortest: 43, loose: true, pattern: pattern{source: `\bsk_[a-f0-9]{40,}`}},
	{id: "langsmith-key", keywords: "lsv2_", shortest: 40, loose: true, pattern: pattern{source: `\blsv2_[a-z]{2}_\w{32,}`}},
	{id: "pinecone-key", keywords: "pcsk_", shortest: 45, loose: true, pattern: pattern{source: `\bpcsk_\w{40,}`}},
	{id: "github-token", keywords: "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", shortest: 24, loose: true, pattern: pattern{source: `\b(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,})`}},
	{id: "slack-token", keywords: "xoxb- xoxp-", shortest: 29, loose: true, pattern: pattern{source: `\bxox[bp]-\d[A-Za-z0-9-]{23,}`}},
	{id: "google-oauth-token", keywords: "ya29.", shortest: 35, loose: true, pattern: pattern{source: `\bya29\.[\w.-]{30,}`}},
	{id: "google-client-secret", keywords: "gocspx-", shortest: 31, loose: true, pattern: pattern{source: `\bGOCSPX-[\w-]{24,}`}},
	{id: "stripe-webhook-secret", keywords: "whsec_", shortest: 30, loose: true, pattern: pattern{source: `\bwhsec_[A-Za-z0-9+/]{24,}`}},
	{id: "supabase-key", keywords: "sbp_ sb_secret_", shortest: 30, loose: true, pattern: pattern{source: `\b(?:sbp_[a-f0-9]{40}|sb_secret_[\w-]{20,})`}},
	{id: "docker-token", keywords: "dckr_pat_", shortest: 29, loose: true, pattern: pattern{source: `\bdckr_pat_[\w-]{20,}`}},
	{id: "tailscale-key", keywords: "tskey-", shortest: 30, loose: true, pattern: pattern{source: `\btskey-[a-z]+-[\w-]{20,}`}},
	{id: "bedrock-key", keywords: "bedrock-api-key-", shortest: 56, loose: true, pattern: pattern{source: `\bbedrock-api-key-[A-Za-z0-9+/]{40,}={0,2}`}},
	{id: "discord-webhook-url", keywords: "/api/webhooks/", shortest: 90, loose: true, pattern: pattern{source: `discord(?:app)?\.com/api/webhooks/\d{15,22}/([\w-]{50,})`}},
	{id: "telegram-bot-token", keywords: ":aa :ab :ac", shortest: 40, longest: 56, loose: true, pattern: pattern{source: `(?:\b|bot)(\d{6,12}:A[A-C][\w-]{31,36})`}},
}

// usualNames are the variables that tools expect keys in, by the start of a rule's id.
var usualNames = [...]struct{ rule, name string }{
	{"anthropic", "ANTHROPIC_API_KEY"},
	{"openrouter", "OPENROUTER_API_KEY"},
	{"openai", "OPENAI_API_KEY"},
	{"groq", "GROQ_API_KEY"},
	{"xai", "XAI_API_KEY"},
	{"huggingface", "HF_TOKEN"},
	{"cerebras", "CEREBRAS_API_KEY"},
	{"nvidia", "NVIDIA_API_KEY"},
	{"replicate", "REPLICATE_API_TOKEN"},
	{"tavily", "TAVILY_API_KEY"},
	{"firecrawl", "FIRECRAWL_API_KEY"},
	{"elevenlabs", "ELEVENLABS_API_KEY"},
	{"langsmith", "LANGSMITH_API_KEY"},
	{"pinecone", "PINECONE_API_KEY"},
	{"github", "GITHUB_TOKEN"},
	{"gitlab-pat", "GITLAB_TOKEN"},
	{"gcp", "GOOGLE_API_KEY"},
	{"aws-access", "AWS_ACCESS_KEY_ID"},
	{"aws-amazon-bedrock", "AWS_BEARER_TOKEN_BEDROCK"},
	{"bedrock", "AWS_BEARER_TOKEN_BEDROCK"},
	{"stripe-access", "STRIPE_API_KEY"},
	{"npm", "NPM_TOKEN"},
	{"pypi", "PYPI_TOKEN"},
	{"sendgrid", "SENDGRID_API_KEY"},
	{"notion", "NOTION_TOKEN"},
	{"telegram", "TELEGRAM_BOT_TOKEN"},
	{"digitalocean", "DIGITALOCEAN_TOKEN"},
	{"databricks", "DATABRICKS_TOKEN"},
	{"vault", "VAULT_TOKEN"},
	{"1password-service", "OP_SERVICE_ACCOUNT_TOKEN"},
	{"1password", "OP_SECRET_KEY"},
}

func usualName(id string) string {
	for _, usual := range usualNames {
		if strings.HasPrefix(id, usual.rule) {
			return usual.name
		}
	}
	return validName(strings.ToUpper(id))
}
