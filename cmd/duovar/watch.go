package main

import (
	"github.com/spf13/cobra"

	sdk "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/terminal"
)

func init() {
	command := &cobra.Command{
		Use:     "watch GAME [PREFIX]",
		Short:   "Print a game's variables as they change",
		Example: "  duovar watch chess\n  duovar watch chess shared. --json",
		Args:    cobra.RangeArgs(1, 2),
	}
	server := clientFlags(command.Flags())
	asJSON := command.Flags().Bool("json", false, "print JSON objects, with revisions")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		return server.With(cmd.Context(), args[0], func(client *sdk.Client) error {
			return terminal.Watch(cmd.Context(), client, append(args, "")[1], terminal.Output{Writer: cmd.OutOrStdout(), JSON: *asJSON})
		}, sdk.WithPatience(0), sdk.WithStatus(func(s sdk.Status) { cmd.PrintErrln(s) }))
	}
	root.AddCommand(command)
}
