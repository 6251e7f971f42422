package redact

import "strings"

// Each remembered value costs memory, and a command can print any number of them.
const (
	MaxRemembered      = 1000
	maxRememberedBytes = 64 << 10
)

// NewRemembering returns a Redactor that remembers each secret that it masks, and
// so finds it again without the name or the shape that gave it away. full is
// called once, when it can remember no more.
func NewRemembering(full func()) *Redactor { return &Redactor{full: full} }

// Remember is Know for a value that was only seen: its findings are not Known,
// since nobody can be asked for it by name. It renames nothing.
func (r *Redactor) Remember(name, value string) {
	if value = strings.TrimSpace(value); len(value) < MinKnownLength || Ordinary(value) {
		return
	}
	if !r.known.remember(validName(name), value) && r.full != nil {
		r.toldFull.Do(r.full)
	}
}

// Ordinary reports whether a value, such as "postgres" or "shop_dev", is likely
// to name a folder or a user too, so that it cannot be masked wherever it appears.
func Ordinary(value string) bool {
	return len(value) < 16 && (only(value, letter) || only(value, lower|underscore|dash|dot))
}

// findAndRemember is Find for text that is about to be masked.
func (r *Redactor) findAndRemember(s string) []Finding {
	found := r.Find(s)
	for _, f := range found {
		if r.full != nil && f.Rule != RuleKnown && f.Rule != RuleKnownPart && f.Rule != RuleKnownEncoded {
			r.Remember(f.Name, s[f.Start:f.End])
		}
	}
	return found
}

// remember reports whether there was room.
func (k *knownValues) remember(name, value string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, seen := k.labels[value]; seen {
		return true
	}
	if k.remembered == MaxRemembered || k.rememberedBytes+len(value) > maxRememberedBytes {
		return false
	}
	k.remembered, k.rememberedBytes = k.remembered+1, k.rememberedBytes+len(value)
	k.put(strings.Clone(value), label{name: strings.Clone(name)}) // copies, so that the text around them can be freed
	return true
}
