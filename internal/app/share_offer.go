package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/guard/policy"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/bundle"
	"github.com/assay-agent/assay/internal/skill/share"
	"github.com/assay-agent/assay/internal/skill/vet"
	"github.com/assay-agent/assay/internal/trust"
)

// OfferStatus is what has become of an offer.
type OfferStatus string

// The statuses.
const (
	OfferShown     OfferStatus = "shown"
	OfferInstalled OfferStatus = "installed"
	OfferUpdated   OfferStatus = "updated"
	OfferCurrent   OfferStatus = "up_to_date"
)

// SharedFile is a file that comes or leaves with a skill.
type SharedFile struct {
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
}

func listShared(files bundle.Files) (list []SharedFile) {
	for _, name := range files.Names() {
		list = append(list, SharedFile{name, len(files[name].Data)})
	}
	return list
}

// Offer is someone else's skill, checked and scanned but not live. What is
// installed is the very copy that was shown. Close it after use.
type Offer struct {
	journal.SkillOrigin
	Status      OfferStatus `json:"status"`
	Tier        trust.Tier  `json:"tier,omitempty"` // once it is live
	Description string      `json:"description"`
	share.Seals
	Files    []SharedFile  `json:"files"`
	Findings []vet.Finding `json:"findings"`
	Cases    []SharedCase  `json:"cases"`
	Notes    []string      `json:"notes,omitempty"`
	Text     string        `json:"text"` // of its SKILL.md
	Diff     string        `json:"diff"` // against the live files, or against nothing

	Edited       bool   `json:"edited,omitempty"`        // the live files have changes of the user's, which an update replaces
	SignerChange string `json:"signer_change,omitempty"` // what has become of those who signed the installed version

	dir      string // temporary
	pack     share.Pack
	staged   skill.Skill
	category string
	replaces *replaced
}

// Close removes the temporary copy.
func (o *Offer) Close() { _ = os.RemoveAll(o.dir) }

// offer writes nothing, even to a temporary folder, until the skill has passed every check that can refuse it.
func (a *App) offer(ctx context.Context, source openSource, dir, name string, want SourceOptions) (*Offer, error) {
	pack, notes, err := source.pack(dir)
	if err != nil {
		return nil, err
	}
	seals, ignored, err := a.verifyPack(pack, name, "Nothing was installed. Get it again from its author.")
	if err != nil {
		return nil, err
	}
	o := &Offer{Status: OfferShown, Seals: seals, Files: listShared(pack.Content()), Notes: append(notes, ignored...), pack: pack}
	o.SkillOrigin = journal.SkillOrigin{
		Source: source.Location, SourceKind: string(source.Kind), GitRef: source.Ref, Commit: source.Commit, Path: dir, Hash: pack.Hash(), Signers: []string{},
	}
	for _, signature := range seals.Signatures {
		o.Signers = append(o.Signers, signature.Fingerprint)
	}
	if digits := want.digits(); want.Hash != "" && share.HashPrefix+digits != o.Hash && digits != source.SHA256 {
		return nil, &Problem{Cause: fmt.Sprintf("the skill %s has the hash %s, and not the one that you asked for", name, o.Hash), Advice: "Nothing was installed."}
	}
	if want.SignedBy != "" && !slices.ContainsFunc(seals.Signatures, func(s share.Signature) bool {
		return s.Fingerprint == want.SignedBy || slices.Contains(strings.Split(s.Name, ","), want.SignedBy)
	}) {
		return nil, &Problem{Cause: fmt.Sprintf("the skill %s is not signed by %s", name, want.SignedBy), Advice: "Nothing was installed. `assay skills signers` lists the names that Assay knows."}
	}
	if o.dir, err = os.MkdirTemp("", "assay-offer-"); err != nil {
		return nil, err
	}
	if err := a.examine(ctx, o, name); err != nil {
		o.Close()
		return nil, fmt.Errorf("cannot use %s of %s: %w", name, source.Location, err)
	}
	return o, nil
}

func (a *App) examine(ctx context.Context, o *Offer, name string) error {
	shelf, err := a.shelf()
	if err != nil {
		return err
	}
	if o.staged, o.Version, err = o.pack.Stage(o.dir, name); err != nil {
		return err
	}
	source, err := skill.ReadFile(o.staged, skill.FileName)
	if err != nil {
		return err
	}
	mask := a.Home.secrets.Text
	o.Name, o.Description, o.Text = o.staged.Name, mask(o.staged.Description), mask(source)
	scanner := vet.Scanner{Secrets: a.Home.secrets.Redactor, Approvals: policy.Approvals{Workspace: o.staged.Dir(), Home: a.Home.Root()}}
	o.Findings = scanner.Files(o.pack.Content())

	all, problems, err := cases.ReadAll(ctx, shelf.Maker, filepath.Join(o.staged.Dir(), share.CasesDir))
	for _, problem := range problems {
		o.Notes = append(o.Notes, fmt.Sprintf("Its case %s cannot be used: %s", filepath.Base(problem.Path), problem.Reason))
	}
	for _, c := range all {
		o.Findings = append(o.Findings, scanner.Command("the check of case "+c.ID, c.Check)...)
	}
	if check := o.staged.Check(); check != "" {
		o.Findings = append(o.Findings, scanner.Command("the check that it proposes", check)...)
	}
	if err != nil {
		return err
	}
	o.Cases, err = shareCases(ctx, shelf, all)
	return err
}

func (a *App) compare(o *Offer, live skill.Skill) error {
	diff, err := skill.Difference(live, o.staged)
	o.Diff = a.Home.secrets.Text(diff)
	return err
}
