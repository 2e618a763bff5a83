//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/duovar/duovar/internal/bench"
)

const (
	// Sizes in bytes.
	small, large = 64, 48_000
	// many is a number of callers.
	many = 32
	// brief is the length in seconds of one measurement.
	brief = 0.45

	// unlimited lets one connection send large inputs, and make rooms, as fast as it can.
	unlimited = loadLimits + "  bytes_per_second: 0\n  rooms_per_game: 0\ngames:\n  " + game + `:
    queues:
      default: {input_delay: 0}
      ranked: {rating: {start: 10, growth: 1, max: 20}}
      hosted: {hand_off: true}
`
	breadthColumns = "Feature | One caller, p50 ms | p99 ms | Callers | Calls a second | Server µs a call | Driver µs a call"
)

// text is a JSON string of so many bytes.
func text(size int) string { return `"` + strings.Repeat("x", size-2) + `"` }

// oneThenMany fills breadthColumns.
func oneThenMany(callers int, measure func(callers int) bench.Result) string {
	one, all := measure(1), measure(callers)
	return fmt.Sprintf("%.2f | %.2f | %d | %.0f | %.0f | %.0f", one.Delay.P50, one.Delay.P99, callers, all.PerSecond, all.Server.MicrosEach, all.Driver.MicrosEach)
}

// repeat measures the steps that prepare returns, one for each caller.
func repeat(ctx context.Context, s server, callers int, prepare func(caller int) bench.Step) string {
	var steps []bench.Step
	return oneThenMany(callers, func(callers int) bench.Result {
		for len(steps) < callers {
			steps = append(steps, prepare(len(steps)))
		}
		return must(bench.Repeat("calls", steps).Run(ctx, nil, lasting(brief, s.pid)))
	})
}

func breadth(ctx context.Context) {
	goClient(ctx)
	javaScript(ctx)
	plainProtocols(ctx)
	commandLine(ctx)
}

func goClient(ctx context.Context) {
	t := table{title: "The Go client", columns: breadthColumns}
	for _, f := range features {
		for _, size := range f.sizes {
			for _, through := range []string{"WebSocket", "TLS", "NATS"} {
				t.row(ctx, fmt.Sprintf(f.name+": Go, %s", size, through), func(ctx context.Context) string {
					s := setup{settings: unlimited, tls: through == "TLS"}.start(ctx)
					if f.scene != nil {
						f.scene(caller{ctx: ctx, server: s, size: size})
					}
					return repeat(ctx, s, f.callers, func(i int) bench.Step {
						return f.prepare(caller{ctx: ctx, server: s, overNATS: through == "NATS", number: i, size: size})
					})
				})
			}
		}
	}
}

// javaScript has client.js take the steps of the same names.
func javaScript(ctx context.Context) {
	t := table{title: "The JavaScript client, in Node", columns: breadthColumns}
	for _, f := range features {
		for _, size := range f.sizes {
			for _, through := range []string{"WebSocket", "TLS"} {
				t.row(ctx, fmt.Sprintf(f.name+": JavaScript, %s", size, through), func(ctx context.Context) string {
					s := setup{settings: unlimited, tls: through == "TLS"}.start(ctx)
					if f.scene != nil {
						f.scene(caller{ctx: ctx, server: s, size: size})
					}
					cpu := func() float64 {
						times := must(must(process.NewProcess(int32(s.pid))).Times())
						return times.User + times.System
					}
					o := lasting(brief, 0)
					node := launch(ctx, "node", source+"/test/speed/client.js", s.WS, game, f.name, strconv.Itoa(size), strconv.Itoa(f.callers), fmt.Sprint(o.Duration.Milliseconds()))
					return oneThenMany(f.callers, func(int) (r bench.Result) {
						node.read(&r)
						before := cpu()
						node.read(&r)
						r.Server.MicrosEach = (cpu() - before) * 1e6 / float64(r.Count)
						return r
					})
				})
			}
		}
	}
}

func plainProtocols(ctx context.Context) {
	t := table{title: "Without a client library", columns: breadthColumns}
	for _, size := range []int{small, large} {
		for _, through := range []string{"WebSocket", "TLS", "Scratch", "Scratch, TLS"} {
			t.row(ctx, fmt.Sprintf("relay %d bytes: %s", size, through), func(ctx context.Context) string {
				s := setup{settings: unlimited, tls: strings.HasSuffix(through, "TLS")}.start(ctx)
				w, target := workload("saturated"), bench.Target(s.players())
				if strings.HasPrefix(through, "Scratch") {
					w, target = workload("scratch-saturated"), bench.Scratch{URL: s.WS}
					w.Size = 2
				}
				return oneThenMany(many, func(callers int) bench.Result {
					o := lasting(brief, s.pid)
					o.Players, o.Payload = 2*callers, size
					return must(w.Run(ctx, target, o))
				})
			})
		}
		set := `{"op":"set","name":"shared.x","value":` + text(size) + `}`
		for _, call := range [][2]string{{"set", set}, {"get", `{"op":"get","name":"shared.x"}`}} {
			t.row(ctx, fmt.Sprintf("%s %d bytes: NATS request", call[0], size), func(ctx context.Context) string {
				s := setup{}.start(ctx)
				conn := s.admin(ctx)
				check(request(ctx, conn, set))
				return repeat(ctx, s, many, func(int) bench.Step {
					return func(ctx context.Context) error { return request(ctx, conn, call[1]) }
				})
			})
		}
	}
	t.row(ctx, "pair two projects: Scratch", func(ctx context.Context) string {
		s := setup{settings: unlimited}.start(ctx)
		return repeat(ctx, s, many, func(caller int) bench.Step { return pairProjects(ctx, s, caller) })
	})
}

func commandLine(ctx context.Context) {
	t := table{title: "The command line, with the start of the process", columns: "Command | Median of three, ms"}
	row := func(name string, variables int, do func(context.Context, server) error) {
		t.row(ctx, name+": command line", func(ctx context.Context) string {
			s := setup{settings: unlimited}.start(ctx)
			fill(ctx, s.admin(ctx), variables)
			once := func() float64 { return 1000 * seconds(func() { check(do(ctx, s)) }) }
			a, b, c := once(), once(), once()
			return fmt.Sprintf("%.0f", max(min(a, b), min(max(a, b), c)))
		})
	}
	client := func(args ...string) func(context.Context, server) error {
		return func(ctx context.Context, s server) error {
			return execute(ctx, append([]string{program, args[0], "--url", s.WS}, args[1:]...)...)
		}
	}
	for _, size := range []int{small, large} {
		row(fmt.Sprintf("var set, %d bytes", size), 0, client("var", "set", game, "shared.x", text(size)))
	}
	row("var get", 1000, client("var", "get", game, "shared.many.0"))
	for _, count := range []int{1000, 50_000} {
		row(fmt.Sprint("var list, of ", count), count, client("var", "list", game, "shared."))
		row(fmt.Sprint("watch, first values of ", count), count, func(ctx context.Context, s server) (err error) {
			watch := launch(ctx, program, "watch", game, "shared.", "--url", s.WS)
			for i := 0; i < count && err == nil; i++ {
				_, err = watch.lines.ReadBytes('\n')
			}
			return err
		})
		row(fmt.Sprint("backup and restore, of ", count), count, func(ctx context.Context, s server) error {
			check(execute(ctx, program, "backup", temp+"/backup", "--data", s.Data))
			return execute(ctx, program, "restore", temp+"/backup", "--data", must(os.MkdirTemp(temp, "restored-")))
		})
	}
	row("play, two who meet and leave", 0, func(ctx context.Context, s server) error {
		return together(2, func(int) error { return client("play", game, "--linger", "0s")(ctx, s) })
	})
	row("serve, on a new folder", 0, func(ctx context.Context, _ server) error { setup{}.start(ctx); return nil })
	all := must(filepath.Glob(source + "/docs/scenarios/*.duo"))
	for _, files := range [][]string{{source + "/docs/scenarios/pairing.duo"}, all} {
		row(fmt.Sprint("test, scenarios: ", len(files)), 0, func(ctx context.Context, _ server) error {
			return execute(ctx, append([]string{program, "test"}, files...)...)
		})
	}
}
