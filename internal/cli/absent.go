package cli

import (
	_ "embed"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay-agent/assay/internal/app"
)

//go:embed absent.txt
var absentTable string

// absentNames yields each command, flag and slash command of Hermes's that Assay lacks, with advice.
func absentNames() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(absentTable) {
			names, advice, ok := strings.Cut(strings.TrimSpace(line), " | ")
			for name := range strings.SplitSeq(names, ", ") {
				if ok && !yield(name, advice) {
					return
				}
			}
		}
	}
}

// absent explains a name that only Hermes has, or is nil.
func absent(wanted string) error {
	for name, advice := range absentNames() {
		if name == wanted {
			return app.Usagef(advice, "Assay does not have Hermes's `%s`", name)
		}
	}
	return nil
}

// addAbsent gives such names hidden commands, so that they are explained whatever flags follow.
func addAbsent(root *cobra.Command) {
	for name := range absentNames() {
		if strings.ContainsAny(name[:1], "/-") {
			continue
		}
		words, parent := strings.Fields(name), root
		if len(words) > 1 {
			parent = subcommand(root, words[0])
		}
		if verb := words[len(words)-1]; parent != nil && subcommand(parent, verb) == nil {
			parent.AddCommand(&cobra.Command{Use: verb, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error { return absent(name) }})
		}
	}
}

func subcommand(parent *cobra.Command, name string) *cobra.Command {
	for _, cmd := range parent.Commands() {
		if cmd.Name() == name || slices.Contains(cmd.Aliases, name) {
			return cmd
		}
	}
	return nil
}

// absentFlag explains an unknown flag of Hermes's chat, or is nil.
func absentFlag(cmd *cobra.Command, err error) error {
	if cmd.Flags().Lookup("toolsets") == nil || !strings.HasPrefix(err.Error(), "unknown ") {
		return nil
	}
	return absent(err.Error()[strings.LastIndexByte(err.Error(), ' ')+1:])
}
