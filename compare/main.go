// Compare measures duovar beside Colyseus, and beside a Scratch cloud server if given one.
// It needs Linux, for taskset, and two cores:
//
//	go run ./compare -workloads new,memory -runs 3
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/duovar/duovar/internal/bench"
)

var (
	options    = bench.Defaults()
	names      = flag.String("workloads", "", "comma-separated, from (default all):\n"+bench.Describe())
	runs       = flag.Int("runs", 3, "runs of each workload on each server")
	only       = flag.String("only", "", "measure just `duovar` or just its peers")
	text       = flag.Bool("text", false, "send duovar's payloads as JSON instead of binary")
	jsonFile   = flag.String("json", "", "also write the figures and every run to this `file`")
	chartFile  = flag.String("svg", "", "also draw the ratios as a bar chart in this `file`")
	serverCore = flag.String("server-core", "0", "the server's core")
	driverCore = flag.String("driver-core", "1", "the driver's core")
	scratchURL = flag.String("scratch-url", "", "a Scratch cloud server already running on loopback")
	scratchPID = flag.Int("scratch-pid", 0, "its process, which is moved to the server's core")
)

func main() {
	flag.DurationVar(&options.Duration, "duration", options.Duration, "length of each measurement")
	flag.DurationVar(&options.WarmUp, "warm-up", options.WarmUp, "load before each measurement")
	flag.IntVar(&options.Players, "players", 0, "number of players (default: each workload's own)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := compare(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "compare:", err)
		os.Exit(1)
	}
}

func compare(ctx context.Context) (err error) {
	workloads := bench.Workloads
	if *names != "" {
		if workloads, err = bench.Find(strings.Split(*names, ",")); err != nil {
			return err
		}
	}
	if *runs < 1 || !slices.Contains([]string{"", "duovar", "peers"}, *only) {
		return errors.New("-runs must be at least 1, and -only either duovar or peers")
	}
	l, err := newLab(ctx, *serverCore)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(l.temp) }()
	pairing, scratch, err := contenders(ctx, l, workloads)
	if err != nil {
		return err
	}
	if err := l.pin(ctx, os.Getpid(), *driverCore); err != nil {
		return err
	}
	runtime.GOMAXPROCS(1)

	// A failed run does not cost the others' figures.
	var trials []trial
	var failures error
	for round := range *runs {
		for _, w := range workloads {
			field := slices.Clone(map[bool][]contender{false: pairing, true: scratch}[w.Scratch])
			if round%2 == 1 {
				slices.Reverse(field)
			}
			for _, c := range field {
				fmt.Fprintf(os.Stderr, "run %d of %d, %s, ", round+1, *runs, c.name)
				result, err := c.run(ctx, w)
				if ctx.Err() != nil {
					return ctx.Err()
				} else if err != nil {
					fmt.Fprintln(os.Stderr, err)
					failures = errors.Join(failures, fmt.Errorf("%s: %w", c.name, err))
					continue
				}
				fmt.Fprintln(os.Stderr, result)
				trials = append(trials, trial{c.name, result})
			}
		}
	}
	return errors.Join(publish(trials), failures)
}

// contenders prepares the servers for the workloads that pair players, and for Scratch's.
func contenders(ctx context.Context, l *lab, workloads []bench.Workload) (pairing, scratch []contender, err error) {
	if *only != "peers" {
		duovar, err := l.duovar(ctx, *text)
		if err != nil {
			return nil, nil, err
		}
		pairing, scratch = append(pairing, duovar), append(scratch, duovar)
	}
	if *only != "duovar" && slices.ContainsFunc(workloads, func(w bench.Workload) bool { return !w.Scratch }) {
		colyseus, err := l.colyseus(ctx)
		if err != nil {
			return nil, nil, err
		}
		pairing = append(pairing, colyseus)
	}
	if *only != "duovar" && *scratchURL != "" {
		address, err := url.Parse(*scratchURL)
		if err != nil || address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() || *scratchPID == 0 {
			return nil, nil, errors.New("-scratch-url must be on loopback, such as ws://127.0.0.1:9080, and needs -scratch-pid")
		}
		scratch = append(scratch, contender{"Scratch server", func(ctx context.Context, _ bench.Workload) (running, error) {
			return running{bench.Scratch{URL: *scratchURL}, *scratchPID, func() {}}, l.pin(ctx, *scratchPID, l.serverCore)
		}})
	}
	return pairing, scratch, nil
}

func (c contender) run(ctx context.Context, w bench.Workload) (bench.Result, error) {
	server, err := c.start(ctx, w)
	if err != nil {
		return bench.Result{}, err
	}
	defer server.stop()
	o := options
	o.PID = server.pid
	return w.Run(ctx, server.target, o)
}

func publish(trials []trial) error {
	rows := summarize(trials)
	fmt.Print(markdown(rows))
	if *chartFile != "" {
		if err := os.WriteFile(*chartFile, []byte(chart(rows)), 0o644); err != nil {
			return err
		}
	}
	if *jsonFile == "" {
		return nil
	}
	report, err := json.MarshalIndent(map[string]any{"figures": rows, "runs": trials}, "", "  ")
	return cmp.Or(err, os.WriteFile(*jsonFile, append(report, '\n'), 0o644))
}
