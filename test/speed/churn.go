//go:build linux

package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/duovar/duovar/internal/bench"
)

var (
	churnTime = flag.Duration("churn", time.Hour, "how long players come and go")
	restTime  = flag.Duration("rest", 10*time.Minute, "how long to keep sampling after they have left")
)

// churn has new guests connect, pair, swap a message and leave, as fast as they can.
func churn(ctx context.Context) {
	const busySamples, restSamples = 10, 5
	ctx, stop := context.WithCancel(ctx)
	defer children.Wait()
	defer stop()
	s := setup{settings: loadLimits + "public_metrics: true\n"}.start(ctx)
	t := table{title: "Churn", columns: "Time | Phase | Matches so far | Resident MiB | Heap in use, MiB | Goroutines | Open files | Disk MiB"}
	began, matches := time.Now(), int64(0)
	sample := func(phase string) {
		response := must(http.Get(s.HTTP + "/metrics"))
		defer response.Body.Close()
		metrics := must(io.ReadAll(response.Body))
		memory, _ := s.memory()
		t.print(time.Since(began).Round(time.Second).String(), fmt.Sprintf("%s | %d | %.0f | %.0f | %.0f | %.0f | %.1f", phase, matches, memory,
			figure(metrics, "go_memstats_heap_inuse_bytes")/(1<<20), figure(metrics, "go_goroutines"), figure(metrics, "process_open_fds"), s.disk()))
	}
	sample("new")
	for range busySamples {
		o := bench.Defaults()
		o.WarmUp, o.Duration = 0, *churnTime/busySamples
		matches += must(workload("new").Run(ctx, s.players(), o)).Count
		sample("busy")
	}
	for range restSamples {
		select {
		case <-time.After(*restTime / restSamples):
			sample("all have left")
		case <-ctx.Done():
			return
		}
	}
}
