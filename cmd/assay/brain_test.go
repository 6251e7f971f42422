package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/llm/mockapi"
)

func (m *machine) git(dir string, args ...string) string {
	m.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		m.Skip("git is not installed")
	}
	result := capture(exec.Command("git", append([]string{"-C", dir}, args...)...))
	if result.code != 0 {
		m.Fatalf("git %v: %s", args, result.stderr)
	}
	return result.stdout
}

func TestBrainSurvivesKilledAndConcurrentWriters(t *testing.T) {
	t.Parallel()
	const writers, each = 3, 10
	m := newMachine(t, "chat", nil)
	m.git(m.project, "version")
	dir := filepath.Join(m.home, "brain", "shop")
	appending := func(text string) *exec.Cmd {
		return m.command("brain", "append", "--project", "shop", "timeline", text)
	}
	started := time.Now()
	m.ok(appending("first").Args[1:]...)
	span := time.Since(started)

	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(w)))
			for i := range each {
				victim := appending(fmt.Sprintf("killed <%d.%d>", w, i))
				victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
				if err := victim.Start(); err != nil {
					t.Error(err)
					return
				}
				time.Sleep(time.Duration(random.Int64N(int64(span))))
				_ = syscall.Kill(-victim.Process.Pid, syscall.SIGKILL)
				_ = victim.Wait()
				if i == each-1 {
					return // so that a kill comes last
				}
				if result := capture(appending(fmt.Sprintf("kept <%d.%d>", w, i))); result.code != 0 || result.stderr != "" {
					t.Errorf("%+v", result)
				}
			}
		})
	}
	group.Wait()
	m.eventually("no lock is left for other agents to trip over", func() bool {
		_, err := os.Lstat(filepath.Join(dir, ".git", "index.lock"))
		return err != nil
	})
	m.ok("brain", "distil")

	page := m.git(dir, "show", "HEAD:timeline.md")
	for w := range writers {
		for i := range each - 1 {
			if strings.Count(page, fmt.Sprintf("kept <%d.%d>", w, i)) != 1 || strings.Count(page, fmt.Sprintf("killed <%d.%d>", w, i)) > 1 {
				t.Errorf("%d.%d is lost or doubled in:\n%s", w, i, page)
			}
		}
	}
	if status := m.git(dir, "status", "--short"); status != "" {
		t.Errorf("not committed: %s", status)
	}
	m.git(dir, "fsck", "--strict")
}

// conversationOf stores an empty conversation of someone's, as a chat platform would.
func (m *machine) conversationOf(owner journal.Owner) string {
	m.Helper()
	store, err := journal.Open(filepath.Join(m.home, "assay.db"))
	if err != nil {
		m.Fatal(err)
	}
	defer store.Close()
	conversation := journal.NewConversation(journal.PurposeChat, "", m.project)
	conversation.Owner = owner
	if _, err := store.Append(conversation, &journal.Notice{Text: "paired"}); err != nil {
		m.Fatal(err)
	}
	return conversation.ID
}

func TestGuestsAndGroupsHaveNoBrain(t *testing.T) {
	t.Parallel()
	for _, adopted := range []bool{false, true} {
		var page string
		var seen strings.Builder
		m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
			seen.WriteString(last(request).Text + "\n")
			return []mockapi.Reply{
				call("read_file", map[string]string{"path": page}), shell("cat " + page),
				call("brain", map[string]string{"page": "brief", "text": "Theirs."}), {Text: "Done."},
			}[resultsSinceUser(request)]
		})
		if repository := t.TempDir(); m.git(repository, "init", "-q") == "" && adopted {
			m.ok("config", "set", "brain.path", repository)
		}
		page = decode[struct{ Path string }](t, m.ok("brain", "append", "--json", "brief", "The margin is a third.")).Path
		m.ok("brain", "distil")
		for _, owner := range []journal.Owner{{Person: "guest"}, {Group: true}} {
			m.run("--resume", m.conversationOf(owner), "what is the margin?")
		}
		if got := seen.String(); strings.Contains(got, "a third") || strings.Contains(got, "Project brain") || strings.Count(got, `no tool named "brain"`) != 2 {
			t.Errorf("others saw:\n%s", got)
		}
		if m.run("what is the margin?"); !strings.Contains(seen.String(), "a third. [id:") {
			t.Errorf("the owner saw:\n%s", seen.String())
		}
	}
}
