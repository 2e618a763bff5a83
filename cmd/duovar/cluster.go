package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/cluster"
)

func init() {
	var config cluster.Config
	var restartAfter time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cluster [flags] [-- SERVE FLAGS]",
		Short: "Run three NATS servers and several nodes on this machine, to try and test",
		Long: `Run three NATS servers and several duovar nodes on loopback, each as a process that you can kill.
These NATS servers ask for no credentials. Flags after -- go to each node's "duovar serve".`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected %q: flags for the nodes go after --", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			if config.Folder == "" {
				if config.Folder, err = os.MkdirTemp("", "duovar-cluster-"); err != nil {
					return err
				}
				defer os.RemoveAll(config.Folder)
			}
			out := &clusterPrinter{out: cmd.OutOrStdout(), asJSON: asJSON}
			config.ServeFlags = args
			running, err := cluster.Start(cmd.Context(), config)
			if err != nil {
				return err
			}
			defer running.Stop()
			out.started(running)
			running.Supervise(restartAfter, out.changed)
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().IntVar(&config.Nodes, "nodes", 3, "how many duovar nodes to run; 0 leaves the cluster empty, for a restore")
	cmd.Flags().StringVar(&config.Folder, "data", "", "keep data and logs in this `folder` (default: a temporary one)")
	cmd.Flags().DurationVar(&restartAfter, "restart-after", 5*time.Second, "start a process again this long after it ends; 0 for never")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for the cluster, then one for each change")
	cmd.AddCommand(&cobra.Command{
		Use: cluster.ServerCommand + " FILE", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return cluster.RunServer(cmd.Context(), args[0]) },
	})
	root.AddCommand(cmd)
}

type clusterPrinter struct {
	out    io.Writer
	asJSON bool
	mutex  sync.Mutex
}

func (p *clusterPrinter) started(c *cluster.Cluster) {
	if p.asJSON {
		_ = json.NewEncoder(p.out).Encode(c)
		return
	}
	for _, process := range slices.Concat(c.Servers, c.Nodes) {
		p.changed(process)
	}
	if len(c.Nodes) == 0 {
		fmt.Fprintf(p.out, "\nFor \"duovar restore\" and \"duovar serve\": --nats-url %s\n", c.NATSURL)
	}
	fmt.Fprintf(p.out, "\nData and logs are in %s. Kill any of these; Ctrl-C stops them all.\n", c.Folder)
}

func (p *clusterPrinter) changed(process cluster.Process) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case p.asJSON:
		_ = json.NewEncoder(p.out).Encode(process)
	case process.PID == 0:
		fmt.Fprintf(p.out, "%-7s ended; see %s\n", process.Name, process.Log)
	default:
		fmt.Fprintf(p.out, "%-7s %-23s pid %d\n", process.Name, process.URL, process.PID)
	}
}
