package brain

import (
	"strings"

	"github.com/assay-agent/assay/internal/tool"
)

// withSources puts the warning into an entry's own text, since people and other agents read only the page.
func withSources(text string, sources []string) string {
	if strings.TrimSpace(text) == "" || len(sources) == 0 {
		return text
	}
	return strings.TrimSpace(text) + " (" + tool.AfterReading(sources) + ")"
}

// sourcesIn reads back what withSources wrote.
func sourcesIn(text string) (sources []string) {
	for _, rest := range strings.Split(text, "("+tool.AfterReading([]string{""}))[1:] {
		line, _, _ := strings.Cut(rest, "\n")
		sources = tool.AddSources(sources, strings.Split(strings.TrimSuffix(line, ")"), ", ")...)
	}
	return sources
}
