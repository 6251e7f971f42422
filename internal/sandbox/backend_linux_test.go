package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/assay-agent/assay/internal/sandbox/disk"
)

// startSSHD serves each connection to a loopback port with a real sshd, whose
// sessions have home as their HOME. It returns the options that reach it, and
// the private key that they name.
func startSSHD(t *testing.T, home string) (options []string, key string) {
	needProgram(t, "ssh")
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = needProgram(t, "/usr/sbin/sshd")
	}
	dir := scratch(t)
	for _, key := range []string{"host", "client"} {
		must(t, exec.Command(needProgram(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", dir+"/"+key).Run())
	}
	write(t, dir+"/config", fmt.Sprintf("HostKey %s/host\nAuthorizedKeysFile %[1]s/client.pub\nStrictModes no\nUsePAM no\nPermitUserRC no\n"+
		"SetEnv HOME=%s SIDE=remote GORACE=atexit_sleep_ms=0\n", dir, home))
	if output, err := exec.Command(sshd, "-t", "-f", dir+"/config").CombinedOutput(); err != nil {
		need(t, false, fmt.Sprintf("an sshd that starts: %s", output))
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			socket, _ := conn.File()
			cmd := exec.Command(sshd, "-i", "-f", dir+"/config", "-E", dir+"/log")
			cmd.Stdin, cmd.Stdout = socket, socket
			if cmd.Start() == nil {
				go func() { _ = cmd.Wait() }()
			}
			_, _ = socket.Close(), conn.Close()
		}
	}()
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	write(t, dir+"/known", "[127.0.0.1]:"+port+" "+read(dir+"/host.pub"))
	options = []string{"-F", "none", "-p", port, "-i", dir + "/client", "-o", "UserKnownHostsFile=" + dir + "/known"}
	login := exec.Command("ssh", append(options, "-o", "BatchMode=yes", "-o", "IdentityAgent=none", "127.0.0.1", "true")...)
	need(t, login.Run() == nil, "an account that may log in")
	return options, dir + "/client"
}

func remoteHelper(t *testing.T, options Options) *Helper {
	options.Env = append([]string{"PATH=" + os.Getenv("PATH"), "SIDE=local", "GORACE=atexit_sleep_ms=0"}, options.Env...)
	h := New(options)
	t.Cleanup(func() { h.Close() })
	return h
}

func TestSSH(t *testing.T) {
	t.Parallel()
	home := scratch(t)
	write(t, home+"/.bashrc", "printf 'a greeting that is no part of the protocol'")
	options, _ := startSSHD(t, home)
	backend := Backend{Kind: "ssh", Host: "127.0.0.1", SSHOptions: options, Dir: "~/it's here"}
	h, work := remoteHelper(t, Options{Backend: backend}), home+"/it's here"

	if got := h.Resolve("a.txt"); got != work+"/a.txt" || !h.Remote() || h.Workspace() != work {
		t.Fatalf("a.txt is %q", got)
	}
	must(t, h.Apply(t.Context(), []disk.Change{{Path: h.Resolve("sub/a.txt"), Data: []byte("written ")}}))
	succeed(t, h, "cd sub; export KEPT=kept")
	got, err := h.Run(t.Context(), Command{Line: "cat a.txt; echo $SIDE $KEPT $TOKEN ${SSH_CONNECTION%% *}", Env: []string{"TOKEN=granted"}})
	if err != nil || got.Output != "written remote kept granted 127.0.0.1\n" {
		t.Errorf("got %+v, %v", got, err)
	}

	copies, _ := filepath.Glob(home + "/.cache/assay/*")
	if len(copies) != 1 {
		t.Fatalf("the other side holds %q", copies)
	}
	before, _ := os.Stat(copies[0])
	if _, err := h.Run(t.Context(), Command{Line: "kill -9 $PPID; sleep 90"}); !errors.Is(err, ErrDied) {
		t.Errorf("got %v, want ErrDied", err)
	}
	awaitDeath := watchFamily(t, work+"/sub")
	_, err = h.Start(t.Context(), Command{Line: stubborn})
	must(t, err)
	awaitHelperPID(t, work+"/sub")
	if stopped := h.Close(); !slices.Equal(stopped, []string{stubborn}) {
		t.Errorf("Close stopped %q", stopped)
	}
	awaitDeath()

	succeed(t, remoteHelper(t, Options{Backend: backend}), ":")
	if after, _ := os.Stat(copies[0]); !os.SameFile(before, after) {
		t.Error("the same version was uploaded twice")
	}
	backend.SSHOptions = append([]string{"-o", "PubkeyAuthentication=no"}, backend.SSHOptions...)
	if _, err := remoteHelper(t, Options{Backend: backend}).Enforcement(t.Context()); !strings.Contains(fmt.Sprint(err), "Permission denied") {
		t.Errorf("a refused login gave %v", err)
	}
}

func TestSSHWorksInTheSandboxThroughAnAgent(t *testing.T) {
	t.Parallel()
	s := newScene(t, "work", "user/.assay")
	options, key := startSSHD(t, s.outside)
	socket := s.temp + "/agent"
	agent := exec.Command(needProgram(t, "ssh-agent"), "-D", "-a", socket)
	must(t, agent.Start())
	t.Cleanup(func() { _, _ = agent.Process.Kill(), agent.Wait() })
	eventually(t, "the agent has the key", func() bool {
		add := exec.Command("ssh-add", key)
		add.Env = []string{"SSH_AUTH_SOCK=" + socket}
		return add.Run() == nil
	})
	s.policy.Unreadable = append(s.policy.Unreadable, key)
	h, login := s.confined(t), "ssh -o BatchMode=yes "+strings.Join(options, " ")+" 127.0.0.1 true"
	if run(t, h, login).ExitCode == 0 {
		t.Error("ssh could use the hidden key")
	}
	succeed(t, h, "SSH_AUTH_SOCK="+socket+" "+login)
}

// fake puts a script on a PATH of its own, and returns the variable.
func fake(t *testing.T, name, script string) []string {
	dir := scratch(t)
	// A file that this process wrote could be busy, if a parallel test forks.
	install := exec.Command("sh", "-c", `cat >"$1" && chmod +x "$1"`, "sh", dir+"/"+name)
	install.Stdin = strings.NewReader("#!/bin/sh\n" + script)
	must(t, install.Run())
	return []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
}

// fakeDocker notes its arguments and runs the mounted helper on this machine.
const fakeDocker = `printf '%s\n' "$@" >"$NOTES"
for arg; do case $arg in
	--workdir=*) cd "${arg#*=}";;
	*target=/.assay-helper*) helper=${arg#*source=}; helper=${helper%%,*};;
esac; done
SIDE=container exec "$helper" "$arg"`

func TestDockerAgainstAFake(t *testing.T) {
	s := newScene(t, "work,1", "user/.assay")
	write(t, s.work+"/.git/HEAD", "")
	write(t, s.work+"/.git/objects/x", "")
	s.policy.NoNetwork, s.policy.Writable = true, []string{s.outside}
	options := Options{
		Dir: s.work, Confine: &s.policy, Backend: Backend{Kind: "docker", Image: "debian:stable"},
		Env: append(fake(t, "docker", fakeDocker), "NOTES="+s.temp+"/notes"),
	}
	if got := succeed(t, remoteHelper(t, options), "echo $SIDE $PWD"); got != "container "+s.work+"\n" {
		t.Errorf("got %q", got)
	}
	mount := func(path string) string {
		return fmt.Sprintf(`--mount=type=bind,"source=%s","target=%[1]s"`, s.work+path)
	}
	for _, want := range []string{"--rm", "--network=none", "debian:stable", mount(""), mount("/.git"), mount("/.git/hooks") + ",readonly",
		"--mount=type=bind,source=" + s.outside + ",target=" + s.outside} {
		if notes := read(s.temp + "/notes"); !strings.Contains(notes, "\n"+want+"\n") {
			t.Errorf("%s is not among:\n%s", want, notes)
		}
	}
	options.Dir = s.user
	if _, err := remoteHelper(t, options).Enforcement(t.Context()); !strings.Contains(fmt.Sprint(err), "cannot be protected") {
		t.Errorf("sharing the home folder gave %v", err)
	}
	options.Backend.Dir = s.temp + "/inside"
	if got := succeed(t, remoteHelper(t, options), "pwd"); got != s.temp+"/inside\n" || strings.Count(read(s.temp+"/notes"), "--mount") != 1 {
		t.Errorf("with a folder of its own: %q, %s", got, read(s.temp+"/notes"))
	}
}

func TestBackendErrorsNameTheCause(t *testing.T) {
	ssh, docker := Backend{Kind: "ssh", Host: "box"}, Backend{Kind: "docker", Image: "tiny"}
	for want, options := range map[string]Options{
		"choose local, ssh or docker":  {Backend: Backend{Kind: "cloud"}},
		"needs a host":                 {Backend: Backend{Kind: "ssh", Host: "-V"}},
		"needs an image":               {Backend: Backend{Kind: "docker"}},
		"needs the program docker":     {Backend: docker, Env: []string{"PATH="}},
		"that machine is darwin/arm64": {Backend: ssh, Env: fake(t, "ssh", "echo '"+sshAbsent+"Darwin arm64' >&2")},
		"choose an image for that":     {Backend: docker, Env: fake(t, "docker", "echo 'exec /.assay-helper: exec format error' >&2")},
	} {
		_, err := remoteHelper(t, options).Run(t.Context(), Command{Line: ":"})
		if !errors.Is(err, ErrNoStart) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
