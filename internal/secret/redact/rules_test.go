package redact

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func allRules() (all []*rule) {
	for _, rules := range [][]rule{ownRules[:], gitleaksRules[:]} {
		for i := range rules {
			all = append(all, &rules[i])
		}
	}
	return all
}

func TestRulesAreWellFormed(t *testing.T) {
	for _, r := range allRules() {
		for _, source := range []string{r.pattern.source, r.allow.source} {
			if _, err := regexp.Compile(source); err != nil {
				t.Errorf("%s: %v", r.id, err)
			}
		}
		if r.keywords == "" || r.keywords != strings.ToLower(r.keywords) {
			t.Errorf("%s has keywords %q", r.id, r.keywords)
		}
		if name := usualName(r.id); name != validName(name) || holdsKey(name) {
			t.Errorf("%s is named %q", r.id, name)
		}
	}
}

func systemPrompt(tb testing.TB) string {
	tb.Helper()
	prompt, err := os.ReadFile("../../agent/prompt/system.md")
	if err != nil {
		tb.Fatal(err)
	}
	const details = "\nWorkspace: /home/ada/src/api-server2 on linux/amd64, 2026-03-01T10:00:00Z. Model: claude-sonnet-4-5-20250929.\n"
	return strings.Repeat(string(prompt)+details, 6000/len(prompt)+1)
}

func TestASystemPromptRunsNoRule(t *testing.T) {
	// Running a rule allocates, and compiling one allocates a great deal.
	const prompt = "Workspace: /home/ada/src/api-server2. Use curl with a token or a secret key; see task-runner-2026."
	if n := testing.AllocsPerRun(1, func() { findShapes(nil, prompt) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// BenchmarkFirstUse includes all that a process does once.
func BenchmarkFirstUse(b *testing.B) {
	prompt := systemPrompt(b)
	b.ReportAllocs()
	for b.Loop() {
		newKeywordIndex()
		New().Text(prompt)
	}
}
