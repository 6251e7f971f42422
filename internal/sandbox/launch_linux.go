package sandbox

import (
	"encoding/gob"
	"io"
	"os"
	"strings"

	"github.com/assay-agent/assay/internal/sandbox/confine"
)

// confinements lists the ways to confine a helper, strongest first.
func confinements(plain launcher, options Options) []launcher {
	plain.args = []string{"assay", enterFlag}
	return []launcher{inNamespaces(plain, options), underLandlock(plain)}
}

func inNamespaces(l launcher, options Options) launcher {
	plan := confine.Plan{Rules: *l.rules, Namespaces: true}
	l.preamble, l.attributes, l.vacant = plan, *confine.Attributes(plan.Rules), plan.Rules.Vacant()
	l.ownPIDs, l.tempDir = true, confine.Private
	e := Enforcement{Mechanism: "namespaces", Level: Full}
	if plan.UsesLandlock() {
		e.Mechanism = "namespaces and Landlock"
	}
	if len(l.vacant) > 0 {
		e.Gaps = append(e.Gaps, "a command can create protected files that do not exist yet, which are then moved aside: "+some(l.vacant))
	}
	abstractBus := strings.Contains(commandEnv(options.Env)["DBUS_SESSION_BUS_ADDRESS"], "unix:abstract=")
	if abstractBus && !plan.Rules.NoNetwork && confine.LandlockVersion() < confine.LandlockScopes {
		e.Level, e.Gaps = Partial, append(e.Gaps, "commands can reach the D-Bus session, and so the keyring; Linux 6.12 can prevent that")
	}
	l.enforcement = e
	return l
}

func underLandlock(l launcher) launcher {
	l.preamble = confine.Plan{Rules: *l.rules}
	version := confine.LandlockVersion()
	if version == 0 {
		l.enforcement = Enforcement{Mechanism: "none", Gaps: []string{"this kernel offers no Landlock", unconfined}}
		return l
	}
	e := Enforcement{Mechanism: "Landlock", Level: Partial}
	gap := func(applies bool, words string) {
		if applies {
			e.Gaps = append(e.Gaps, words)
		}
	}
	exposed := append(l.rules.Exposed(), l.rules.Vacant()...)
	gap(len(exposed) > 0, "commands can read and change protected paths that lie in a writable folder: "+some(exposed))
	gap(!l.rules.NoNetwork, "commands can reach the sockets of services such as D-Bus and Docker")
	gap(true, "commands can list hidden folders, and change the modes and times of files anywhere")
	gap(version < confine.LandlockTruncate, "commands can empty files anywhere")
	gap(version < confine.LandlockScopes, "commands can signal your other programs")
	l.enforcement = e
	return l
}

// enter confines this process and makes it the helper, or returns an error.
func enter() error {
	var plan confine.Plan
	if err := gob.NewDecoder(unbuffered{os.Stdin}).Decode(&plan); err != nil {
		return err
	}
	return confine.Enter(plan, []string{"assay", helperFlag})
}

// unbuffered keeps gob from reading ahead, into what is meant for the helper.
type unbuffered struct{ io.Reader }

func (u unbuffered) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(u, b[:])
	return b[0], err
}

func shield() error { return confine.Shield() }
