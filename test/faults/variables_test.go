//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/natstest"
)

const (
	// giveUp is short enough that most faults leave some writes unanswered.
	giveUp    = 1500 * time.Millisecond
	thinkTime = 20 * time.Millisecond
	// Each fault has variables of its own, since the check's cost doubles with each unanswered write to one.
	variablesPerFault = 3
)

// recorder is clients who work on the same few variables, and all that they were told.
type recorder struct {
	t     *testing.T
	start time.Time
	round atomic.Int32

	mu      sync.Mutex
	history []porcupine.Operation
	maybes  int
	// answered counts, by client, the requests that were.
	answered []int
}

func variable(round int32, i int) string { return fmt.Sprintf("shared.%d.%d", round, i) }

func (r *recorder) work(ctx context.Context, id int, client *duovar.Client) {
	revs := map[string]uint64{}
	for pace := time.Tick(thinkTime); ctx.Err() == nil; <-pace {
		name := variable(r.round.Load(), rand.N(variablesPerFault))
		in := request{[]verb{get, get, set, add, swap}[rand.N(5)], name, rand.Int64N(1 << 30), revs[name]}
		if out, ok := r.perform(id, client, in, giveUp); ok && !out.conflict {
			revs[name] = out.rev
		}
	}
}

// perform makes and records one request, and reports whether it was answered.
func (r *recorder) perform(id int, client *duovar.Client, in request, wait time.Duration) (answer, bool) {
	ctx, cancel := context.WithTimeout(r.t.Context(), wait)
	defer cancel()
	var v duovar.Var
	var err error
	call := time.Since(r.start)
	switch in.verb {
	case get:
		v, err = client.Get(ctx, in.name)
	case set:
		v, err = client.Set(ctx, in.name, in.value)
	case add:
		v, err = client.Add(ctx, in.name, in.value)
	case swap:
		v, err = client.Set(ctx, in.name, in.value, duovar.IfRev(in.ifRev))
	}
	end := time.Since(r.start)

	out := answer{rev: v.Rev, conflict: errors.Is(err, duovar.ErrConflict), maybe: ctx.Err() != nil && err != nil || errors.Is(err, duovar.ErrUnknownOutcome)}
	if err == nil && len(v.Value) > 0 {
		err = v.Decode(&out.value)
	}
	if err != nil && !out.conflict && !out.maybe && !errors.Is(err, duovar.ErrNotFound) {
		r.t.Errorf("%+v gave %v", in, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !out.maybe:
		r.answered[id]++
	case in.verb == get:
		return out, false
	default:
		r.maybes++
	}
	r.history = append(r.history, operation(in, out, int64(call), int64(end)))
	return out, !out.maybe
}

// awaitAnswers waits until each of the first clients has had some more.
func (r *recorder) awaitAnswers(clients int) {
	r.t.Helper()
	count := func() []int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return slices.Clone(r.answered)
	}
	for id, before := range count()[:clients] {
		natstest.Await(r.t, fmt.Sprint("answers for client ", id), func() bool { return count()[id] >= before+20 })
	}
}

// The history of match events rides along, as it needs the same faults.
func TestVariablesAreLinearizableThroughTheClustersFaults(t *testing.T) {
	t.Parallel()
	s := startSite(t, historyFlags(t)...)
	// Those who know one node go on asking an owner that has been replaced.
	roaming := dialAll(t, 3, s.urls, "variables", s.urls...)
	clients := slices.Concat(roaming, dialAll(t, 3, s.urls, "variables"))
	r := &recorder{t: t, start: time.Now(), answered: make([]int, len(clients))}
	ctx, stop := context.WithCancel(t.Context())
	var working sync.WaitGroup
	defer working.Wait()
	defer stop()
	for id, client := range clients {
		working.Go(func() { r.work(ctx, id, client) })
	}
	finishSeries := startSeries(t, s.urls...)

	for _, fault := range schedule(killOwner, freezeOwner, cutOwner, killLeader) {
		r.round.Add(1)
		r.awaitAnswers(len(clients))
		victim := fault.aim(s)
		fault.strike(s, victim)
		r.awaitAnswers(len(roaming))
		fault.heal(s, victim)
		r.awaitAnswers(len(clients))
	}
	stop()
	working.Wait()
	for round := range r.round.Load() + 1 {
		for i := range variablesPerFault {
			if _, ok := r.perform(0, clients[0], request{verb: get, name: variable(round, i)}, patience); !ok {
				t.Fatal("the last reads went unanswered")
			}
		}
	}
	finishSeries(s.conn)

	verdict, info := porcupine.CheckOperationsVerbose(registers, r.history, patience)
	t.Logf("%d faults, %d operations, %d of them unanswered writes: %s", r.round.Load(), len(r.history), r.maybes, verdict)
	if verdict != porcupine.Ok {
		picture := filepath.Join(t.ArtifactDir(), "history.html")
		check(t, porcupine.VisualizePath(registers, info, picture))
		t.Errorf("the history is not shown to be linearizable; go test -artifacts keeps %s", picture)
	}
}
