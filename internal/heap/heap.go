// Package heap fits the garbage collector to the load.
//
// Go lets the heap grow to twice the live data before it collects. Players who sit in matches make
// little garbage, so most of that room would be wasted, while a rush of arrivals could use more.
package heap

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// Room is left for one interval's garbage: at least minRoom and minPercent of the live data,
	// and at most rushRoom or, if that is more, as much as the live data.
	interval          = time.Second
	minPercent        = 20
	minRoom, rushRoom = 6 << 20, 128 << 20
)

// Pace sets the collector's target until ctx ends. It leaves alone an operator's own GOGC.
func Pace(ctx context.Context) {
	runtime.MemProfileRate = 0 // a library turns it on, and nothing reads it
	if os.Getenv("GOGC") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for allocated := uint64(0); ctx.Err() == nil; <-ticker.C {
		metrics.Read(samples)
		value := func(i int) uint64 { return samples[i].Value.Uint64() }
		percent, release := plan(value(0)-allocated, value(1), value(2)+value(3))
		allocated = value(0)
		if debug.SetGCPercent(percent); release {
			debug.FreeOSMemory()
		}
	}
}

// plan returns the collector's percentage, and whether a rush has left memory behind.
func plan(garbage, live, held uint64) (percent int, release bool) {
	room := max(min(garbage, max(live, rushRoom)), live*minPercent/100, minRoom)
	return int(100 * room / max(live, minRoom)), garbage <= room && held > live+2*room
}
