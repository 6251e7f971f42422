package ledger

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/skill"
)

// Pins are patterns for the skills that nothing automatic may change or withhold.
// Each is a name, a folder, a category, or a glob for one of those.
type Pins []string

// Cover reports whether a skill is pinned.
func (p Pins) Cover(s skill.Skill) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		fits := func(name string) bool {
			ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
			return ok || pattern == name
		}
		for folder := s.ID; folder != "." && folder != "/"; folder = path.Dir(folder) {
			if fits(folder) {
				return true
			}
		}
		return fits(s.Name)
	})
}

// Pins returns the pins in force.
func (l Ledger) Pins() (Pins, error) {
	entries, err := l.Store.About(journal.TopicPins)
	var pins Pins
	for _, entry := range entries {
		if pin, ok := entry.Body.(*journal.Pin); ok {
			if pins = slices.DeleteFunc(pins, func(p string) bool { return p == pin.Pattern }); !pin.Removed {
				pins = append(pins, pin.Pattern)
			}
		}
	}
	return pins, err
}

// Pin adds or removes a pin.
func (l Ledger) Pin(pin journal.Pin) error {
	if _, err := path.Match(pin.Pattern, ""); err != nil || pin.Pattern == "" {
		return fmt.Errorf("%q is not a name, a category or a valid glob", pin.Pattern)
	}
	return l.Store.AppendToHome(&pin)
}
