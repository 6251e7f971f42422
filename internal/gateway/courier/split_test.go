package courier

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func within(n int) func(string) bool { return func(s string) bool { return len(s) <= n } }

func TestSplit(t *testing.T) {
	for markdown, want := range map[string][]string{
		"short": {"short"},
		" \n ":  nil,
		"the first paragraph\n\nand the second of them":             {"the first paragraph", "and the second of them"},
		"```go\nline := 1111\nline := 2222\nline := 3333\n```\nend": {"```go\nline := 1111\n```", "```go\nline := 2222\n```", "```go\nline := 3333\n```\nend"},
		"````\n```\naaaaaaaaaaaaaaa\nbbbbbbbbbbbbbbb\n````":         {"````\n```\naaaaaaaaaaaaaaa\n````", "````\nbbbbbbbbbbbbbbb\n````"},
		strings.Repeat("x", 25) + "👩‍🚀":                             {strings.Repeat("x", 25), "👩‍🚀"},
	} {
		if got := Split(markdown, within(30)); !slices.Equal(got, want) {
			t.Errorf("%q\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestSplitFitsAndLosesNothing(t *testing.T) {
	pieces := []string{"word ", "\n", "\n\n", "\n```sh\n", "\n```\n", "\n~~~\n", "日本語", "e\u0301", "😀", strings.Repeat("x", 150), "**b**", "    "}
	bare := strings.NewReplacer("```sh", "", "```", "", "~~~", "", "\n", "", " ", "")
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var whole strings.Builder
		for range random.IntN(120) {
			whole.WriteString(pieces[random.IntN(len(pieces))])
		}
		limit := 40 + random.IntN(200)
		parts := Split(whole.String(), within(limit))
		for _, part := range parts {
			if len(part) > limit || !utf8.ValidString(part) || strings.TrimSpace(part) == "" || openFence(part) != "" {
				t.Fatalf("within %d, %q gave the part %q", limit, whole.String(), part)
			}
		}
		if bare.Replace(strings.Join(parts, "\n")) != bare.Replace(whole.String()) {
			t.Fatalf("within %d, %q gave %q", limit, whole.String(), parts)
		}
	}
}

func TestSplitMeasuresInProportion(t *testing.T) {
	measured, whole := 0, strings.Repeat("a line of some words\n", 50_000)
	if Split(whole, func(s string) bool { measured += len(s); return len(s) <= 4096 }); measured > 30*len(whole) {
		t.Errorf("it measured %d times the text", measured/len(whole))
	}
	if parts := Split("abc", func(string) bool { return false }); len(parts) != 3 {
		t.Errorf("where nothing fits: %q", parts)
	}
}

func TestCodeCannotBeEndedFromWithin(t *testing.T) {
	for _, code := range []string{"plain", "a\n```\nb", "a\n````````\nb\n```"} {
		if block := Code("", code); openFence(block[:strings.LastIndex(block, "\n")]) == "" || openFence(block) != "" {
			t.Errorf("%q", block)
		}
	}
}
