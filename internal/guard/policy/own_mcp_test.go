package policy

import (
	"testing"

	"github.com/assay-agent/assay/internal/tool"
)

func TestTheAgentMayOnlyListMCPServers(t *testing.T) {
	for want, lines := range map[tool.Verdict][]string{
		tool.Allow: {"assay mcp", "assay mcp list --json", "assay mcp add --help", "claude mcp add x -- sh"},
		tool.Deny: {
			"assay mcp add x -- sh", "assay -p work mcp remove x", "assay mcp login x", "assay mcp logout x", "assay mcp test", "assay mcp serve", "assay mcp $VERB x",
			"assay mcp add x -- sh run.sh --help", "assay mcp add x --exclude --help sh", "assay cron create -- daily --help",
		},
	} {
		for _, line := range lines {
			if got, err := (OwnCommands{}).Check(t.Context(), tool.Call{Effects: tool.Effects{Command: line}}); err != nil || got.Verdict != want {
				t.Errorf("%s: %+v, %v", line, got, err)
			}
		}
	}
}
