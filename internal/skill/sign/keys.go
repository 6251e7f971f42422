package sign

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

const maxKeyBytes = 64 << 10

// Keychain finds the key to sign with. Close it once the signing is done.
type Keychain struct {
	Agent      string // the socket of an SSH agent, or ""
	UserHome   string
	Passphrase func(path string) (string, error)

	connection net.Conn
}

// Close lets go of the agent.
func (k *Keychain) Close() {
	if k.connection != nil {
		_ = k.connection.Close()
	}
}

// Signer returns the key in a file; for a public or a locked one it asks the agent first.
// With no path it takes the agent's only key, or else the user's usual one.
func (k *Keychain) Signer(path string) (ssh.Signer, error) {
	if path == "" {
		return k.usual()
	}
	data, err := ReadKeyFile(path)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(data)
	if err == nil {
		return signer, nil
	}
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	public, _, _, _, notPublic := ssh.ParseAuthorizedKey(data)
	if isLocked {
		public = locked.PublicKey
	} else if notPublic != nil {
		return nil, fmt.Errorf("%s is not an SSH key that can be read (%w); for a hardware key, add it to ssh-agent and name its .pub file", path, err)
	}
	held := k.held()
	if i := slices.IndexFunc(held, func(s ssh.Signer) bool { return public != nil && Line(s.PublicKey()) == Line(public) }); i >= 0 {
		return held[i], nil
	}
	if !isLocked {
		return nil, fmt.Errorf("%s is a public key, and no SSH agent holds its private one; name that, or add it with ssh-add", path)
	}
	passphrase, err := k.Passphrase(path)
	if err != nil {
		return nil, err
	}
	signer, err = ssh.ParsePrivateKeyWithPassphrase(data, []byte(passphrase))
	if errors.Is(err, x509.IncorrectPasswordError) || err != nil && passphrase == "" {
		return nil, fmt.Errorf("that is not the passphrase of %s", path)
	}
	return signer, err
}

func (k *Keychain) usual() (ssh.Signer, error) {
	held := k.held()
	if len(held) == 1 {
		return held[0], nil
	} else if len(held) > 1 {
		return nil, fmt.Errorf("the SSH agent holds %d keys; choose one with --key FILE.pub", len(held))
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		path := filepath.Join(k.UserHome, ".ssh", name)
		if _, err := os.Stat(path); err == nil && k.UserHome != "" {
			return k.Signer(path)
		}
	}
	return nil, errors.New("there is no SSH key to sign with; name one with --key, or make one with ssh-keygen -t ed25519")
}

// held returns the agent's keys. An agent that does not answer has none.
func (k *Keychain) held() []ssh.Signer {
	if k.connection == nil && k.Agent != "" {
		k.connection, _ = net.Dial("unix", k.Agent)
	}
	if k.connection == nil {
		return nil
	}
	signers, _ := agent.NewClient(k.connection).Signers()
	for i, signer := range signers {
		signers[i] = parsed(signer)
	}
	return signers
}

// agentSigner has a key that can be looked into, which an agent's own is not.
type agentSigner struct {
	ssh.AlgorithmSigner
	key ssh.PublicKey
}

func (a agentSigner) PublicKey() ssh.PublicKey { return a.key }

func parsed(signer ssh.Signer) ssh.Signer {
	key, err := ssh.ParsePublicKey(signer.PublicKey().Marshal())
	if chooser, ok := signer.(ssh.AlgorithmSigner); ok && err == nil {
		return agentSigner{chooser, plain(key)}
	}
	return signer
}

// ReadKeyFile reads no more of a file than a key can take.
func ReadKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxKeyBytes))
}

// PublicKeys reads keys that are given one on a line, as in a .pub file.
func PublicKeys(lines string) (keys []ssh.PublicKey, err error) {
	if strings.Contains(lines, "PRIVATE KEY") {
		return nil, errors.New("that is a private key; give its .pub file")
	}
	for rest := []byte(lines); ; {
		var key ssh.PublicKey
		if key, _, _, rest, err = ssh.ParseAuthorizedKey(rest); err != nil {
			break
		}
		keys = append(keys, plain(key))
	}
	if len(keys) == 0 {
		return nil, errors.New("that is not a public SSH key; give a .pub file, or the line that is in it")
	}
	return keys, nil
}
