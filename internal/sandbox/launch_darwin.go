package sandbox

import (
	"errors"

	"golang.org/x/sys/unix"
)

// confinements lists the ways to confine a helper, strongest first.
func confinements(l launcher, _ Options) []launcher {
	l.args = []string{"sandbox-exec", "-p", l.rules.Seatbelt(), l.path, helperFlag}
	l.path = "/usr/bin/sandbox-exec"
	l.enforcement = Enforcement{Mechanism: "sandbox-exec", Level: Full}
	return []launcher{l}
}

func enter() error { return errors.New("only Linux enters a sandbox in this way") }

// shield refuses debuggers. The profile does too, so a failure costs nothing.
func shield() error {
	_ = unix.PtraceDenyAttach()
	return nil
}
