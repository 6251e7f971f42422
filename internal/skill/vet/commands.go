package vet

import (
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/lines"
)

// mostLines is where lines.All stops.
const mostLines = 2000

func isShell(name, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	for word := range strings.FieldsSeq(strings.TrimPrefix(first, "#!")) {
		if strings.HasPrefix(first, "#!") && shellscan.IsShell(path.Base(word)) {
			return true
		}
	}
	return shellscan.Among(path.Ext(name), ".sh .bash .zsh")
}

// commands judges the commands in a shell script or a document as the approvals would.
func (r *report) commands(content string, shell bool) {
	document := skill.Skill{Path: r.Approvals.Workspace + "/" + skill.FileName, BodyLine: 1}
	switch {
	case shell:
		const fence = "~~~~~~~~~~~~"
		document.Body, document.BodyLine = fence+"sh\n"+content, 0
	case shellscan.Among(strings.ToLower(path.Ext(r.file)), ".md .mdx .markdown .txt"):
		document.Body = content
	default:
		return
	}
	all := lines.All(document)
	if len(all) >= mostLines {
		r.add(Unread, all[len(all)-1].Number, "is so long that its commands were not judged from here on")
	}
	for _, line := range all {
		for _, command := range line.Commands {
			if line.Form == lines.Inline && len(command.Words) < 2 {
				continue // a name, and no command
			}
			switch harm := r.Approvals.WrittenHarm(command); {
			case strings.Contains(harm, "from a download"):
				r.add(RunsDownload, line.Number, harm+": "+r.quote(line.Text))
			case harm != "":
				r.add(Destructive, line.Number, r.quote(harm)+": "+r.quote(line.Text))
			}
		}
	}
}
