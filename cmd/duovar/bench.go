package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/bench"
)

func init() {
	options := bench.Defaults()
	var duovar bench.Duovar
	var asJSON bool
	command := &cobra.Command{
		Use:   "bench [WORKLOAD...]",
		Short: "Put a server under load and measure it",
		Long: "Put a server of your own under load and measure it. Its defaults would refuse that:\n" + bench.LiftLimits + ".\n\n" +
			"Workloads (default: new open saturated paced):\n" + bench.Describe(),
		RunE: func(cmd *cobra.Command, names []string) error {
			if len(names) == 0 {
				names = []string{"new", "open", "saturated", "paced"}
			}
			workloads, err := bench.Find(names)
			if err != nil {
				return err
			}
			for _, w := range workloads {
				if err := w.Check(options); err != nil {
					return err
				}
			}
			options.Progress = func(text string) { cmd.PrintErrln(text) }
			for _, w := range workloads {
				var target bench.Target = duovar
				if w.Scratch {
					target = bench.Scratch{URL: duovar.URL}
				}
				result, err := w.Run(cmd.Context(), target, options)
				if result.Count > 0 && asJSON {
					_ = json.NewEncoder(cmd.OutOrStdout()).Encode(result)
				} else if result.Count > 0 {
					_, _ = fmt.Fprintln(cmd.OutOrStdout(), result)
				}
				if err != nil {
					return err
				}
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&duovar.URL, "url", defaultServerURL, "the server; for the scratch workloads, any Scratch cloud server")
	flags.StringVar(&duovar.Game, "game", "bench", "the game to play")
	flags.BoolVar(&duovar.Text, "text", false, "send JSON messages instead of binary ones")
	flags.IntVar(&options.PID, "pid", 0, "the server's process on this machine, to measure its CPU and memory")
	flags.IntVar(&options.Players, "players", 0, "number of players (default: each workload's own)")
	flags.Float64Var(&options.Rate, "rate", options.Rate, "messages a second from each player, where the rate is set")
	flags.IntVar(&options.Payload, "payload", options.Payload, "bytes in a message")
	flags.DurationVar(&options.WarmUp, "warm-up", options.WarmUp, "load before each measurement")
	flags.DurationVar(&options.Duration, "duration", options.Duration, "length of each measurement")
	flags.BoolVar(&asJSON, "json", false, "print each result as a line of JSON")
	root.AddCommand(command)
}
