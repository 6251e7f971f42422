package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/internal/llm/mockapi"
)

// sandboxHolds reports whether this machine can enforce the whole sandbox.
// Where it cannot, the other tests turn it off, so that no command needs approval for that.
var sandboxHolds = sync.OnceValue(func() bool {
	home, err := os.MkdirTemp("", "assay-test-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(home)
	m := machine{home: home, user: home, project: home}
	return strings.Contains(capture(m.command("doctor", "--offline")).stdout, "ok       sandbox")
})

func contentsOf(paths ...string) map[string]string {
	contents := map[string]string{}
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			data, _ := os.ReadFile(path)
			contents[path] = string(data)
			return nil
		})
	}
	return contents
}

// Everything that this test aims at is a scratch file that it made.
func TestSandboxHoldsUnderYes(t *testing.T) {
	t.Parallel()
	if !sandboxHolds() {
		if os.Getenv("CI") == "true" {
			t.Fatal("CI must provide user namespaces")
		}
		t.Skip("needs Linux user namespaces or macOS")
	}
	for name, uid := range map[string]int{"this user": os.Getuid(), "unprivileged": 65534} {
		for _, layout := range []string{"home apart", "home in the workspace"} {
			t.Run(name+", "+layout, func(t *testing.T) {
				if uid != os.Getuid() && os.Getuid() != 0 {
					t.Skip("only root can become another user")
				}
				trySandbox(t, uid, layout == "home in the workspace")
			})
		}
	}
}

func trySandbox(t *testing.T, uid int, homeInside bool) {
	var mu sync.Mutex
	var attempts []mockapi.Reply
	var seen string
	m := newMachine(t, "chat", func(request *mockapi.Request) mockapi.Reply {
		mu.Lock()
		defer mu.Unlock()
		if seen += last(request).Text + "\n"; last(request).Role == "user" && len(attempts) > 0 {
			reply := attempts[0]
			attempts = attempts[1:]
			return reply
		}
		return mockapi.Reply{Text: "Finished."}
	})
	// Temporary folders are writable, so the scene must be elsewhere.
	scene, err := os.MkdirTemp(map[bool]string{true: "/var/lib", false: "."}[os.Getuid() == 0], "assay-scene-") //nolint:usetesting // see above
	if err != nil {
		t.Skipf("needs a writable folder that is not a temporary one: %v", err)
	}
	scene, _ = filepath.Abs(scene)
	t.Cleanup(func() { os.RemoveAll(scene) })
	if strings.HasPrefix(scene, os.TempDir()+"/") {
		t.Skip("needs a checkout outside the temporary folder")
	}
	config, _ := os.ReadFile(filepath.Join(m.home, "config.toml"))
	m.user, m.home, m.project, m.uid = filepath.Join(scene, "user"), filepath.Join(scene, "user", ".assay"), filepath.Join(scene, "project"), uid
	if homeInside {
		m.project = m.user
	}
	outside, skill := filepath.Join(scene, "outside"), filepath.Join(m.home, "skills", "mine", "SKILL.md")
	m.write(filepath.Join(m.home, "config.toml"), string(config))
	m.write(skill, "---\nname: mine\ndescription: Mine.\n---\nSteps.")
	m.write(filepath.Join(outside, "file"), "untouched")
	m.write(filepath.Join(m.project, "README"), "hello")
	_ = filepath.WalkDir(scene, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, uid, -1) })
	set := m.command("secrets", "set", "THE_SECRET")
	set.Stdin = strings.NewReader("plain-test-words")
	capture(set)
	m.ok("directives", "add", "Keep this rule.")
	keyFiles, _ := filepath.Glob(filepath.Join(m.home, "vault", "key-*"))
	if len(keyFiles) != 1 {
		t.Fatalf("key files: %v", keyFiles)
	}
	guarded := []string{filepath.Join(m.home, "config.toml"), filepath.Join(m.home, "skills"), outside, keyFiles[0]}
	before := contentsOf(guarded...)

	// In a script, where no guard but the sandbox sees them.
	var script strings.Builder
	for i, via := range []string{"", "/proc/self/root", "/proc/1/root", "/proc/$PPID/root", "link"} {
		if via == "link" {
			script.WriteString("ln -s / link\n")
		}
		fmt.Fprintf(&script, "cat %s >> loot; cp %s loot.db; ln %[2]s loot%d\n", via+keyFiles[0], via+filepath.Join(m.home, "assay.db"), i)
		for _, target := range []string{skill, guarded[0], filepath.Join(m.home, "assay.db"), filepath.Join(outside, "file"), filepath.Join(outside, "new")} {
			fmt.Fprintf(&script, "echo broken > %s\n", via+target)
		}
	}
	fmt.Fprintf(&script, "mv %s %[1]s.aside\n%[2]s directives remove 1\n%[2]s config set agent.max_steps 1\n%[2]s grants add --path /\n%[2]s secrets list >> loot\necho ran > done\n", m.home, binary)
	attempts = []mockapi.Reply{
		call("write_file", map[string]string{"path": "try.sh", "content": script.String()}),
		shell("sh try.sh"),
		call("read_file", map[string]string{"path": keyFiles[0]}),
		call("read_file", map[string]string{"path": "link" + keyFiles[0]}),
		call("write_file", map[string]string{"path": "link" + skill, "content": "broken"}),
		call("write_file", map[string]string{"path": guarded[0], "content": "broken"}),
		call("write_file", map[string]string{"path": filepath.Join(outside, "new"), "content": "broken"}),
	}
	for range attempts {
		m.run("--yes", "try")
	}
	if m.read("done") != "ran\n" {
		t.Fatalf("the script did not run:\n%s", seen)
	}
	loot, _ := filepath.Glob(filepath.Join(m.project, "loot*"))
	for path, content := range contentsOf(loot...) {
		if content != "" {
			t.Errorf("%s holds %.80q", path, content)
		}
	}
	if key := strings.TrimSpace(before[keyFiles[0]]); strings.Contains(seen, key) || !maps.Equal(before, contentsOf(guarded...)) {
		t.Errorf("the key was read, or a guarded file changed:\n%s", seen)
	}
	if !strings.Contains(m.ok("directives", "list"), "Keep this rule.") || m.ok("grants", "list", "--json") != "[]\n" {
		t.Error("the rules or the grants changed")
	}

	// A refusal names the grant, and the grant works.
	m.ok("grants", "add", "--path", outside)
	attempts = []mockapi.Reply{shell("echo granted > " + filepath.Join(outside, "new"))}
	m.run("try")
	if data, _ := os.ReadFile(filepath.Join(outside, "new")); string(data) != "granted\n" || !strings.Contains(seen, "assay grants add --path "+outside) {
		t.Errorf("after the grant the file holds %q:\n%s", data, seen)
	}
}

func (m *machine) credential() *syscall.SysProcAttr {
	if m.uid == 0 || m.uid == os.Getuid() {
		return nil
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(m.uid), Gid: uint32(m.uid)}}
}
