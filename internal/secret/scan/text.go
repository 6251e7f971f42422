package scan

import "github.com/assay-agent/assay/internal/secret/redact"

// SkillText returns every key in a skill's file, and every line that reads a file of secrets.
func SkillText(r *redact.Redactor, path, content string) []Finding {
	return append(keys(path, content, r.Find(content)), envReads(path, content)...)
}
