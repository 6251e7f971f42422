package goal

import (
	"errors"
	"fmt"
	"strings"

	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/journal"
)

// The limits of a goal.
const (
	MaxBytes  = 4_000 // its text and checks together
	MaxChecks = 10
)

// Validate returns why goal cannot be set, or nil.
func Validate(goal journal.Goal) error {
	if goal.Text != "" && strings.TrimSpace(goal.Text) == "" {
		return errors.New("the goal is blank")
	}
	if len(goal.Checks) > MaxChecks {
		return fmt.Errorf("a goal has at most %d checks", MaxChecks)
	}
	if len(goal.Text)+len(strings.Join(goal.Checks, "")) > MaxBytes {
		return fmt.Errorf("a goal and its checks hold at most %d bytes; put the detail in the task or in a script", MaxBytes)
	}
	for _, check := range goal.Checks {
		script, err := shellscan.Parse(check)
		if err != nil {
			return fmt.Errorf("the check %q is not valid shell: %w", check, err)
		}
		if len(script.Commands) == 0 && !strings.Contains(check, "[[") && !strings.Contains(check, "((") {
			return fmt.Errorf("the check %q runs nothing", check)
		}
	}
	return nil
}
