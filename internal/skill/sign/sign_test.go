package sign

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const message = "a manifest\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t *testing.T, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs " + program)
	}
	t.Setenv("SSH_AUTH_SOCK", "")
}

func keygen(input string, args ...string) ([]byte, error) {
	cmd := exec.Command("ssh-keygen", args...)
	cmd.Stdin = strings.NewReader(input)
	return cmd.Output()
}

// newKey returns a private key's path, and a list that trusts it as "ana".
func newKey(t *testing.T, kind, passphrase string) (string, Signers) {
	path := filepath.Join(t.TempDir(), "key")
	_, err := keygen("", append([]string{"-q", "-a", "1", "-N", passphrase, "-f", path, "-t"}, strings.Fields(kind)...)...)
	must(t, err)
	public, err := os.ReadFile(path + ".pub")
	must(t, err)
	keys, err := PublicKeys(string(public))
	must(t, err)
	list := Signers(path + ".allowed")
	_, err = list.Add("ana", keys)
	must(t, err)
	return path, list
}

func opensshAccepts(t *testing.T, list Signers, signature []byte) bool {
	must(t, os.WriteFile(string(list)+".sig", signature, 0o600))
	_, err := keygen(message, "-Y", "verify", "-f", string(list), "-I", "ana", "-n", "test", "-s", string(list)+".sig")
	return err == nil
}

func signWith(t *testing.T, keychain Keychain, path string) []byte {
	t.Helper()
	defer keychain.Close()
	signer, err := keychain.Signer(path)
	must(t, err)
	signature, err := Sign(signer, "test", []byte(message))
	must(t, err)
	return signature
}

func TestSignaturesAgreeWithOpenSSH(t *testing.T) {
	need(t, "ssh-keygen")
	for _, kind := range []string{"ed25519", "ecdsa -b 256", "ecdsa -b 384", "ecdsa -b 521", "rsa -b 2048"} {
		path, list := newKey(t, kind, "")
		if !opensshAccepts(t, list, signWith(t, Keychain{}, path)) {
			t.Errorf("%s: ssh-keygen refuses our signature", kind)
		}
		theirs, err := keygen(message, "-Y", "sign", "-f", path, "-n", "test")
		must(t, err)
		key, err := Verify(bytes.ReplaceAll(theirs, []byte("\n"), []byte("\r\n")), "test", []byte(message))
		must(t, err)
		if printed, _ := keygen("", "-lf", path); !strings.Contains(string(printed), Fingerprint(key)) {
			t.Errorf("%s: %s is not in %s", kind, Fingerprint(key), printed)
		}
		if _, err := Verify(theirs, "test", []byte(message+" ")); err == nil {
			t.Errorf("%s: another message passed", kind)
		}
		if _, err := Verify(theirs, "other", []byte(message)); err == nil {
			t.Errorf("%s: another namespace passed", kind)
		}
		if _, err := Verify(theirs[:len(theirs)/2], "test", []byte(message)); err == nil {
			t.Errorf("%s: half a signature passed", kind)
		}
	}
}

func TestAKeyWithAPassphrase(t *testing.T) {
	need(t, "ssh-keygen")
	for _, kind := range []string{"ed25519", "ecdsa", "rsa -b 2048 -m PEM"} {
		path, list := newKey(t, kind, "open up")
		if !opensshAccepts(t, list, signWith(t, Keychain{Passphrase: func(string) (string, error) { return "open up", nil }}, path)) {
			t.Errorf("%s: ssh-keygen refuses our signature", kind)
		}
	}
	path, _ := newKey(t, "ed25519", "open up")
	keychain := Keychain{Passphrase: func(string) (string, error) { return "wrong", nil }}
	if _, err := keychain.Signer(path); err == nil || !strings.Contains(err.Error(), "not the passphrase") {
		t.Errorf("a wrong passphrase: %v", err)
	}
}

func TestSigningThroughAnAgent(t *testing.T) {
	need(t, "ssh-agent")
	t.Chdir(t.TempDir()) // a socket's path must be short
	daemon := exec.Command("ssh-agent", "-D", "-a", "./agent")
	out, err := daemon.StdoutPipe()
	must(t, err)
	must(t, daemon.Start())
	defer func() { _, _ = daemon.Process.Kill(), daemon.Wait() }()
	_, err = out.Read(make([]byte, 1000)) // it prints once it listens
	must(t, err)
	t.Setenv("SSH_AUTH_SOCK", "./agent")
	keychain := Keychain{Agent: "./agent", Passphrase: func(string) (string, error) { return "", errors.New("asked") }}
	for i, kind := range []string{"rsa -b 2048", "ed25519", "ecdsa"} {
		path, list := newKey(t, kind, "")
		must(t, exec.Command("ssh-add", path).Run())
		_, err := keygen("", "-p", "-a", "1", "-P", "", "-N", "locked now", "-f", path)
		must(t, err)
		names := []string{path, path + ".pub"}
		if i == 0 {
			names = append(names, "")
		}
		for _, name := range names {
			if !opensshAccepts(t, list, signWith(t, keychain, name)) {
				t.Errorf("%s by %q: ssh-keygen refuses our signature", kind, name)
			}
		}
	}
	defer keychain.Close()
	if _, err := keychain.Signer(""); err == nil || !strings.Contains(err.Error(), "holds 3 keys") {
		t.Errorf("with several keys: %v", err)
	}
}

func TestOptionsMeanWhatTheyDoToOpenSSH(t *testing.T) {
	need(t, "ssh-keygen")
	path, list := newKey(t, "ed25519", "")
	signature := signWith(t, Keychain{}, path)
	all, _, _ := list.List()
	key := all[0].Key
	for _, start := range []string{
		`ana`, `"ana"`, `bo,ana`, `ana namespaces="git"`, `ana namespaces="git,te*"`, `ana namespaces="*,!test"`, `ana cert-authority`, `ana unheard-of`, `# ana`,
		`ana valid-before="20010101"`, `ana valid-after="20010101Z",valid-before="209901011200"`, `ana valid-after="20990101"`,
	} {
		must(t, os.WriteFile(string(list), []byte(start+" "+key+" a comment\n"), 0o600))
		all, _, err := list.List()
		must(t, err)
		ours := len(all) == 1 && all[0].Is("ana") && all[0].Allows("test", time.Now())
		if theirs := opensshAccepts(t, list, signature); ours != theirs {
			t.Errorf("%s: we say %t, and ssh-keygen %t", start, ours, theirs)
		}
	}
	must(t, os.WriteFile(string(list), []byte("# mine\nbroken\nana "+key), 0o600))
	removed, err := list.Remove("ana")
	left, _ := os.ReadFile(string(list))
	if _, problems, _ := list.List(); err != nil || len(removed) != 1 || string(left) != "# mine\nbroken\n" || len(problems) != 1 {
		t.Errorf("removed %v, left %q, problems %q: %v", removed, left, problems, err)
	}
}
