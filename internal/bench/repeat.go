package bench

import (
	"context"
	"sync"
	"sync/atomic"
)

// Step is one call that waits for its own effect.
type Step func(context.Context) error

// Repeat returns a workload with one caller for each step, who takes it again and again. It needs no Target.
func Repeat(name string, steps []Step) Workload {
	return Workload{Name: name, Unit: "call", Players: len(steps), Size: 1, run: func(r *run, ctx context.Context) error {
		var done atomic.Bool
		var callers sync.WaitGroup
		for _, step := range steps {
			callers.Go(func() {
				for !done.Load() {
					began := r.now()
					if err := step(ctx); err != nil {
						r.fail(err)
						return
					}
					r.delays.add(r.now() - began)
					r.count.Add(1)
				}
			})
		}
		defer callers.Wait()
		defer done.Store(true)
		return r.measure(ctx)
	}}
}
