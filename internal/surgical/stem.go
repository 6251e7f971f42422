package surgical

import (
	"strings"
	"unicode"

	"github.com/assay-agent/assay/internal/search"
)

// stems returns the words in an identifier or a path, such as "delet" and "team" for deleteTeams.
func stems(s string) []string {
	var out []string
	runes, start := []rune(s), 0
	flush := func(end int) {
		part := strings.ToLower(string(runes[start:end]))
		switch {
		case strings.ContainsFunc(part, func(r rune) bool { return r > unicode.MaxLatin1 }):
			out = append(out, search.Terms(part)...) // it may be a script without spaces
		case len(part) > 1:
			out = append(out, stem(part))
		}
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r):
			flush(i)
			start = i + 1
		case i > start && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])):
			flush(i)
			start = i
		}
	}
	flush(len(runes))
	return out
}

// stem drops English inflection, and no more.
func stem(word string) string {
	const least = 3
	for _, ending := range []string{"ies", "ied", "ing", "ed", "s"} {
		root, ok := strings.CutSuffix(word, ending)
		if !ok || len(root) < least || ending == "s" && (strings.HasSuffix(root, "s") || strings.HasSuffix(root, "u")) {
			continue
		}
		switch n := len(root); {
		case ending == "ies" || ending == "ied":
			root += "y"
		case ending != "s" && n > least && root[n-1] == root[n-2] && !strings.ContainsRune("lsz", rune(root[n-1])):
			root = root[:n-1]
		}
		word = root
		break
	}
	if len(word) > least {
		return strings.TrimSuffix(word, "e")
	}
	return word
}

// key is the same for the spellings of one thing in code and in a schema: TeamMember, teamMember and team_members.
func key(name string) string { return strings.Join(stems(name), " ") }
