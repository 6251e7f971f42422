package share

import (
	"bytes"
	"crypto/ed25519"
	"maps"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/skill/sign"
)

func signerOf(seed byte) ssh.Signer {
	signer, _ := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize)))
	return signer
}

func holding(s string) bundle.File { return bundle.File{Data: []byte(s)} }

func TestSeals(t *testing.T) {
	const sheet = CasesDir + "/one/case.toml"
	author, reader := signerOf(1), signerOf(2)
	p := Pack{bundle.Files{"SKILL.md": holding("Do it."), "run.sh": holding("true"), sheet: holding("check")}}
	hash := p.Hash()
	if err := p.Sign(author); err != nil {
		t.Fatal(err)
	}
	if err := p.Review(reader, "v", "It works.\n\nhash: x", time.Now()); err != nil {
		t.Fatal(err)
	}
	seals, err := p.Verify([]sign.Signer{{Name: "bo", Key: sign.Line(reader.PublicKey())}}, time.Now())
	if err != nil || p.Hash() != hash || len(seals.Signatures) != 1 || seals.Signatures[0].Trusted || seals.Reviews[0].Name != "bo" || !seals.Reviews[0].Current {
		t.Fatalf("%+v, %v", seals, err)
	}

	review, signature := fileFor(ReviewsDir, reader.PublicKey())+".txt", fileFor(SignaturesDir, author.PublicKey())+".sig"
	for want, tamper := range map[string]func(Pack){
		"run.sh was changed":       func(p Pack) { p.Files["run.sh"] = holding("false") },
		"run.sh was removed":       func(p Pack) { delete(p.Files, "run.sh") },
		"more.md was added":        func(p Pack) { p.Files["more.md"] = holding("") },
		"reviews/a/b was added":    func(p Pack) { p.Files[ReviewsDir+"/a/b"] = holding("") },
		sheet + " was changed":     func(p Pack) { p.Files[sheet] = holding("other") },
		sheet + " was removed":     func(p Pack) { delete(p.Files, sheet) },
		"MANIFEST was removed":     func(p Pack) { delete(p.Files, ManifestFile) },
		"MANIFEST fails":           func(p Pack) { p.Files["run.sh"] = holding("false"); p.Seal() },
		review + " fails":          func(p Pack) { p.Files[review] = holding("Superb.") },
		"has no signature":         func(p Pack) { delete(p.Files, review+".sig") },
		"another purpose":          func(p Pack) { p.Files[signature] = p.Files[review+".sig"] },
		"is not an SSH signature":  func(p Pack) { p.Files[SignaturesDir+"/run.sh"] = holding("true") },
		".assay/MANIFEST was chan": func(p Pack) { p.Files[ManifestFile] = holding(string(p.manifest()) + "\n") },
	} {
		changed := Pack{maps.Clone(p.Files)}
		tamper(changed)
		if _, err := changed.Verify(nil, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	p.Files["run.sh"] = holding("a later version")
	if err := p.Sign(author); err != nil {
		t.Fatal(err)
	}
	if seals, err := p.Verify(nil, time.Now()); err != nil || seals.Reviews[0].Current {
		t.Errorf("a review passed to another version: %+v, %v", seals, err)
	}
}
