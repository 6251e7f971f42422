package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/sandbox/confine"
	"github.com/assay-agent/assay/internal/sandbox/disk"
)

func TestDefaultPolicy(t *testing.T) {
	root := scratch(t)
	write(t, root+"/bin/cargo", "")
	env := map[string]string{"HOME": root, "PATH": root + "/bin:" + root + "/.cargo/bin", "KUBECONFIG": "/dev/null", "GOCACHE": "off"}
	policy := DefaultPolicy(func(name string) string { return env[name] })
	if want := absolute([]string{"/tmp", "/var/tmp", root + "/.cargo/git", root + "/.cargo/registry"}); !slices.Equal(policy.Writable, want) {
		t.Errorf("writable: %q", policy.Writable)
	}
	rules, err := policy.rules(root)
	if err != nil || !isFolder(root+"/.cargo/registry") || rules.Access("/dev/null") == confine.Hidden {
		t.Errorf("got %+v, %v", rules, err)
	}
	if _, err := policy.rules(root + "/.aws"); err == nil {
		t.Error("a hidden workspace was accepted")
	}
	homeless := DefaultPolicy(func(string) string { return "" })
	if len(homeless.Writable) != 2 || len(homeless.ReadOnly)+len(homeless.Readable) != 0 {
		t.Errorf("without a home: %+v", homeless)
	}
}

func TestFileOperationsHoldWithoutTheKernel(t *testing.T) {
	s := newScene(t, "user", "user/.assay")
	must(t, os.Symlink(s.home+"/vault", s.work+"/link"))
	h := s.helper(t)
	rules, err := s.policy.rules(s.work)
	must(t, err)
	h.link, err = dial(t.Context(), launcher{path: self(t), args: []string{"assay", helperFlag}, rules: &rules}, h.options)
	must(t, err)
	denied := func(err error) bool {
		denial, ok := errors.AsType[*Denial](err)
		return ok && strings.Contains(err.Error(), "assay grants add --path /") == strings.HasPrefix(denial.Path, s.outside) // no grant opens the rest
	}

	for _, path := range []string{"link/key", "~/.assay/journal.db", "~/.aws", "/proc/self/environ", fmt.Sprintf("/proc/%d/environ", h.link.cmd.Process.Pid)} {
		if _, err := h.ReadPage(t.Context(), disk.Span{Path: h.Resolve(path), First: 1, Count: 1, Bytes: 100}); !denied(err) {
			t.Errorf("reading %s: %v", path, err)
		}
	}
	for _, path := range append(s.guarded(), s.user+"/.zshenv", s.outside+"/new/file") {
		if err := h.Apply(t.Context(), []disk.Change{{Path: s.work + "/first"}, {Path: path}}); !denied(err) || present(s.work+"/first") {
			t.Errorf("writing %s: %v", path, err)
		}
	}
	if found, err := h.Search(t.Context(), disk.Query{Root: s.root, Regexp: canary, Limit: 10}); err != nil || len(found.Hits) > 0 {
		t.Errorf("a search found %+v, %v", found, err)
	}
	if skill, err := h.Load(t.Context(), s.home+"/skills/deploy/SKILL.md", true); err != nil || string(skill.Data) != "original" {
		t.Errorf("a skill gave %+v, %v", skill, err)
	}
	must(t, h.Apply(t.Context(), []disk.Change{{Path: s.work + "/first"}}))
}

func TestNoPolicySaysSo(t *testing.T) {
	if got, err := newHelper(t).Enforcement(t.Context()); err != nil || got.Level != None || len(got.Gaps) == 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestSecretsLastForOneCommand(t *testing.T) {
	h := newHelper(t, "SHADOWED=usual")
	secrets := []string{"TOKEN=" + canary, "SHADOWED=granted"}
	got, err := h.Run(t.Context(), Command{Env: secrets, Line: `echo $TOKEN $SHADOWED; cat /proc/$$/cmdline /proc/$PPID/environ >seen 2>&1
		export COPY="Bearer $TOKEN" TOKEN=other KEPT=yes; unset SHADOWED`})
	if err != nil || got.Output != canary+" granted\n" || strings.Contains(read(h.Dir()+"/seen"), canary) {
		t.Errorf("got %+v, %v", got, err)
	}
	process, err := h.Start(t.Context(), Command{Line: "echo $TOKEN", Env: secrets})
	must(t, err)
	if process, err = h.Watch(t.Context(), Watch{ID: process.ID, Wait: localStartLimit}); err != nil || process.Output != canary+"\n" {
		t.Errorf("in the background: %+v, %v", process, err)
	}
	if got := run(t, h, "echo $TOKEN $COPY $SHADOWED $KEPT").Output; got != "usual yes\n" {
		t.Errorf("the next command saw %q", got)
	}
	for _, pair := range []string{canary, "TOKEN=\x00" + canary} {
		if _, err := h.Run(t.Context(), Command{Line: ":", Env: []string{pair}}); err == nil || strings.Contains(err.Error(), canary) {
			t.Errorf("a bad variable gave %v", err)
		}
	}
}
