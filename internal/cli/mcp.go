package cli

import "github.com/spf13/cobra"

func mcpCommands(*console) []*cobra.Command { return nil }
