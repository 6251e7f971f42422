package hermes

import (
	"slices"
	"strings"
)

// AllowedCommands turns an entry of command_allowlist into patterns of whole words.
// An entry is a glob that the user typed, or the name of a kind of danger that they
// answered "always" to. A kind that is no short list of commands gives none.
func AllowedCommands(entry string) []string {
	kind, _, _ := strings.Cut(entry, " (")
	switch kind {
	case "recursive delete":
		return []string{"rm -r *", "rm -rf *", "rm -fr *"}
	case "git reset --hard":
		if kind != entry {
			return []string{"git reset --hard *"}
		}
	case "git force push":
		return []string{"git push --force *", "git push --force-with-lease *"}
	case "git force push short flag":
		return []string{"git push -f *"}
	case "git clean with force":
		return []string{"git clean -f* *"}
	case "git branch force delete":
		return []string{"git branch -D *"}
	case "stop/restart system service":
		return []string{"systemctl stop *", "systemctl restart *"}
	case "docker restart/stop/kill":
		return []string{"docker restart *", "docker stop *", "docker kill *"}
	case "docker compose restart/stop/kill/down":
		return []string{"docker compose restart *", "docker compose stop *", "docker compose kill *", "docker compose down *"}
	}
	switch words := strings.Fields(entry); {
	case len(words) == 0 || namesDanger(words):
		return nil
	case len(words) > 1 && strings.HasSuffix(entry, "*") && words[len(words)-1] != "*":
		return []string{entry + " *"} // a glob's last star also takes further words
	}
	return []string{entry}
}

func namesDanger(words []string) bool {
	const openers = "recursive delete disk fork format force overwrite pipe execute execute_code script shell SQL write in-place copy/move start " +
		"stop/restart world/other-writable Windows PowerShell"
	isProse := func(word string) bool {
		return word[0] == '(' || slices.Contains([]string{"via", "with", "by", "processes", "-delete", "-exec/-execdir"}, word)
	}
	return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "*") }) &&
		(slices.Contains(strings.Fields(openers), words[0]) || strings.Contains(words[0], ":") || slices.ContainsFunc(words[1:], isProse))
}
