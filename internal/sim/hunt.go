package sim

import (
	"context"
	"sync"
	"sync/atomic"
)

// Totals sum up a hunt.
type Totals struct {
	Seeds int
	// Hours are simulated player-hours.
	Hours                     float64
	Matches, Messages, Faults int
	// Failures are in the order found.
	Failures []*Failure
}

// Hunt runs count seeds from first, or with a count of 0 until ctx ends. It stops early once it has enough failures.
func Hunt(ctx context.Context, first, count uint64, workers, enough int) (totals Totals) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var taken atomic.Uint64
	var mu sync.Mutex
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil {
				n := taken.Add(1)
				if count > 0 && n > count {
					return
				}
				outcome := Run(first + n - 1)
				mu.Lock()
				if totals.add(outcome); len(totals.Failures) >= enough {
					stop()
				}
				mu.Unlock()
			}
		})
	}
	running.Wait()
	return totals
}

func (t *Totals) add(o Outcome) {
	t.Seeds++
	t.Hours += o.Played.Hours()
	t.Matches += o.Matches
	t.Messages += o.Messages
	t.Faults += o.Faults
	if o.Failure != nil {
		t.Failures = append(t.Failures, o.Failure)
	}
}
