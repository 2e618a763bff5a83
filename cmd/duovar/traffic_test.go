package main

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	client "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/natstest"
)

var (
	matchCount = flag.Int("matches", 9, "how many matches play through each fault")
	killCount  = flag.Int("kills", 4, "how often a single server is killed under them")
)

// traffic is matches whose players send numbered messages, and fail the test on any that is lost, doubled or out of order.
type traffic struct {
	t     *testing.T
	urls  []string
	seats []*seat
	// pairs counts the matches made, each of which has a queue value of its own.
	pairs int
}

type seat struct{ sent, received atomic.Int64 }

func startTraffic(t *testing.T, urls ...string) *traffic {
	f := &traffic{t: t, urls: urls}
	stop := make(chan struct{})
	var playing sync.WaitGroup
	t.Cleanup(func() { close(stop); playing.Wait() })
	for range *matchCount {
		for _, match := range f.pair() {
			s := &seat{}
			f.seats = append(f.seats, s)
			playing.Go(func() { s.play(t, match, stop) })
		}
	}
	return f
}

// pair makes a match of two new players, who start on different nodes if there are several.
func (f *traffic) pair() (matches [2]*client.Match) {
	f.pairs++
	var pairing sync.WaitGroup
	for i := range matches {
		pairing.Go(func() {
			var err error
			url := f.urls[(f.pairs+i)%len(f.urls)]
			if matches[i], err = client.Pair(f.t.Context(), url, "game", client.WithURLs(f.urls...), client.WithValue(fmt.Sprint(f.pairs))); err != nil {
				f.t.Error(err)
			}
		})
	}
	if pairing.Wait(); f.t.Failed() {
		f.t.FailNow()
	}
	return matches
}

func (s *seat) play(t *testing.T, match *client.Match, stop <-chan struct{}) {
	defer match.Client().Disconnect()
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-stop:
			return
		case <-ticker.C:
			if match.Send(t.Context(), s.sent.Load()+1) == nil {
				s.sent.Add(1)
			}
		case message, open := <-match.Messages():
			if want := strconv.FormatInt(s.received.Add(1), 10); string(message.Data) != want {
				t.Errorf("match %s (open: %v, %v) got %+v, want message %s", match.ID, open, match.Err(), message, want)
				return
			}
		}
	}
}

// survive causes a fault, then waits until a new pair can be made and all that was sent meanwhile has arrived.
func (f *traffic) survive(name string, fault func()) {
	f.t.Helper()
	fault()
	start := time.Now()
	for _, match := range f.pair() {
		defer match.Client().Close()
	}
	paired := time.Since(start)
	var sent []int64
	for _, s := range f.seats {
		sent = append(sent, s.sent.Load())
	}
	for i, s := range f.seats {
		natstest.Await(f.t, "messages after "+name, func() bool { return s.received.Load() > sent[i^1] || f.t.Failed() })
	}
	f.t.Logf("%s: pairing again after %v, every match after %v", name, paired.Round(time.Millisecond), time.Since(start).Round(time.Millisecond))
}

func TestMatchesOutliveKillsOfTheirServer(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	server, url := serveFolder(t, data, "127.0.0.1:0")
	f := startTraffic(t, url)
	for range *killCount {
		f.survive("a kill and a restart", func() {
			_, _ = server.Process.Kill(), server.Wait()
			server, _ = serveFolder(t, data, strings.TrimPrefix(url, "ws://"))
		})
	}
}
