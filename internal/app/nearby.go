package app

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/assay-agent/assay/internal/agent"
	"github.com/assay-agent/assay/internal/guard/shellscan"
	"github.com/assay-agent/assay/internal/secret/keeper"
	"github.com/assay-agent/assay/internal/secret/scan"
	"github.com/assay-agent/assay/internal/tool"
)

// envFileDepth reaches apps/api/.env.
const envFileDepth = 2

// nearbySecrets learns the secrets that a call could print before it can print them.
// It waits for a turn's first call, so that it delays no first request.
type nearbySecrets struct {
	secrets *keeper.Keeper
	folder  string

	turn *agent.Turn // the last in which it looked
}

// Prepare implements tool.Preparer.
func (n *nearbySecrets) Prepare(ctx context.Context, call tool.Call) error {
	if turn := agent.TurnOf(ctx); turn != n.turn {
		n.turn = turn
		studyAround(ctx, n.secrets, n.folder)
	}
	n.secrets.Study(ctx, envFilesNamedBy(call.Effects))
	return nil
}

func studyAround(ctx context.Context, secrets *keeper.Keeper, folder string) {
	secrets.Study(ctx, scan.EnvFiles(folder, envFileDepth))
	if user, err := os.UserHomeDir(); err == nil {
		secrets.Study(ctx, slices.Concat(scan.StartupFiles(user), scan.EnvFiles(user, 0)))
	}
}

func envFilesNamedBy(effects tool.Effects) []string {
	paths := slices.Clone(effects.Reads)
	if strings.Contains(effects.Command, ".env") {
		user, _ := os.UserHomeDir() // without one, "~" is simply unknown
		if script, err := shellscan.Parse(effects.Command); err == nil {
			for _, c := range script.Commands {
				for _, word := range c.Words {
					paths = append(paths, c.Path(word, effects.Dir, user))
				}
				for _, redirect := range c.Redirects {
					paths = append(paths, c.Path(redirect.Target, effects.Dir, user))
				}
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !scan.IsEnvFile(path) })
}
