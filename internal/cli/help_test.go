package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if cmd.Short == "" || !strings.Contains(cmd.Example, "assay ") || cmd.HasParent() && !strings.Contains(cmd.Example, " "+cmd.Name()) {
			t.Errorf("`%s` needs a summary, and an example of itself; it has %q", cmd.CommandPath(), cmd.Example)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(rootCommand(newConsole(os.Stdin, os.Stdout, os.Stderr)))
}
