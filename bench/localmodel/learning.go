package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The skill that is evolved knows nothing of its family's convention.
const weakSkill = `---
name: retire
description: Retire a report.
---
## Steps
Look at the files in the project, then retire the report.
`

// The exit codes with which evolution says that it found nothing, or why it failed. Both are results.
const noImprovement, evolutionFailed = 5, 6

// learning runs a very short eval and one evolution, and lets Assay print their reports.
func learning(ctx context.Context, assay string, model *url.URL, dir string) error {
	home := filepath.Join(dir, "home")
	skill := filepath.Join(home, ".assay", "skills", "retire")
	if err := errors.Join(writeConfig(home, model.String()), os.MkdirAll(skill, 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(skill, "SKILL.md"), []byte(weakSkill), 0o600); err != nil {
		return err
	}
	for _, line := range []string{
		"config set model.max_output_tokens 64",
		"config set agent.max_steps 2",
		"eval --yes --families retire --variants 2 --steps 2 --parallel 1 --keep arms",
		"eval --families retire --variants 11 --export cases",
		"cases add cases",
		"skills evolve retire --yes --parallel 1 --rollouts 27",
	} {
		fmt.Printf("\n$ assay %s\n", line)
		cmd := exec.CommandContext(ctx, assay, strings.Fields(line)...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, environment(home), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil && !slices.Contains([]int{noImprovement, evolutionFailed}, cmd.ProcessState.ExitCode()) {
			return fmt.Errorf("assay %s: %w", line, err)
		}
	}
	return nil
}
