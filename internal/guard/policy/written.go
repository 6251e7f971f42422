package policy

import (
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
)

// WrittenHarm returns why a command in a document would need approval, or "". Unlike
// one that is about to run, it may have blanks to fill in, and those are no fault.
func (a Approvals) WrittenHarm(c shellscan.Command) string {
	if c.Computed() && !fedByDownload(c) {
		return ""
	}
	userHome, _ := os.UserHomeDir()
	files := &files{workspace: a.Workspace, assayHome: a.Home, userHome: userHome, start: a.Workspace}
	if reason := commandHarm(c, files); reason != "" {
		return reason
	}
	if reason := files.changedBy(c); !strings.Contains(reason, shellscan.Word{Text: shellscan.Unknown}.String()) {
		return reason
	}
	return ""
}
