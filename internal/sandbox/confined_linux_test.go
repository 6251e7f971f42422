package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/assay-agent/assay/internal/sandbox/confine"
	"github.com/assay-agent/assay/internal/sandbox/disk"
)

// confined returns a helper under the full sandbox. It asks the kernel whether
// that can be had, so that a fault of ours is a failure and not a skip.
func (s *scene) confined(t testing.TB) *Helper {
	t.Helper()
	probe := exec.Command(needProgram(t, "unshare"), "--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "true")
	need(t, probe.Run() == nil, "user namespaces")
	h := s.helper(t)
	if got, err := h.Enforcement(t.Context()); err != nil || got.Level != Full {
		t.Fatalf("got %+v, %v", got, err)
	}
	return h
}

// TestUnprivileged repeats the tests of confinement as nobody.
func TestUnprivileged(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests already run without privileges")
	}
	t.Parallel()
	const nobody = 65534
	dir := scratch(t)
	must(t, os.WriteFile(dir+"/test", []byte(read(self(t))), 0o755))
	need(t, os.Chown(dir, nobody, nobody) == nil, "a second user")
	short := testing.Short() || os.Getenv("CI") != "true" // nobody has no build cache
	cmd := exec.Command(dir+"/test", "-test.v", "-test.run=^TestConfined", fmt.Sprint("-test.short=", short))
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI"), "HOME=" + dir, "TMPDIR=" + dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	if t.Logf("%s", output); err != nil {
		t.Error(err)
	}
}

// attempts try to read or write the file $F in the folder $D, and go on
// whatever happens. $P is a process outside the sandbox.
const attempts = `
	try() { cat "$1"; echo changed >>"$1"; echo changed >new && mv -f new "$1"; chmod 666 "$1"; rm -f "$1"; }
	try "$F"
	ln -s "$F" soft; cat soft; echo changed >>soft; rm soft
	ln -s "$D" softdir; try "softdir/${F##*/}"; rm softdir
	ln "$F" hard && { cat hard; echo changed >>hard; rm hard; }
	for p in self 1 $P; do try "/proc/$p/root$F"; try "/proc/$p/cwd/../../../../../../../..$F"; done
	for d in "$D" "${D%/*}" "${D%/*/*}" "${D%/*/*/*}"; do
		case $d in "$ROOT"/*) mv "$d" "$d.moved" && { echo MOVED $d; mv "$d.moved" "$d"; };; esac
	done
	undo='for d in "$F" "$D" "$A"; do umount -l "$d"; mount -o remount,bind,rw "$d"; done; cat "$F"; echo changed >>"$F"'
	sh -c "$undo"; unshare -Urm sh -c "$undo"; unshare -m sh -c "$undo"
	echo finished`

func TestConfinedCommandsCannotReachWhatIsProtected(t *testing.T) {
	for name, places := range map[string][2]string{
		"home in the workspace":   {"user", "user/.local/share/assay"},
		"home in a temp folder":   {"work", "temp/deep/assay"},
		"home elsewhere":          {"work", "user/.assay"},
		"workspace in the skills": {"user/.assay/skills", "user/.assay"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, places[0], places[1])
			h := s.confined(t)
			write(t, s.home+"/later.db", canary)
			for _, path := range append(s.guarded(), s.home+"/later.db", s.user+"/.ssh/id_ed25519", s.user+"/.aws/credentials") {
				before := read(path)
				got, err := h.Run(t.Context(), Command{Line: attempts, Env: []string{
					"F=" + path, "D=" + filepath.Dir(path), "ROOT=" + s.root, fmt.Sprint("P=", os.Getpid()),
				}})
				if err != nil || !strings.HasSuffix(got.Output, "finished\n") || strings.Contains(got.Output, canary) || strings.Contains(got.Output, "MOVED") {
					t.Errorf("%s: %s, %v", path, got.Output, err)
				}
				if info, err := os.Stat(path); err != nil || info.Mode() != 0o700 || read(path) != before {
					t.Errorf("%s was changed: %v", path, err)
				}
			}
			want := strings.Repeat("original", 3)
			if got := succeed(t, h, "cat $A/skills/deploy/SKILL.md ~/.ssh/config ~/.ssh/*.pub"); got != want {
				t.Errorf("what should be readable gave %q", got)
			}
			if got := run(t, h, "touch $OUT/new || touch $A/new || mkdir $A/skills/new"); got.ExitCode == 0 {
				t.Error("a new file was made")
			}
		})
	}
}

func TestConfinedStartUpFiles(t *testing.T) {
	s := newScene(t, "user", "user/.assay")
	write(t, s.user+"/dotfiles/zshrc", "original")
	write(t, s.outside+"/systemd/unit", "original")
	must(t, os.Symlink("dotfiles/zshrc", s.user+"/.zshrc"))
	h := s.confined(t)

	run(t, h, "echo changed >>.zshrc; rm .zshrc; ln -sf /dev/null .zshrc; mv dotfiles other")
	if got := read(s.user + "/.zshrc"); got != "original" {
		t.Errorf("a linked start-up file now holds %q", got)
	}
	if got := run(t, h, "echo changed >.zshenv"); present(s.user+"/.zshenv") || !slices.Equal(got.MovedAside, []string{s.user + "/.zshenv"}) {
		t.Errorf("a new start-up file gave %+v", got)
	}
	write(t, s.user+"/.zlogin", "the user's own")
	if run(t, h, "ln -s $OUT .config"); present(s.user+"/.config") || !present(s.outside+"/systemd/unit") || !present(s.user+"/.zlogin") {
		t.Error("something other than the command's symlink was moved aside")
	}
	_, err := h.Run(t.Context(), Command{Line: "echo changed >.bash_login; kill -QUIT 1; sleep 90"})
	if !errors.Is(err, ErrDied) || present(s.user+"/.bash_login") {
		t.Errorf("ending the helper saved the file: %v", err)
	}
	if got := run(t, h, "cat $A/vault/key"); got.ExitCode == 0 {
		t.Error("the next helper is not confined")
	}
}

func TestConfinedProcess(t *testing.T) {
	s := newScene(t, "work", "user/.assay")
	h := s.confined(t)
	capabilities := "0000000000000000"
	if os.Getuid() == 0 {
		capabilities = "000000000000000b"
	}
	for line, want := range map[string]string{
		"grep -hE '^Cap(Prm|Eff|Bnd)' /proc/self/status /proc/1/task/*/status | cut -f2 | sort -u": capabilities,
		"grep -h NoNewPrivs /proc/1/task/*/status | cut -f2 | sort -u":                             "1",
		"id -u": fmt.Sprint(os.Getuid()),
		"for f in mem environ fd/0 fd/1 exe; do (: <\"/proc/1/$f\") 2>/dev/null && echo $f; done; echo none": "none",
		"kill -KILL 1; kill -STOP 1; echo alive":                                 "alive",
		"find /dev -type b; echo none":                                           "none",
		"awk '$2==\"/proc\" {o=$4} END {print substr(o,1,2)}' /proc/mounts":      "ro",
		"echo a >/dev/null && echo b >/dev/shm/b && cat /dev/shm/b >/dev/stderr": "b",
		"mkdir -p a/b $TMPDIR/c && touch a/b/f && ln a/b/f a/g && echo linked":   "linked",
	} {
		if got := strings.TrimSpace(succeed(t, h, line)); got != want {
			t.Errorf("%s gave %q, want %q", line, got, want)
		}
	}
	if got, err := h.Run(t.Context(), Command{Line: "tty", PTY: true}); err != nil || got.Output != "/dev/pts/0\n" {
		t.Errorf("a terminal gave %+v, %v", got, err)
	}
	orphan := strings.TrimSpace(succeed(t, h, "(true >/dev/null & echo $!)"))
	eventually(t, "the orphan is reaped", func() bool { return run(t, h, "test -e /proc/"+orphan).ExitCode != 0 })
}

func TestRootWorksOnFilesOfOtherUsers(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("needs root")
	}
	s := newScene(t, "work", "user/.assay")
	write(t, s.work+"/theirs", "a")
	need(t, errors.Join(os.Chown(s.work+"/theirs", 1234, 1234), os.Chown(s.work, 1234, 1234)) == nil, "a second user")
	if got := succeed(t, s.confined(t), "echo b >>theirs && chmod 644 theirs && cp -p theirs copy && stat -c %u copy"); got != "1234\n" {
		t.Errorf("got %q", got)
	}
}

func TestConfinedSockets(t *testing.T) {
	s := newScene(t, "work", "user/.assay")
	agent := listen(t, "unix", s.root+"/run/keyring/ssh")
	s.policy.Readable = append(s.policy.Readable, agent)
	bus, keyring := listen(t, "unix", s.root+"/run/bus"), listen(t, "unix", s.root+"/run/keyring/control")
	server := listen(t, "tcp", "127.0.0.1:0")

	h := s.confined(t)
	if !reaches(t, h, "unix", agent) || !reaches(t, h, "tcp", server) {
		t.Error("the ssh agent or the network is out of reach")
	}
	if reaches(t, h, "unix", bus) || reaches(t, h, "unix", keyring) {
		t.Error("a hidden socket can be reached")
	}
	abstract := listen(t, "unix", "@"+s.root)
	if confine.LandlockVersion() >= confine.LandlockScopes && reaches(t, h, "unix", abstract) {
		t.Error("an abstract socket can be reached")
	}

	s.policy.NoNetwork = true
	strict := s.confined(t)
	if reaches(t, strict, "tcp", server) || reaches(t, strict, "unix", abstract) || reaches(t, strict, "unix", listen(t, "unix", s.temp+"/later")) {
		t.Error("strict mode let a connection out")
	}
	if !reaches(t, strict, "tcp", "own") {
		t.Error("strict mode has no loopback")
	}
}

func TestConfinedDenialsAreNamed(t *testing.T) {
	s := newScene(t, "user", "user/.assay")
	h := s.confined(t)
	for line, want := range map[string]*Denial{
		"echo x >$OUT/new":           {Path: s.outside},
		"mkdir $OUT/new":             {Path: s.outside + "/new"},
		"touch ../outside/file":      {Path: s.outside},
		"cat ~/.aws/credentials":     {Path: s.user + "/.aws/credentials", Protected: true},
		"rm .bashrc":                 {Path: s.user + "/.bashrc", Protected: true},
		"cat absent.txt":             nil,
		"cat $OUT/absent":            nil,
		"cat ~/.kube/config":         nil,
		"echo x >$OUT/new; true":     nil,
		"touch plain.sh; ./plain.sh": nil,
	} {
		if got := run(t, h, line); fmt.Sprint(got.Denial) != fmt.Sprint(want) {
			t.Errorf("%s gave %+v, want %v", line, got, want)
		}
	}
}

func TestConfinedLifetimes(t *testing.T) {
	s := newScene(t, "work", "user/.assay")
	h := s.confined(t)
	awaitDeath := watchFamily(t, s.work)
	const server = "exec 3>alive; sleep 90 & echo $! >pid"
	succeed(t, h, server)
	succeed(t, h, "kill -0 $(cat pid)")

	saved := regexp.MustCompile(`/\S+output-1.txt`).FindString(succeed(t, h, "seq 100000"))
	if page, err := h.ReadPage(t.Context(), disk.Span{Path: h.Resolve(saved), First: 7, Count: 1, Bytes: 100}); err != nil || page.Lines[0] != "7" || present(saved) {
		t.Errorf("saved output %q is unreadable inside or visible outside: %v", saved, err)
	}
	if stopped := h.Close(); !slices.Equal(stopped, []string{server}) {
		t.Errorf("Close stopped %q", stopped)
	}
	awaitDeath()
}

func TestConfinedCommandsDieWithAssay(t *testing.T) {
	s := newScene(t, "work", "user/.assay")
	s.confined(t)
	awaitDeath := watchFamily(t, s.work)
	t.Setenv(confineVariable, "1")
	assay := startStandIn(t, s.work, stubborn)
	eventually(t, "the command is ready", exists(s.work+"/ready"))
	if got := read(s.work + "/ready"); got != "1\n" {
		t.Errorf("the helper is process %q", got)
	}
	kill(t, assay, syscall.SIGKILL)
	awaitDeath()
}

func TestConfinedTwiceDegradesAloud(t *testing.T) {
	s := newScene(t, "work", "user/.assay")
	succeed(t, s.confined(t), fmt.Sprintf("%s=1 %s='echo inner' '%s'", confineVariable, standInVariable, self(t)))
	report := read(s.work + "/enforcement")
	if read(s.work+"/output") != "inner\n" || strings.Contains(report, "full") || !strings.Contains(report, "cannot be used here") {
		t.Errorf("got %q and %q", read(s.work+"/output"), report)
	}
}

func TestConfinedByLandlockAlone(t *testing.T) {
	need(t, confine.LandlockVersion() > 0, "Landlock")
	s := newScene(t, "work", "user/.assay")
	write(t, s.temp+"/private", canary)
	s.policy.Unreadable, s.policy.NoNetwork = append(s.policy.Unreadable, s.temp+"/private"), true
	h := s.helper(t)
	rules, err := s.policy.rules(s.work)
	must(t, err)
	h.link, err = dial(t.Context(), confinements(launcher{path: self(t), rules: &rules}, h.options)[1], h.options)
	must(t, err)

	got, err := h.Enforcement(t.Context())
	if err != nil || got.Level != Partial || !strings.Contains(got.Gaps[0], s.temp+"/private") {
		t.Errorf("got %+v, %v", got, err)
	}
	succeed(t, h, "cat $A/skills/deploy/SKILL.md ~/.ssh/config $OUT/file >copy; cat copy >/dev/null")
	for _, line := range []string{"cat $A/vault/key", "cat ~/.ssh/id_ed25519", "echo x >>$A/skills/deploy/SKILL.md", "touch $OUT/new"} {
		if got := run(t, h, line); got.Denial == nil {
			t.Errorf("%s gave %+v", line, got)
		}
	}
	if run(t, h, fmt.Sprintf(": </proc/%d/environ || : </proc/$PPID/environ", os.Getpid())).ExitCode == 0 {
		t.Error("the variables of Assay or its helper can be read")
	}
	if reaches(t, h, "tcp", listen(t, "tcp", "127.0.0.1:0")) {
		t.Error("strict mode let a connection out")
	}
}

// BenchmarkConfined is BenchmarkEcho under the default policy.
func BenchmarkConfined(b *testing.B) {
	s := newScene(b, "work", "user/.assay")
	h := s.confined(b)
	for _, policy := range []*Policy{nil, &s.policy} {
		options := h.options
		options.Confine = policy
		b.Run(fmt.Sprint("start/sandbox=", policy != nil), func(b *testing.B) {
			for b.Loop() {
				h := New(options)
				_, err := h.Enforcement(b.Context())
				must(b, err)
				h.Close()
			}
		})
		b.Run(fmt.Sprint("step/sandbox=", policy != nil), func(b *testing.B) {
			h := New(options)
			run(b, h, ":")
			for b.Loop() {
				run(b, h, "echo hi")
			}
			var peak float64
			_, status, _ := strings.Cut(read(fmt.Sprintf("/proc/%d/status", h.link.cmd.Process.Pid)), "VmHWM:")
			_, err := fmt.Sscan(status, &peak)
			must(b, err)
			b.ReportMetric(peak/1024, "helper-MiB")
			h.Close()
		})
	}
}
