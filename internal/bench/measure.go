package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"github.com/shirou/gopsutil/v4/process"
)

// Result is what one run measured. Figures that do not apply are 0.
type Result struct {
	Workload  string  `json:"workload"`
	Unit      string  `json:"unit"`
	Players   int     `json:"players"`
	Count     int64   `json:"count"`
	PerSecond float64 `json:"per_second,omitzero"`
	// Server needs Options.PID. A Driver that is busier than the server is the bottleneck.
	Server       CPU         `json:"server_cpu,omitzero"`
	Driver       CPU         `json:"driver_cpu,omitzero"`
	Delay        Percentiles `json:"delay_ms,omitzero"`
	KiBPerPlayer float64     `json:"kib_per_player,omitzero"`
	Lost         int64       `json:"lost"`
	Disordered   int64       `json:"disordered"`
}

// CPU is a process's user and system time during a run.
type CPU struct {
	MicrosEach float64 `json:"us_each"`
	Cores      float64 `json:"cores"`
}

// Percentiles are in milliseconds.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func (r Result) String() string {
	text := fmt.Sprintf("%s: %d players", r.Workload, r.Players)
	if r.PerSecond > 0 {
		text += fmt.Sprintf(", %.0f a second, %d lost", r.PerSecond, r.Lost)
	}
	if d := r.Delay; d.Max > 0 {
		text += fmt.Sprintf("\n  delay   p50 %.2f ms, p90 %.2f ms, p99 %.2f ms, max %.2f ms", d.P50, d.P90, d.P99, d.Max)
	}
	text += r.Server.line("server", r.Unit) + r.Driver.line("driver", r.Unit)
	if r.KiBPerPlayer != 0 {
		text += fmt.Sprintf("\n  memory  %.1f KiB per player", r.KiBPerPlayer)
	}
	return text
}

func (c CPU) line(who, unit string) string {
	if c.Cores == 0 {
		return ""
	}
	return fmt.Sprintf("\n  %s  %.1f µs of CPU per %s, %.2f cores", who, c.MicrosEach, unit, c.Cores)
}

// measure lets the load warm up, then takes its rate, cost and delays.
func (r *run) measure(ctx context.Context) error {
	driver, err := usageOf(os.Getpid())
	if err != nil {
		return err
	}
	r.pause(ctx, "warming up", r.WarmUp)
	r.delays.setOpen(true)
	began, count, serverCPU, driverCPU := r.now(), r.count.Load(), r.server.cpu(), driver.cpu()
	r.pause(ctx, "measuring", r.Duration)
	seconds := (r.now() - began).Seconds()
	count, serverCPU, driverCPU = r.count.Load()-count, r.server.cpu()-serverCPU, driver.cpu()-driverCPU
	r.delays.setOpen(false)
	if count == 0 {
		return fmt.Errorf("not one %s in %v", r.Unit, r.Duration)
	}
	r.result.Count, r.result.PerSecond = count, float64(count)/seconds
	r.result.Server = CPU{serverCPU * 1e6 / float64(count), serverCPU / seconds}
	r.result.Driver = CPU{driverCPU * 1e6 / float64(count), driverCPU / seconds}
	return errors.Join(r.server.err, driver.err)
}

// usage adds up some processes' figures and remembers a failure.
type usage struct {
	processes []*process.Process
	err       error
}

// usageOf ignores a process id of 0.
func usageOf(pids ...int) (*usage, error) {
	u := &usage{}
	for _, pid := range pids {
		if pid == 0 {
			continue
		}
		p, err := process.NewProcess(int32(pid))
		if err != nil {
			return nil, fmt.Errorf("cannot measure process %d, which must run on this machine: %w", pid, err)
		}
		u.processes = append(u.processes, p)
	}
	return u, nil
}

func (u *usage) cpu() (seconds float64) {
	for _, p := range u.processes {
		if times, err := p.Times(); err != nil {
			u.err = err
		} else {
			seconds += times.User + times.System
		}
	}
	return seconds
}

func (u *usage) resident() (kib float64) {
	for _, p := range u.processes {
		if memory, err := p.MemoryInfo(); err != nil {
			u.err = err
		} else {
			kib += float64(memory.RSS) / 1024
		}
	}
	return kib
}

// delays gathers durations while it is open.
type delays struct {
	mu        sync.Mutex
	open      bool
	histogram *hdrhistogram.Histogram
}

func (d *delays) setOpen(open bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open = open; open {
		d.histogram = hdrhistogram.New(1, time.Hour.Microseconds(), 3)
	}
}

func (d *delays) add(delay time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open {
		_ = d.histogram.RecordValue(delay.Microseconds())
	}
}

func (d *delays) percentiles() Percentiles {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.histogram == nil {
		return Percentiles{}
	}
	at := func(p float64) float64 { return float64(d.histogram.ValueAtPercentile(p)) / 1000 }
	return Percentiles{at(50), at(90), at(99), at(100)}
}
