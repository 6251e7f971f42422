package cli

import "github.com/spf13/cobra"

func acpCommands(*console) []*cobra.Command { return nil }
