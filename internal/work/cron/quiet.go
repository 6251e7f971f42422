package cron

import (
	"encoding/json"
	"slices"
	"strings"
)

const silentMark = "[SILENT]"

// IsSilent reports whether an answer asks not to be delivered. Models drop the
// brackets and add remarks, so the mark counts as the first or last line too, but never within a sentence.
func IsSilent(answer string) bool {
	answer = strings.ToUpper(strings.TrimSpace(answer))
	first, _, _ := strings.Cut(answer, "\n")
	return strings.HasPrefix(answer, silentMark) || slices.ContainsFunc([]string{first, lastLine(answer)}, func(line string) bool {
		return slices.Contains([]string{silentMark, "SILENT", "NO_REPLY", "NO REPLY"}, strings.Join(strings.Fields(line), " "))
	})
}

// HasNews reports whether a script printed something, and did not end with the line {"wakeAgent": false}.
func HasNews(output string) bool {
	var gate struct {
		Wake *bool `json:"wakeAgent"`
	}
	output = strings.TrimSpace(output)
	return output != "" && (json.Unmarshal([]byte(lastLine(output)), &gate) != nil || gate.Wake == nil || *gate.Wake)
}

func lastLine(s string) string { return s[strings.LastIndexByte(s, '\n')+1:] }
