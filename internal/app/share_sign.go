package app

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/skill/fetch"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/skill/sign"
	"github.com/assay-agent/assay/internal/text"
)

// Signing says how to sign.
type Signing struct {
	Key        string // a file; "" for the agent's or the usual one
	Review     string // if set, this is signed as a review, and the skill is not signed
	Passphrase func(path string) (string, error)
}

// SignPack signs the archive or the folder at a path, in place. With afresh it
// first drops the seals that are there, as an author must after changing a file.
func (a *App) SignPack(ctx context.Context, location string, signing Signing, afresh bool) (*Packed, error) {
	source, err := a.openSource(ctx, SourceOptions{Location: location})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	dirs, err := source.skills()
	if err != nil {
		return nil, err
	}
	dir := dirs[0]
	// An archive is written anew, so anything beside the skill would be lost.
	if !source.IsLocal() || source.Kind == fetch.Git || len(dirs) > 1 || source.Kind == fetch.Archive && dir != "." && dir != source.Top() {
		return nil, Usagef("Name the folder of one skill, or an archive from `assay skills pack`.", "%s is not one skill alone", location)
	}
	p := &Packed{Name: source.nameOf(dir), Path: location}
	if p.pack, _, err = source.pack(dir); err != nil {
		return nil, err
	}
	var dropped []string
	if afresh {
		dropped = p.pack.Unseal()
	} else if _, _, err := a.verifyPack(p.pack, p.Name, "Nothing was signed. If the changes are yours, --replace drops the old signatures and reviews."); err != nil {
		return nil, err
	}
	if err := a.finishPack(p, p.Name, &signing); err != nil {
		return nil, err
	}
	dropped = slices.DeleteFunc(dropped, func(name string) bool { return p.pack.Files[name].Data != nil })
	if len(dropped) > 0 {
		p.Notes = append(p.Notes, "Dropped: "+strings.Join(dropped, ", "))
	}
	if source.Kind == fetch.Archive {
		return p, writePack(p, source.Format, dir)
	}
	p.Path = filepath.Join(location, dir)
	return p, writeSeals(p, dropped)
}

// writeSeals touches nothing in a folder but the manifest, the signatures and the reviews.
func writeSeals(p *Packed, dropped []string) error {
	root, err := os.OpenRoot(p.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	seals, content := bundle.Files{}, p.pack.Content()
	for name, file := range p.pack.Files {
		if _, isContent := content[name]; !isContent {
			seals[name], dropped = file, append(dropped, name) // or a link in its place would be written through
		}
	}
	for _, name := range dropped {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	return seals.WriteTo(p.Path)
}

// finishPack signs a pack if it is to be signed, and describes it.
func (a *App) finishPack(p *Packed, fallback string, signing *Signing) error {
	dir, err := os.MkdirTemp("", "assay-pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var staged skill.Skill
	if staged, p.Version, err = p.pack.Stage(dir, path.Base(fallback)); err != nil {
		return fmt.Errorf("cannot use %s: %w", p.Name, err)
	}
	if signing != nil {
		if err := a.sign(p, *signing); err != nil {
			return err
		}
	}
	p.Name, p.Hash, p.Files = staged.Name, p.pack.Hash(), listShared(p.pack.Content())
	p.Seals, _, err = a.verifyPack(p.pack, p.Name, "")
	return err
}

func (a *App) sign(p *Packed, signing Signing) error {
	if len(signing.Review) > share.MaxReviewBytes {
		return Usagef("", "a review can have at most %d bytes", share.MaxReviewBytes)
	}
	if len(a.Home.secrets.Find(signing.Review)) > 0 {
		return Usagef("Take it out.", "the review holds a secret")
	}
	userHome, _ := os.UserHomeDir()
	keychain := sign.Keychain{Agent: os.Getenv("SSH_AUTH_SOCK"), UserHome: userHome, Passphrase: signing.Passphrase}
	defer keychain.Close()
	if strings.HasPrefix(signing.Key, "~/") {
		signing.Key = filepath.Join(userHome, signing.Key[2:])
	}
	signer, err := keychain.Signer(signing.Key)
	if err != nil {
		return err
	}
	if signing.Review != "" {
		return p.pack.Review(signer, p.Version, signing.Review, a.Store.Now())
	}
	return p.pack.Sign(signer)
}

// Signers is the user's list of trusted signers.
func (h Home) Signers() sign.Signers { return sign.Signers(h.join("allowed_signers")) }

// AddSigner trusts the public keys in a file, or in the text itself, under a name.
func (h Home) AddSigner(name, key string) ([]sign.Signer, error) {
	if data, err := sign.ReadKeyFile(key); err == nil {
		key = text.Decode(data)
	} else if !strings.Contains(key, " AAAA") && !strings.Contains(key, "PRIVATE KEY") {
		return nil, Usagef("Give a .pub file, or the line that is in it.", "%v", err)
	}
	keys, err := sign.PublicKeys(key)
	if err != nil {
		return nil, Usagef("", "%v", err)
	}
	if err := h.Create(); err != nil {
		return nil, err
	}
	return h.Signers().Add(name, keys)
}
