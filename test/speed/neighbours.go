//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/coder/websocket"

	"github.com/duovar/duovar/clients/wire"
)

// pestCommand is the argument that makes this program a bad client of the server that its parent started.
const pestCommand = "pest"

// pests each make one connection and misbehave until it ends, over and over.
var pests = []struct {
	name  string
	count int
	visit func(*pest) error
}{
	{"alone", 0, nil},
	{"flooders", 4, (*pest).flood},
	{"clients that never read", 4, (*pest).neverRead},
	{"half-open upgrades", 2000, (*pest).halfOpen},
	{"oversized frames", 4, (*pest).oversize},
	{"code guessers", 4, (*pest).guess},
}

func neighbours(ctx context.Context) {
	t := table{
		title:   "500 honest matches at 10 messages a second from each player, under the default limits",
		columns: "Beside | How many | p50 ms | p99 ms | Server peak MiB | Server cores | What the bad clients met",
	}
	for _, kind := range pests {
		t.row(ctx, kind.name, func(ctx context.Context) string {
			s := setup{}.start(ctx)
			bad := launch(ctx, must(os.Executable()), pestCommand, kind.name, s.WS)
			var met string
			bad.read(&met)
			o := lasting(9, s.pid) // with the warm-up, longer than upgrade_timeout
			o.Players = 1000
			r := must(workload("paced").Run(ctx, s.players(), o))
			check(bad.Process.Signal(syscall.SIGTERM))
			bad.read(&met)
			_, peak := s.memory()
			return fmt.Sprintf("%d | %.2f | %.2f | %.0f | %.2f | %s", kind.count, r.Delay.P50, r.Delay.P99, peak, r.Server.Cores, met)
		})
	}
}

// pest counts what befalls the bad clients.
type pest struct {
	url string
	mu  sync.Mutex
	met map[string]int
}

// stranger has a loopback address of its own, since limits are for each address.
var stranger = net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}

func bePest(name, url string) {
	runtime.GOMAXPROCS(1)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	p := &pest{url: url, met: map[string]int{}}
	for _, kind := range pests {
		for i := 0; kind.name == name && i < kind.count; i++ {
			go func() {
				// The pause is a network's round trip. Without it this would measure how the cores are shared.
				for ; ; time.Sleep(20 * time.Millisecond) {
					p.note("still open at the end", 1)
					p.note(ending(kind.visit(p)), 1)
					p.note("still open at the end", -1)
				}
			}()
		}
	}
	report := json.NewEncoder(os.Stdout)
	check(report.Encode("begun"))
	<-ctx.Done()
	p.mu.Lock()
	var counts []string
	for _, what := range slices.Sorted(maps.Keys(p.met)) {
		counts = append(counts, fmt.Sprintf("%s: %d", what, p.met[what]))
	}
	check(report.Encode(strings.Join(counts, ", ")))
}

func (p *pest) note(what string, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.met[what] += count
}

func ending(err error) string {
	if code := websocket.CloseStatus(err); code >= 0 {
		return fmt.Sprintf("closed with %d", code)
	} else if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return "could not connect"
	}
	return "disconnected"
}

// talk sends the first frames once and the last again and again, until the server ends the connection.
func (p *pest) talk(reads bool, pause time.Duration, frames ...string) error {
	ctx := context.Background()
	client := &http.Client{Transport: &http.Transport{DialContext: stranger.DialContext}}
	conn, _, err := websocket.Dial(ctx, p.url+"/v1/"+game, &websocket.DialOptions{HTTPClient: client})
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }()
	speak := func() (err error) {
		for i := 0; err == nil; i++ {
			err = conn.Write(ctx, websocket.MessageText, []byte(frames[min(i, len(frames)-1)]))
			time.Sleep(pause)
		}
		return err
	}
	if !reads {
		return speak()
	}
	go func() { _ = speak() }() // the reader learns why it ended
	for {
		_, frame, err := conn.Read(ctx)
		if err != nil {
			return err
		}
		var event struct{ Code string }
		if json.Unmarshal(frame, &event) == nil && event.Code != "" {
			p.note("`"+event.Code+"`", 1)
		}
	}
}

func (p *pest) flood() error { return p.talk(true, 0, `{"op":"add","name":"shared.flood","by":1}`) }

func (p *pest) guess() error {
	return p.talk(true, 5*time.Millisecond, `{"op":"join","code":"BCDFGHJK"}`)
}

func (p *pest) oversize() error { return p.talk(true, 0, oversized()) }

var oversized = sync.OnceValue(func() string { return `{"op":"send","data":` + text(8*wire.MaxFrame) + `}` })

// neverRead watches what it and the others write, which is megabytes a second, and stays inside its own rate.
func (p *pest) neverRead() error {
	return p.talk(false, 60*time.Millisecond, `{"op":"watch","prefix":"shared."}`, `{"op":"set","name":"shared.big","value":`+text(large)+`}`)
}

func (p *pest) halfOpen() error {
	conn, err := stranger.Dial("tcp", strings.TrimPrefix(p.url, "ws://"))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET /v1/"+game+" HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\n")
	answer, err := io.ReadAll(conn)
	if status := strings.Fields(string(answer)); len(status) > 1 {
		p.note("HTTP "+status[1], 1)
	}
	return err
}
