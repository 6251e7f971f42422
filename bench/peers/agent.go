package main

import (
	"context"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/assay-agent/assay/bench/stage"
)

var (
	//go:embed config/assay.toml
	assayConfig string
	//go:embed config/hermes.yaml
	hermesConfig string
	//go:embed config/codex.toml
	codexConfig string
)

// An agent is a program under test.
type agent struct {
	name, binary        string
	taskArgs            []string // come before the task
	versionArg          string
	config, configPath  string // a template, and where it goes under HOME
	shellTool, shellArg string
}

func assay(binary string) agent {
	return agent{
		name: "Assay", binary: binary, taskArgs: []string{"run", "--yes"}, versionArg: "version",
		config: assayConfig, configPath: ".assay/config.toml",
		shellTool: "terminal", shellArg: "command",
	}
}

func hermes(binary string) agent {
	return agent{
		name: "Hermes", binary: binary, taskArgs: []string{"-z"}, versionArg: "--version",
		config: hermesConfig, configPath: ".hermes/config.yaml",
		shellTool: "terminal", shellArg: "command",
	}
}

func codex(binary string) agent {
	return agent{
		name: "Codex", binary: binary, taskArgs: []string{"exec", "--skip-git-repo-check"}, versionArg: "--version",
		config: codexConfig, configPath: ".codex/config.toml",
		shellTool: "exec_command", shellArg: "cmd",
	}
}

// An install is an agent with a home and a project folder of its own.
type install struct {
	agent
	home, project string
	stocked       bool // with a large library
}

// install makes a new home under scratch. learn is Assay's memory.skill_generation.
func (a agent) install(scratch, url string, learn bool) (install, error) {
	dir, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return install{}, err
	}
	in := install{a, filepath.Join(dir, "home"), filepath.Join(dir, "project"), false}
	path := filepath.Join(in.home, a.configPath)
	for _, folder := range []string{filepath.Dir(path), in.project} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return install{}, err
		}
	}
	config := strings.NewReplacer("${URL}", url, "${LEARN}", strconv.FormatBool(learn)).Replace(a.config)
	return in, os.WriteFile(path, []byte(config), 0o600)
}

func (in install) command(ctx context.Context, args ...string) *exec.Cmd {
	return stage.Command(ctx, in.home, in.project, in.binary, args...)
}
