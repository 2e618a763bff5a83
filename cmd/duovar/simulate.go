package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/duovar/duovar/internal/sim"
)

type simulateFlags struct {
	first, seeds             uint64
	duration                 time.Duration
	workers, failures, lines int
}

func init() {
	var f simulateFlags
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Hunt for broken promises with random players and faults",
		Long: `Run the real rules in virtual time under random settings, players and faults, one story for each seed,
and check duovar's promises after every step. It runs until --seeds, --for, a failure or Ctrl-C.`,
		Args: cobra.NoArgs,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&f.first, "seed", 1, "the first seed")
	flags.Uint64Var(&f.seeds, "seeds", 0, "how many seeds to run (default no limit)")
	flags.DurationVar(&f.duration, "for", 0, "how long to run (default no limit)")
	flags.IntVar(&f.workers, "workers", runtime.GOMAXPROCS(0), "how many seeds to run at once")
	flags.IntVar(&f.failures, "failures", 1, "stop after this many failures")
	flags.IntVar(&f.lines, "lines", 200, "how much of the end of the first failure's timeline to print")
	root.AddCommand(cmd)
}

func (f *simulateFlags) run(cmd *cobra.Command, _ []string) error {
	if f.workers < 1 || f.failures < 1 || f.lines < 0 {
		return errors.New("--workers and --failures must be at least 1, and --lines at least 0")
	}
	ctx, out, began := cmd.Context(), cmd.OutOrStdout(), time.Now()
	if f.duration > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, f.duration)
		defer cancel()
	}
	debug.SetGCPercent(1000) // the heap is tiny, and nearly all garbage
	totals := sim.Hunt(ctx, f.first, f.seeds, f.workers, f.failures)
	for i, failure := range totals.Failures {
		if i == 0 && f.lines > 0 {
			timeline := sim.Trace(failure.Seed).Timeline
			fmt.Fprintln(out, strings.Join(timeline[max(0, len(timeline)-f.lines):], "\n"))
		}
		fmt.Fprintln(out, failure)
	}
	fmt.Fprintf(out, "%d seeds from %d in %v: %.1f player-hours, %d matches, %d messages, %d faults\n", totals.Seeds, f.first,
		time.Since(began).Round(time.Millisecond), totals.Hours, totals.Matches, totals.Messages, totals.Faults)
	if len(totals.Failures) > 0 {
		return fmt.Errorf("a promise was broken; see it again with: duovar simulate --seed %d --seeds 1", totals.Failures[0].Seed)
	}
	return nil
}
