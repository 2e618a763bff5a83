package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/backup"
	"github.com/duovar/duovar/internal/broker"
)

func init() { root.AddCommand(backupCommand(), restoreCommand()) }

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy all that a running server has saved into a file",
		Long: `Copy all that a running server has saved into a file, without pausing it.
The file holds the key that signs players' tokens: keep it private.`,
		Args: cobra.ExactArgs(1),
	}
	connect := adminFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		conn, err := connect()
		if err != nil {
			return err
		}
		defer conn.Close()
		store, err := backup.Save(cmd.Context(), conn, args[0])
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Saved %d variables, up to revision %d, in %s\n", store.Len(), store.Rev(), args[0])
		}
		return err
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	var target broker.Config
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup into an empty data folder or cluster",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			store, err := backup.Restore(cmd.Context(), args[0], target)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Restored %d variables, up to revision %d\n", store.Len(), store.Rev())
			}
			return err
		},
	}
	cmd.Flags().StringVar(&target.Data, "data", defaultData, "the data `folder` to fill")
	remoteFlags(cmd, &target.Remote)
	cmd.Flags().IntVar(&target.Replicas, "nats-replicas", 3, "how many of the cluster's servers keep the data")
	return cmd
}
