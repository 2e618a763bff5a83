//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/internal/bench"
	"github.com/duovar/duovar/internal/cluster"
)

func growth(ctx context.Context) {
	connections(ctx)
	variables(ctx)
	cores(ctx)
	slowDisk(ctx)
	nodes(ctx)
}

func connections(ctx context.Context) {
	t := table{title: "More connections", columns: "Load | " + loadColumns}
	for _, load := range [][2]string{{"open", "pairing"}, {"saturated", "messages, saturated"}, {"paced", "messages, 2 a second from each"}} {
		for _, players := range []int{1000, 10_000} {
			t.row(ctx, fmt.Sprintf("%s, %d connections", load[1], players), func(ctx context.Context) string {
				s := setup{settings: loadLimits}.start(ctx)
				o := lasting(4, s.pid)
				o.Players, o.Rate, o.WarmUp = players, 2, o.Duration*3/4
				return loadCells(must(workload(load[0]).Run(ctx, s.players(), o)))
			})
		}
	}
}

// roomy has room for a million variables besides the server's own.
const roomy = loadLimits + "  game: {variables: 0}\n  unlisted: {variables: 0}\n"

func variables(ctx context.Context) {
	t := table{
		title:   "More variables: random ones over NATS, from 32 callers",
		columns: "Store | Gets a second | Server µs a get | Sets a second | Server µs a set | Set p99 ms | MiB | Peak MiB | Disk MiB | Backup s | Start-up after a kill, s | MiB after it",
	}
	for _, count := range []int{1000, 1_000_000} {
		t.row(ctx, fmt.Sprint(count, " variables"), func(ctx context.Context) string {
			firstRun, kill := context.WithCancel(ctx)
			defer kill()
			s := setup{settings: roomy}.start(firstRun)
			conn := s.admin(ctx)
			fill(ctx, conn, count)
			random := func(format string) bench.Result {
				step := func(ctx context.Context) error { return request(ctx, conn, fmt.Sprintf(format, rand.N(count))) }
				return must(bench.Repeat("variables", slices.Repeat([]bench.Step{step}, many)).Run(ctx, nil, lasting(2, s.pid)))
			}
			get, set := random(`{"op":"get","name":"shared.many.%d"}`), random(`{"op":"set","name":"shared.many.%d","value":1}`)
			memory, peak := s.memory()
			disk := s.disk()
			backup := seconds(func() { check(execute(ctx, program, "backup", temp+"/backup", "--data", s.Data)) })
			kill()
			children.Wait()
			start := seconds(func() { s = setup{settings: roomy, data: s.Data}.start(ctx) })
			check(request(ctx, s.admin(ctx), fmt.Sprintf(`{"op":"get","name":"shared.many.%d"}`, count-1)))
			after, _ := s.memory()
			return fmt.Sprintf("%.0f | %.1f | %.0f | %.1f | %.2f | %.0f | %.0f | %.1f | %.2f | %.2f | %.0f", get.PerSecond, get.Server.MicrosEach,
				set.PerSecond, set.Server.MicrosEach, set.Delay.P99, memory, peak, disk, backup, start, after)
		})
	}
}

func seconds(do func()) float64 {
	began := time.Now()
	do()
	return time.Since(began).Seconds()
}

func request(ctx context.Context, conn *nats.Conn, frame string) error {
	answer, err := conn.RequestWithContext(ctx, wire.Subject(wire.PrivateRoot, game, "request"), []byte(frame))
	if err == nil && !bytes.HasPrefix(answer.Data, []byte(`{"ev":"ok"`)) {
		err = fmt.Errorf("refused: %s", answer.Data)
	}
	return err
}

// fill sets shared.many.0 and so on. The count is a multiple of 1,000.
func fill(ctx context.Context, conn *nats.Conn, count int) {
	const writers, batch = 10, 100
	check(together(writers, func(writer int) (err error) {
		ops := make([]string, batch)
		for first := writer * batch; first < count && err == nil; first += writers * batch {
			for i := range ops {
				ops[i] = fmt.Sprintf(`{"op":"set","name":"shared.many.%d","value":%[1]d}`, first+i)
			}
			err = request(ctx, conn, `{"op":"txn","ops":[`+strings.Join(ops, ",")+`]}`)
		}
		return err
	}))
}

// cores also relays large JSON, which costs the server more than the driver. Only then can it take over half of the machine.
func cores(ctx context.Context) {
	t := table{title: "One game's relay, saturated, on one core and on two", columns: "Load | " + loadColumns}
	for _, payload := range []int{small, 16_000} {
		for _, threads := range []string{"GOMAXPROCS=1", "GOMAXPROCS=2"} {
			t.row(ctx, fmt.Sprintf("JSON of %d bytes, %s", payload, threads), func(ctx context.Context) string {
				s := setup{settings: unlimited, under: []string{"env", threads}}.start(ctx)
				o := lasting(3, s.pid)
				o.Players, o.Payload = 400, payload
				return loadCells(must(workload("saturated").Run(ctx, bench.Duovar{URL: s.WS, Game: game, Text: true}, o)))
			})
		}
	}
}

// slowDisk has strace hold up each fsync. Its filter lets other system calls pass without a stop.
func slowDisk(ctx context.Context) {
	t := table{title: "Pairing with a slow disk", columns: "Load | " + loadColumns + " | Slowed fsyncs"}
	for _, players := range []int{200, 2000} {
		for _, disk := range []string{"normal fsync", "fsync 5 ms slower"} {
			t.row(ctx, fmt.Sprintf("%d players, %s", players, disk), func(ctx context.Context) string {
				u, trace := setup{settings: loadLimits}, write("trace", "")
				if disk != "normal fsync" {
					u.under = []string{"strace", "--daemonize", "--follow-forks", "--seccomp-bpf", "--output", trace,
						"--trace=fsync,fdatasync", "--signal=none", "--inject=fsync,fdatasync:delay_exit=5ms"}
				}
				s := u.start(ctx)
				o := lasting(3, s.pid)
				o.Players = players
				r := must(workload("open").Run(ctx, s.players(), o))
				slowed := bytes.Count(must(os.ReadFile(trace)), []byte("(DELAYED)"))
				if u.under != nil && slowed < 10 {
					check(fmt.Errorf("strace slowed only %d calls", slowed))
				}
				return fmt.Sprint(loadCells(r), " | ", slowed)
			})
		}
	}
}

// spread seats a table's players on a cluster's nodes.
type spread struct {
	nodes []cluster.Process
	apart int
}

func (s spread) Connect(ctx context.Context, at bench.Seating, to bench.Listener) (bench.Player, error) {
	at.Run += uint32(at.Table) // so that only these two can meet
	return bench.Duovar{URL: s.nodes[(at.Table+at.Seat*s.apart)%len(s.nodes)].URL, Game: game}.Connect(ctx, at, to)
}

func nodes(ctx context.Context) {
	t := table{title: "Messages in a cluster: the server is two nodes and three NATS servers", columns: "Load | " + loadColumns}
	for _, players := range []int{10, 1000} {
		for apart, where := range []string{"the same node", "different nodes"} {
			t.row(ctx, fmt.Sprintf("%d players, opponents on %s", players, where), func(ctx context.Context) string {
				c := must(cluster.Start(ctx, cluster.Config{Program: program, Folder: must(os.MkdirTemp(temp, "cluster-")), Nodes: 2}))
				defer c.Stop()
				o := lasting(3, 0)
				for _, process := range slices.Concat(c.Servers, c.Nodes) {
					o.MorePIDs = append(o.MorePIDs, process.PID)
				}
				o.Players = players
				return loadCells(must(workload("paced").Run(ctx, spread{c.Nodes, apart}, o)))
			})
		}
	}
}
