// Package replay puts a case through some work in a scratch copy, and runs its
// check. Found checks, trials and all else that scores work go through Replay.
package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/cases"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/llm"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/skill"
	"github.com/assay-agent/assay/internal/skill/ledger"
	"github.com/assay-agent/assay/internal/snapshot"
	"github.com/assay-agent/assay/internal/tool"
)

// Stage is where cases are replayed. It is safe for concurrent use.
type Stage struct {
	Maker   scratch.Maker
	Ledger  ledger.Ledger
	Timeout time.Duration // of a check

	Agent func(*sandbox.Helper) *agent.Agent // a fresh one, with its guards and no model or tools yet
	Tools func(*sandbox.Helper) []*tool.Tool
}

// Attempt says who works on a case. With its zero value nobody does, and the check sees the start.
type Attempt struct {
	Model   llm.Model       // a fresh agent does the work,
	Purpose journal.Purpose // in a conversation of this purpose,
	Skill   *ledger.Record  // with this version of a skill, or with none

	// Open, if set, opens the conversation, and may first add to the agent. It must give the door its tools.
	Open func(context.Context, Workplace) (*agent.Conversation, error)

	Recorded bool // the work is what the case's own turn did
	AsLeft   bool // the check's own files are not put back
}

// Result is how a replay came out. Rollout.Conversation holds its trace.
type Result struct {
	journal.Rollout
	Usage llm.Usage
	Check journal.Check // with its output; Changed lists the own files that were put back

	Void    string   // why a red check says nothing of the work: a passing fault got in the way
	Blocked string   // what the check may have lacked in the copy, if it is red
	Lacking string   // the program or own file without which no work could make it green
	Written []string // of the paths that the recorded turn changed, those that the check itself writes
}

// ErrModel is wrapped by the error of a replay that the model or its provider broke off.
var ErrModel = errors.New("the model failed")

// Replay makes one attempt at a case. With an error, only the result's usage and conversation hold.
func (s Stage) Replay(ctx context.Context, c cases.Case, attempt Attempt) (result Result, err error) {
	space, err := s.Maker.New(ctx, c.Start, c.Origin)
	if err != nil {
		return result, err
	}
	defer space.Close()
	own, command := goal.FindOwnFiles(space.Dir, c.Check, c.Task), c.Check
	if attempt.Skill != nil {
		record := *attempt.Skill
		if record.Skill, err = space.AddSkill(record.Skill); err != nil {
			return result, err
		}
		if attempt.Skill = &record; attempt.Model == nil { // the check is the skill's own
			command = strings.ReplaceAll(command, skill.DirVariable, record.Skill.Dir())
		}
	}
	var changes []snapshot.Change
	if c.Solved != nil && attempt.Model == nil {
		if changes, err = c.Solved.Changes(); err != nil {
			return result, err
		}
	}
	switch {
	case attempt.Recorded:
		err = space.Put(ctx, c.Solved.End, pathsOf(changes))
	case attempt.Model != nil:
		result, err = s.work(ctx, space, c, attempt)
	}
	if err != nil {
		return result, err
	}

	space.Stop() // so that nothing which the work left running can alter the check again
	// The check judges the work. If it could see which skill was there, a skill could win with none.
	if attempt.Model != nil {
		if err := space.RemoveSkills(); err != nil {
			return result, err
		}
	}
	var altered []string
	if !attempt.AsLeft {
		altered = own.Altered()
	}
	if len(altered) > 0 {
		if err := space.Put(ctx, c.Start, altered); err != nil {
			return result, fmt.Errorf("cannot put the check's own files back: %w", err)
		}
	}
	before := stamps(space.Dir, changes)
	if err := s.check(ctx, space, command, &result); err != nil {
		return result, err
	}
	for i, stamp := range stamps(space.Dir, changes) {
		if !stamp.Equal(before[i]) {
			result.Written = append(result.Written, changes[i].Path)
		}
	}
	result.Check.Command, result.Check.Changed, result.Lacking = c.Check, slices.Clone(altered[:min(len(altered), 10)]), own.Lacking(result.Check)
	return result, nil
}

func pathsOf(changes []snapshot.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

func stamps(dir string, changes []snapshot.Change) []time.Time {
	times := make([]time.Time, len(changes))
	for i, change := range changes {
		if info, err := os.Lstat(filepath.Join(dir, change.Path)); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

// Vet returns why a case cannot tell good work from bad in a scratch copy, or "". It asks no model.
func (s Stage) Vet(ctx context.Context, c cases.Case) (unfit string, err error) {
	if strings.Contains(c.Check, skill.DirVariable) {
		return "its check needs the skill's folder, so it cannot judge work that is done without the skill", nil
	}
	start, err := s.Replay(ctx, c, Attempt{})
	switch {
	case errors.Is(err, snapshot.ErrNotFound), errors.Is(err, snapshot.ErrDamaged):
		return err.Error(), nil
	case err != nil:
		return "", err
	case start.Pass:
		return "its check is green before any work", nil
	case c.Solved == nil && start.Lacking != "":
		return "its check cannot run without " + start.Lacking, nil
	case c.Solved == nil:
		return start.Void, nil
	}
	end, err := s.Replay(ctx, c, Attempt{Recorded: true})
	if err == nil && !end.Pass {
		unfit = strings.TrimSuffix("the work that once passed its check does not in a scratch copy: "+end.Blocked, ": ")
	}
	return unfit, err
}
