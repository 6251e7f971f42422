package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func TestChatAsksOnceAboutAProjectsSkills(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]string{"y\n": "Followed it", "\n": "There is no command /polish"} {
		m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
			if strings.Contains(last(request).Text, "Rub the lens.") {
				return mockapi.Reply{Text: "Followed it"}
			}
			return mockapi.Reply{Text: "No skill came"}
		})
		m.write(filepath.Join(m.project, ".claude/skills/polish/SKILL.md"), "Rub the lens.")
		for _, asked := range []bool{true, false} {
			s := m.open("--yes")
			if asked {
				s.await("Do you trust them? [y/N] ", answer)
			}
			s.await("> ", "/polish\n")
			s.await(want, "")
			s.await("> ", "/quit\n")
			s.exitsWell()
		}
	}
}
