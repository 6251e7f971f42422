package journal

import "github.com/assay-agent/assay/internal/tool"

// Untrusted names the strangers whose text the entries hold.
func Untrusted(entries ...Entry) (sources []string) {
	for _, entry := range entries {
		if result, ok := entry.Body.(*Result); ok {
			sources = tool.AddSources(sources, result.Untrusted...)
		}
	}
	return sources
}
