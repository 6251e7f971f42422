// Package sign makes and checks the signatures of `ssh-keygen -Y`, and reads its list of allowed signers.
package sign

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/pem"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"
)

// The format is that of PROTOCOL.sshsig in OpenSSH.
const (
	magic     = "SSHSIG"
	blockType = "SSH SIGNATURE"
)

type envelope struct {
	Version   uint32
	PublicKey []byte
	Namespace string
	Reserved  string
	Hash      string
	Signature []byte
}

// signed returns the bytes that the key signs, or nil for an unknown hash.
func (e envelope) signed(message []byte) []byte {
	var digest []byte
	switch e.Hash {
	case "sha512":
		sum := sha512.Sum512(message)
		digest = sum[:]
	case "sha256":
		sum := sha256.Sum256(message)
		digest = sum[:]
	default:
		return nil
	}
	return append([]byte(magic), ssh.Marshal(struct {
		Namespace, Reserved, Hash string
		Digest                    []byte
	}{e.Namespace, e.Reserved, e.Hash, digest})...)
}

// Sign returns an armoured signature. The namespace keeps it from being used for another purpose.
func Sign(signer ssh.Signer, namespace string, message []byte) ([]byte, error) {
	e := envelope{Version: 1, PublicKey: signer.PublicKey().Marshal(), Namespace: namespace, Hash: "sha512"}
	var signature *ssh.Signature
	var err error
	if chooser, ok := signer.(ssh.AlgorithmSigner); ok && plain(signer.PublicKey()).Type() == ssh.KeyAlgoRSA {
		signature, err = chooser.SignWithAlgorithm(rand.Reader, e.signed(message), ssh.KeyAlgoRSASHA512)
	} else {
		signature, err = signer.Sign(rand.Reader, e.signed(message))
	}
	if err != nil {
		return nil, fmt.Errorf("the key did not sign: %w", err)
	}
	e.Signature = ssh.Marshal(signature)
	armoured := pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: append([]byte(magic), ssh.Marshal(e)...)})
	if _, err := Verify(armoured, namespace, message); err != nil {
		return nil, fmt.Errorf("this key's signature would not be accepted: %w", err)
	}
	return armoured, nil
}

// Verify returns the key that signed message. Whose key that is, is for Signers to say.
func Verify(armoured []byte, namespace string, message []byte) (ssh.PublicKey, error) {
	errMalformed := errors.New("it is not an SSH signature")
	block, _ := pem.Decode(armoured)
	if block == nil || block.Type != blockType {
		return nil, errMalformed
	}
	var e envelope
	var signature ssh.Signature
	body, ok := bytes.CutPrefix(block.Bytes, []byte(magic))
	if !ok || ssh.Unmarshal(body, &e) != nil || e.Version != 1 || ssh.Unmarshal(e.Signature, &signature) != nil {
		return nil, errMalformed
	}
	key, err := ssh.ParsePublicKey(e.PublicKey)
	signed := e.signed(message)
	switch {
	case err != nil || signed == nil:
		return nil, errMalformed
	case e.Namespace != namespace:
		return nil, fmt.Errorf("it was made for another purpose than %s", namespace)
	case signature.Format == ssh.KeyAlgoRSA || signature.Format == "ssh-dss":
		return nil, errors.New("it rests on SHA-1, which can be forged")
	case key.Verify(signed, &signature) != nil:
		return nil, errors.New("it does not fit what it signs")
	}
	return plain(key), nil
}

// plain returns the key within a certificate.
func plain(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// Fingerprint names a key as ssh-keygen -l does.
func Fingerprint(key ssh.PublicKey) string { return ssh.FingerprintSHA256(plain(key)) }

// Line returns a key as it stands in a .pub file.
func Line(key ssh.PublicKey) string {
	return string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(plain(key))))
}
