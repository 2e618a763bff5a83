package main

import (
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/backup"
	"github.com/duovar/duovar/internal/broker"
)

func init() { root.AddCommand(backupCommand(), restoreCommand()) }

func backupCommand() *cobra.Command {
	var source broker.Config
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy all that a running server has saved into a file",
		Long: `Copy all that a running server has saved into a file, without pausing it.
The file holds the key that signs players' tokens: keep it private.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if source.URL == "" {
				if source.Remote, err = broker.Admin(source.Data); err != nil {
					return err
				}
			}
			// Save reports a missing permission itself.
			conn, err := source.Connect(nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
			if err != nil {
				return err
			}
			defer conn.Close()
			store, err := backup.Save(cmd.Context(), conn, args[0])
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Saved %d variables, up to revision %d, in %s\n", store.Len(), store.Rev(), args[0])
			}
			return err
		},
	}
	cmd.Flags().StringVar(&source.Data, "data", "./duovar-data", "the running server's data `folder`")
	remoteFlags(cmd, &source.Remote)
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
	cmd.Flags().StringVar(&target.Data, "data", "./duovar-data", "the data `folder` to fill")
	remoteFlags(cmd, &target.Remote)
	cmd.Flags().IntVar(&target.Replicas, "nats-replicas", 3, "how many of the cluster's servers keep the data")
	return cmd
}

// remoteFlags adds the flags that reach a NATS server over the network.
func remoteFlags(cmd *cobra.Command, remote *broker.Remote) {
	flags := cmd.Flags()
	flags.StringVar(&remote.URL, "nats-url", "", "use the NATS servers at these comma-separated `URLs`, not the data folder")
	flags.StringVar(&remote.Creds, "nats-creds", "", "NATS credentials `file`")
	flags.StringVar(&remote.NKey, "nats-nkey", "", "NATS nkey seed `file`")
	flags.StringVar(&remote.CA, "nats-ca", "", "`file` of the CA that signs the NATS servers' certificates")
	flags.StringVar(&remote.Cert, "nats-cert", "", "TLS client certificate `file` for NATS")
	flags.StringVar(&remote.Key, "nats-key", "", "key `file` of that certificate")
}
