package replay

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/assay-agent/assay/internal/guard/failure"
	"github.com/assay-agent/assay/internal/guard/goal"
	"github.com/assay-agent/assay/internal/journal"
	"github.com/assay-agent/assay/internal/learn/scratch"
	"github.com/assay-agent/assay/internal/sandbox"
	"github.com/assay-agent/assay/internal/text"
	"github.com/assay-agent/assay/internal/tool"
)

const checkOutputBytes = 4_000

func (s Stage) check(ctx context.Context, space *scratch.Copy, command string, result *Result) error {
	helper, err := space.Helper(ctx)
	if err != nil {
		return err
	}
	outcome, err := helper.Run(ctx, sandbox.Command{Line: command, Timeout: s.Timeout, OutputLimit: checkOutputBytes, Isolated: true})
	if err != nil {
		return fmt.Errorf("the check `%s` could not be run: %w", command, err)
	}
	output := s.Maker.Secrets.Text(strings.TrimSpace(strings.ReplaceAll(outcome.Output, space.Dir, ".")))
	result.Check = journal.Check{Command: command, Green: outcome.ExitCode == 0, ExitCode: outcome.ExitCode, Output: output}
	if result.Pass = result.Check.Green; result.Pass {
		result.Void = ""
		return nil
	}
	lastLine := text.Line(output[strings.LastIndexByte(output, '\n')+1:], 160)
	switch class := failure.Classify(output, outcome.ExitCode); {
	case outcome.TimedOut:
		result.Void, result.Blocked = "the check timed out", "it timed out"
	case class == tool.ClassTransient:
		result.Void, result.Blocked = "the check needs the network, or met a passing fault: "+lastLine, "it needs the network, or met a passing fault"
	case outcome.Denial != nil:
		result.Blocked = "it needs a path outside the copy"
	case strings.Contains(strings.ToLower(output), "not a git repository"):
		result.Blocked = "it needs git history"
	case class == tool.ClassEnvironment:
		result.Blocked = "it lacks a program, a permission or a variable: " + lastLine
	}
	for _, name := range space.Omitted {
		module := strings.TrimSuffix(path.Base(name), path.Ext(name)) + "'" // as a failed import ends
		if goal.Mentions(command+"\n"+output, path.Base(name)) || len(module) > 1 && strings.Contains(output, module) {
			result.Blocked = "it needs " + name + ", which holds a secret or is too large to copy"
		}
	}
	return nil
}
