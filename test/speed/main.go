//go:build linux

// Speed times duovar's features on real server processes, and prints Markdown tables:
//
//	go run ./test/speed [flags] [neighbours] [growth] [breadth] [churn]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/duovar/duovar/internal/bench"
)

var (
	pattern = flag.String("rows", "", "measure only the rows whose names match this `regexp`")
	pace    = flag.Float64("pace", 1, "multiplies the length of each measurement")
	limit   = flag.Duration("limit", 15*time.Minute, "give up after this long, not counting churn")
	parts   = map[string]func(context.Context){"neighbours": neighbours, "growth": growth, "breadth": breadth, "churn": churn}

	failures int
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.Arg(0) == pestCommand {
		bePest(flag.Arg(1), flag.Arg(2))
		return
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"neighbours", "growth", "breadth"}
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("there is no part %q: give any flags, then any of neighbours, growth, breadth and churn", name)
		} else if name == "churn" {
			*limit += *churnTime + *restTime
		}
	}
	if _, err := regexp.Compile(*pattern); err != nil {
		log.Fatal("-rows: ", err)
	}
	if err := try(func() { runParts(names) }); err != nil {
		log.Fatal(err)
	} else if failures > 0 {
		log.Fatal(failures, " rows failed")
	}
}

func runParts(names []string) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, *limit, fmt.Errorf("stopped at the -limit of %v", *limit))
	defer cancel()
	temp = must(os.MkdirTemp("", "duovar-speed-"))
	defer os.RemoveAll(temp)
	prepare(ctx)
	for _, name := range names {
		began := time.Now()
		parts[name](ctx)
		check(context.Cause(ctx))
		log.Printf("%s took %.0f s", name, time.Since(began).Seconds())
	}
}

// check abandons the row that is being measured. Only the main goroutine may call it.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// try returns what a check in do has found.
func try(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			panic(cause)
		case error:
			err = cause
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}

// table is printed a row at a time, so that an interrupted run keeps its figures.
type table struct {
	title, columns string
	begun          bool
}

// row prints the cells that measure returns. All that it starts must end with its context.
func (t *table) row(ctx context.Context, name string, measure func(context.Context) string) {
	if wanted, _ := regexp.MatchString(*pattern, name); !wanted || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var cells string
	if err := try(func() { cells = measure(ctx) }); err != nil {
		failures++
		cells = "FAILED: " + strings.Join(strings.Fields(err.Error()), " ")
	}
	cancel()
	children.Wait()
	t.print(name, cells)
}

func (t *table) print(name, cells string) {
	if !t.begun {
		t.begun = true
		fmt.Printf("\n### %s\n\n| %s |\n|---|%s\n", t.title, t.columns, strings.Repeat("--:|", strings.Count(t.columns, "|")))
	}
	fmt.Printf("| %s | %s |\n", name, cells)
}

// lasting returns options for a measurement of so many seconds, after a third as long to warm up.
func lasting(seconds float64, pid int) bench.Options {
	o := bench.Defaults()
	o.Duration = time.Duration(seconds * *pace * float64(time.Second))
	o.WarmUp, o.PID = o.Duration/3, pid
	return o
}

func workload(name string) bench.Workload { return must(bench.Find([]string{name}))[0] }

const loadColumns = "A second | p50 ms | p99 ms | Server µs each | Server cores | Driver cores"

func loadCells(r bench.Result) string {
	return fmt.Sprintf("%.0f | %.2f | %.2f | %.1f | %.2f | %.2f", r.PerSecond, r.Delay.P50, r.Delay.P99, r.Server.MicrosEach, r.Server.Cores, r.Driver.Cores)
}
