// Package manager reads secrets from password managers: 1Password (op),
// Bitwarden (bw and bws), or any command.
//
// Nothing that a manager prints is ever copied into an error, since it may
// hold a value. Known failures are recognised and put in our own words.
package manager

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/assay-agent/assay/internal/text"
)

// A Source says where a secret is kept. Parse makes one.
type Source struct{ scheme, ref string }

const (
	onePassword    = "op"
	bitwarden      = "bw"
	secretsManager = "bws"
	command        = "cmd"
)

// Parse reads op://VAULT/ITEM/FIELD, bw:ITEM[/FIELD], bws:KEY_OR_UUID or
// cmd:SHELL LINE. Its errors do not repeat spec, which may be a key pasted in
// the wrong place.
func Parse(spec string) (Source, error) {
	scheme, ref, _ := strings.Cut(strings.TrimSpace(spec), ":")
	ref = strings.TrimSpace(ref)
	var valid bool
	var form string
	switch scheme {
	case onePassword:
		path, slashes := strings.CutPrefix(ref, "//")
		parts := strings.Split(path, "/")
		valid = slashes && (len(parts) == 3 || len(parts) == 4) && !slices.Contains(parts, "")
		form = "op://VAULT/ITEM/FIELD or op://VAULT/ITEM/SECTION/FIELD"
	case bitwarden:
		item, field := splitField(ref)
		valid = item != "" && field != "" && item[0] != '-'
		form = "bw:ITEM or bw:ITEM/FIELD, using the item's id if its name starts with a dash"
	case secretsManager:
		valid, form = ref != "", "bws:KEY or bws:UUID"
	case command:
		valid, form = ref != "", "cmd: followed by a shell line that prints the secret"
	default:
		form = "op://VAULT/ITEM/FIELD, bw:ITEM[/FIELD], bws:KEY_OR_UUID or cmd:SHELL LINE"
	}
	if !valid || scheme != command && strings.ContainsFunc(ref, unicode.IsControl) {
		return Source{}, errors.New("cannot read the secret's source: write " + form)
	}
	return Source{scheme, ref}, nil
}

// String returns the form that Parse reads.
func (s Source) String() string { return s.scheme + ":" + s.ref }

// Manager names the source's password manager for people.
func (s Source) Manager() string {
	switch s.scheme {
	case onePassword:
		return "1Password (op)"
	case bitwarden:
		return "Bitwarden (bw)"
	case secretsManager:
		return "Bitwarden Secrets Manager (bws)"
	}
	return "the secret's command (" + strings.TrimSpace("cmd: "+programs(s.ref)) + ")"
}

// programs names what a shell line runs. Its arguments are left out, as one may be a token.
func programs(line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return ""
	}
	var names []string
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			parts := call.Args[0].Parts
			if last, ok := parts[len(parts)-1].(*syntax.Lit); ok && !slices.Contains(names, path.Base(last.Value)) {
				names = append(names, path.Base(last.Value))
			}
		}
		return true
	})
	return text.Line(strings.Join(names, ", "), 80)
}

// splitField cuts at the last slash, so that an item's name may hold others.
func splitField(ref string) (item, field string) {
	if i := strings.LastIndexByte(ref, '/'); i >= 0 {
		return ref[:i], ref[i+1:]
	}
	return ref, "password"
}
