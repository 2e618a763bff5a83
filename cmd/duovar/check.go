package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/settings"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "check FILE",
		Short: "Check a settings file",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := settings.Load(args[0])
			if err != nil {
				return err
			}
			queues := 0
			for _, game := range s.Games {
				queues += len(game.Queues)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid (games: %d, queues: %d, fingerprint: %s)\n",
				args[0], len(s.Games), queues, s.Fingerprint())
			return err
		},
	})
}
