// Package bench puts a server under load and measures it. Each workload is written once, against
// Player, so the same code drives duovar and the servers that it is compared with.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Workload is one kind of load.
type Workload struct {
	Name, About string
	// Unit is what the workload counts.
	Unit string
	// Scratch workloads need a Scratch target; the others need one that pairs players.
	Scratch bool
	// Players is the default number, in tables of Size.
	Players, Size int
	run           func(*run, context.Context) error
}

// Workloads lists them all.
var Workloads = []Workload{
	{"new", "connect, pair, swap a message and disconnect, in a loop", "match", false, 200, 2, (*run).newMatches},
	{"open", "pair, swap a message and leave, on connections that stay open", "match", false, 200, 2, (*run).openMatches},
	{"saturated", "one message always in flight in each match", "message", false, 2000, 2, (*run).saturated},
	{"paced", "each player sends at a set rate", "message", false, 2000, 2, (*run).paced},
	{"memory", "players idle in matches; needs a server that has just started", "player", false, 8000, 2, (*run).memory},
	{"silence", "one player of each match falls silent", "report", false, 40, 2, (*run).silence},
	{"scratch-small", "projects of 8 clients, each writing at a set rate", "update", true, 800, 8, (*run).paced},
	{"scratch-large", "projects of 100 clients, each writing at a set rate", "update", true, 100, 100, (*run).paced},
	{"scratch-saturated", "projects of 8 clients, each with one write always in flight", "update", true, 800, 8, (*run).saturated},
}

// Find returns the named workloads.
func Find(names []string) ([]Workload, error) {
	var found []Workload
	for _, name := range names {
		i := slices.IndexFunc(Workloads, func(w Workload) bool { return w.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q; choose from:\n%s", name, Describe())
		}
		found = append(found, Workloads[i])
	}
	return found, nil
}

// Describe lists the workloads, one a line.
func Describe() string {
	var text strings.Builder
	for _, w := range Workloads {
		fmt.Fprintf(&text, "  %-18s %s (%d players)\n", w.Name, w.About, w.Players)
	}
	return text.String()
}

// Options tune a workload.
type Options struct {
	// Players, if not 0, replaces the workload's own number.
	Players int
	// Rate is how many messages a second each player of a paced workload sends.
	Rate float64
	// Payload is the size of a message in bytes.
	Payload          int
	WarmUp, Duration time.Duration
	// PID, if not 0, is the server's process on this machine, whose CPU and memory are then measured.
	PID int
	// MorePIDs are the other processes of a cluster, which count as the server too.
	MorePIDs []int
	// Progress, if set, is told what is going on about once a second.
	Progress func(string)
}

// Defaults returns the options behind the published figures.
func Defaults() Options {
	return Options{Rate: 10, Payload: 64, WarmUp: 4 * time.Second, Duration: 5 * time.Second}
}

// patience is how long a run may take beyond its warm-up and duration.
const patience = time.Minute

// run is one workload in progress.
type run struct {
	Workload
	Options
	players int
	id      uint32
	target  Target
	server  *usage
	began   time.Time
	fail    context.CancelCauseFunc
	result  Result

	// count is of the workload's unit. owed is the deliveries that have not happened yet.
	count, owed, disordered atomic.Int64
	delays                  delays
}

// Run runs a workload. Lost or disordered messages are an error, which comes with the result.
func (w Workload) Run(ctx context.Context, target Target, o Options) (Result, error) {
	players := cmp.Or(o.Players, w.Players)
	if err := w.Check(o); err != nil {
		return Result{}, err
	}
	server, err := usageOf(append([]int{o.PID}, o.MorePIDs...)...)
	if err != nil {
		return Result{}, err
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	limit := o.WarmUp + o.Duration + patience
	ctx, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("not done after %v: try fewer players", limit))
	defer stop()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	r := &run{Workload: w, Options: o, players: players, id: rand.Uint32(), target: target, server: server, began: time.Now(), fail: fail}
	r.result = Result{Workload: w.Name, Unit: w.Unit, Players: players}
	if err := w.run(r, ctx); err != nil || ctx.Err() != nil {
		return Result{}, fmt.Errorf("%s: %w", w.Name, cmp.Or(context.Cause(ctx), err))
	}
	r.result.Delay = r.delays.percentiles()
	r.result.Lost, r.result.Disordered = max(0, r.owed.Load()), r.disordered.Load()
	if r.result.Lost+r.result.Disordered > 0 {
		err = fmt.Errorf("%s: %d messages never arrived, and %d came twice or out of order", w.Name, r.result.Lost, r.result.Disordered)
	}
	return r.result, err
}

// Check refuses options that the workload cannot run with.
func (w Workload) Check(o Options) error {
	switch players := cmp.Or(o.Players, w.Players); {
	case players < w.Size || players%w.Size != 0 || players > mostPlayers:
		return fmt.Errorf("for %s, the number of players must be a multiple of %d, up to %d", w.Name, w.Size, mostPlayers)
	case o.Payload < smallestPayload || o.Payload > largestPayload:
		return fmt.Errorf("the payload must have %d to %d bytes", smallestPayload, largestPayload)
	case !(o.Rate >= 0.01 && o.Rate <= 10_000):
		return errors.New("the rate must be between 0.01 and 10000 messages a second")
	case o.Duration <= 0 || o.WarmUp < 0:
		return errors.New("the duration must be above 0, and the warm-up at least 0")
	}
	return nil
}

func (r *run) now() time.Duration { return time.Since(r.began) }

// pause waits, showing the rate of work each second.
func (r *run) pause(ctx context.Context, phase string, length time.Duration) {
	for end := r.now() + length; r.now() < end && ctx.Err() == nil; {
		count, from := r.count.Load(), r.now()
		sleep(ctx, min(time.Second, end-from))
		r.Progress(fmt.Sprintf("%s: %s, %.0f/s", r.Name, phase, float64(r.count.Load()-count)/(r.now()-from).Seconds()))
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
