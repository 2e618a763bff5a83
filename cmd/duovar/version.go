package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	nats "github.com/nats-io/nats-server/v2/server"
	"github.com/spf13/cobra"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			build, _ := debug.ReadBuildInfo()
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "duovar %s (NATS server %s, %s, %s/%s)\n",
				build.Main.Version, nats.VERSION, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	})
}
