package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
	"golang.org/x/crypto/hkdf"

	"github.com/assay-agent/assay/internal/text"
)

const (
	formatVersion = 1
	keyBytes      = chacha20poly1305.KeySize
	keyIDBytes    = 8
	fileKeyLabel  = "assay vault 1"
)

var errNewerFormat = errors.New("it was written by a newer Assay; upgrade to read it")

// A header says how to find the master key. It is authenticated, not secret.
type header struct {
	Version int       `json:"version"`
	Source  KeySource `json:"source"`
	KeyID   string    `json:"key_id"`
	Argon2  argon2id  `json:"argon2id,omitzero"`
}

// contents is the encrypted part of the file.
type contents struct {
	Seed    []byte            `json:"seed"` // derived keys come from it, so they outlive a master key
	Secrets map[string]record `json:"secrets"`
}

type record struct {
	Value   []byte        `json:"value"`
	Created time.Time     `json:"created"`
	Updated time.Time     `json:"updated"`
	Source  string        `json:"source,omitempty"`
	TTL     time.Duration `json:"ttl_ns,omitempty"`
	Plain   bool          `json:"plain,omitempty"`
}

// An envelope is a vault file that has been checked but not decrypted.
type envelope struct {
	header     header
	headerLine string
	sealed     []byte // nonce, then ciphertext
}

// seal returns the file's three lines: header, sealed contents and checksum.
func seal(key masterKey, c contents) ([]byte, error) {
	head, err := json.Marshal(key.header)
	if err != nil {
		return nil, err
	}
	plain, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	aead, err := chacha20poly1305.NewX(derive(key.bytes, fileKeyLabel))
	if err != nil {
		return nil, err
	}
	nonce := random(aead.NonceSize())
	body := base64.StdEncoding.EncodeToString(aead.Seal(nonce, nonce, plain, head))
	return fmt.Appendf(nil, "%s\n%s\n%s\n", head, body, checksum(string(head), body)), nil
}

// checksum adds no security. It tells a damaged file from a wrong key, which
// need different advice.
func checksum(head, body string) string {
	sum := sha256.Sum256([]byte(head + "\n" + body + "\n"))
	return hex.EncodeToString(sum[:])
}

func parseEnvelope(file []byte) (envelope, error) {
	lines := strings.Split(strings.Trim(text.Decode(file), " \n"), "\n")
	e := envelope{headerLine: lines[0]}
	if json.Unmarshal([]byte(e.headerLine), &e.header) != nil {
		return e, errors.New("its header is unreadable")
	}
	if e.header.Version > formatVersion {
		return e, errNewerFormat
	}
	if len(lines) != 3 || lines[2] != checksum(lines[0], lines[1]) {
		return e, errors.New("its checksum does not match")
	}
	var err error
	e.sealed, err = base64.StdEncoding.DecodeString(lines[1])
	if err != nil || len(e.sealed) < chacha20poly1305.NonceSizeX || !e.header.valid() {
		return e, errors.New("its fields are out of range")
	}
	return e, nil
}

func (h header) valid() bool {
	id, err := hex.DecodeString(h.KeyID)
	if err != nil || len(id) != keyIDBytes || h.Version != formatVersion {
		return false
	}
	return h.Source == FromFile || h.Source == FromKeyring || h.Source == FromPassphrase && h.Argon2.valid()
}

// open reports false if master is not this file's key.
func (e envelope) open(master []byte) (c contents, ok bool) {
	aead, err := chacha20poly1305.NewX(derive(master, fileKeyLabel))
	if err != nil {
		return c, false
	}
	n := aead.NonceSize()
	plain, err := aead.Open(nil, e.sealed[:n], e.sealed[n:], []byte(e.headerLine))
	ok = err == nil && json.Unmarshal(plain, &c) == nil && c.Secrets != nil
	return c, ok
}

func derive(secret []byte, label string) []byte {
	key := make([]byte, keyBytes)
	// HKDF fails only when asked for more than 255 blocks.
	_, _ = io.ReadFull(hkdf.New(sha256.New, secret, nil, []byte(label)), key)
	return key
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // it cannot fail
	return b
}
