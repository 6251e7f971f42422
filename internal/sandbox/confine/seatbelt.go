package confine

import (
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed seatbelt_base.sb
	seatbeltBase string
	//go:embed seatbelt_strict.sb
	seatbeltStrict string
)

// Seatbelt returns the rules as a profile for macOS's sandbox-exec, in which
// the last rule that matches decides.
func (r Rules) Seatbelt() string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	add := func(path string, rules ...string) {
		for _, rule := range rules {
			fmt.Fprintf(&profile, rule+"\n", `"`+escape.Replace(path)+`"`)
		}
	}
	const (
		allowRead    = "(allow file-read* (subpath %s))"
		allowWrite   = "(allow file-write* (subpath %s))"
		allowConnect = "(allow network-outbound (remote unix-socket (subpath %s)))"
		denyRead     = "(deny file-read* (subpath %s))"
		denyWrite    = "(deny file-write* (subpath %s))"
		denyConnect  = "(deny network-outbound (remote unix-socket (subpath %s)))"
		allowCross   = "(allow file-read-metadata (require-all (subpath %s) (vnode-type DIRECTORY)))"
	)
	if r.Access("/") == Writable {
		add("/", allowWrite)
	}
	for _, layer := range r.Layers() {
		switch layer.Access {
		case Hidden:
			add(layer.Path, denyRead, denyWrite, denyConnect, allowCross)
		case ReadOnly:
			add(layer.Path, allowRead, denyWrite, allowConnect)
		case Writable:
			add(layer.Path, allowRead, allowWrite, allowConnect)
		}
	}
	for _, path := range r.Pins() {
		add(path, "(deny file-write-unlink (literal %s))")
	}
	if r.NoNetwork {
		profile.WriteString(seatbeltStrict)
	}
	return profile.String()
}
