//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/natstest"
)

// sendInterval is each seat's pace, and so the shortest pause that can be seen.
const sendInterval = 100 * time.Millisecond

// traffic is matches whose seats send each other the numbers 1, 2, 3…
type traffic struct {
	t *testing.T
	// seats has the two of each match side by side.
	seats []*seat
	// probes are two players who pair after each fault.
	probes             []*duovar.Client
	quiet              chan struct{}
	sending, receiving sync.WaitGroup
}

type seat struct {
	match *duovar.Match

	mu                       sync.Mutex
	socket                   net.Conn
	sent, highest            int
	got                      map[int]bool
	doubled, reordered, gaps int
	heard                    time.Time
	pause                    time.Duration
}

func startTraffic(t *testing.T, matches int, urls ...string) *traffic {
	f := &traffic{t: t, seats: make([]*seat, 2*matches), quiet: make(chan struct{})}
	t.Cleanup(func() { f.sending.Wait(); f.receiving.Wait() })
	ctx := patiently(t)
	together(t, len(f.seats), func(i int) error {
		s, order := &seat{got: map[int]bool{}}, slices.Clone(urls)
		rand.Shuffle(len(order), reflect.Swapper(order))
		client, err := dial(t, order[0], "traffic", duovar.WithURLs(order...), duovar.WithHTTPClient(&http.Client{Transport: &http.Transport{DialContext: s.connect}}))
		if err == nil {
			s.match, err = client.Queue(ctx, duovar.WithValue(fmt.Sprint(i/2)))
		}
		f.seats[i], s.heard = s, time.Now()
		return err
	})
	for _, s := range f.seats {
		f.sending.Go(func() { f.send(s) })
		f.receiving.Go(s.receive)
	}
	f.probes = dialAll(t, 2, urls, "probe", urls...)
	f.survive("nothing is wrong", func() {})
	return f
}

func (s *seat) connect(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.socket = socket
	}
	return socket, err
}

// scatter drops most sockets, which sends their players to other nodes. Without it, a few faults
// would drive them all onto one, and later faults would miss them.
func (f *traffic) scatter() {
	f.t.Helper()
	f.survive("  two in three sockets drop", func() {
		for _, s := range f.seats {
			if rand.N(3) > 0 {
				_ = read(s, &s.socket).Close()
			}
		}
	})
}

func (f *traffic) send(s *seat) {
	ticker := time.NewTicker(sendInterval)
	defer ticker.Stop()
	for n := 1; s.match.Send(f.t.Context(), n) == nil; n++ {
		s.mu.Lock()
		s.sent = n
		s.mu.Unlock()
		select {
		case <-ticker.C:
		case <-f.quiet:
			return
		}
	}
}

func (s *seat) receive() {
	for message := range s.match.Messages() {
		var n int
		s.mu.Lock()
		switch {
		case message.Decode(&n) != nil:
			s.gaps++
		case s.got[n]:
			s.doubled++
		default:
			if s.got[n] = true; n < s.highest {
				s.reordered++
			}
		}
		s.highest, s.pause, s.heard = max(s.highest, n), max(s.pause, time.Since(s.heard)), time.Now()
		s.mu.Unlock()
	}
}

func read[T any](s *seat, field *T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *field
}

// survive causes a fault, then waits until a new pair has been made and every match flows again.
func (f *traffic) survive(name string, fault func()) {
	f.t.Helper()
	start := time.Now()
	fault()
	ctx := patiently(f.t)
	matches, err := queueBoth(ctx, f.probes[0], f.probes[1])
	check(f.t, err)
	paired := time.Since(start)
	together(f.t, 2, func(i int) error { return matches[i].Leave(ctx) })

	f.awaitArrival(1)
	var pauses []time.Duration
	for _, s := range f.seats {
		s.mu.Lock()
		pauses, s.pause = append(pauses, s.pause.Round(time.Millisecond)), 0
		s.mu.Unlock()
	}
	slices.Sort(pauses)
	f.t.Logf("%-34s paired after %-7v pause in a match: median %-7v longest %v", name+":", paired.Round(time.Millisecond), pauses[len(pauses)/2], pauses[len(pauses)-1])
}

// awaitArrival waits until each seat that still plays has had what was sent by now, and some more.
func (f *traffic) awaitArrival(more int) {
	f.t.Helper()
	var sent []int
	for _, s := range f.seats {
		sent = append(sent, read(s, &s.sent))
	}
	for i, s := range f.seats {
		natstest.Await(f.t, "messages in match "+s.match.ID, func() bool { return read(s, &s.highest) >= sent[i^1]+more || s.match.Err() != nil })
	}
}

// finish has one seat of each match leave, and requires that nothing went wrong before.
func (f *traffic) finish() {
	f.t.Helper()
	close(f.quiet)
	f.sending.Wait()
	f.awaitArrival(0)
	ctx := patiently(f.t)
	together(f.t, len(f.seats)/2, func(i int) error {
		if err := f.seats[2*i].match.Leave(ctx); err != nil {
			return err
		}
		select {
		case <-f.seats[2*i+1].match.Done():
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	f.receiving.Wait()

	var wrong struct{ lost, gaps, doubled, reordered, wronglyEnded int }
	none, sent := wrong, 0
	for i, s := range f.seats {
		sent += s.sent
		wrong.lost += f.seats[i^1].sent - len(s.got)
		wrong.gaps, wrong.doubled, wrong.reordered = wrong.gaps+s.gaps, wrong.doubled+s.doubled, wrong.reordered+s.reordered
		if !errors.Is(s.match.Err(), []error{duovar.ErrLeft, duovar.ErrOpponentLeft}[i%2]) {
			wrong.wronglyEnded++
			f.t.Logf("match %s ended for seat %d with: %v", s.match.ID, s.match.Seat, s.match.Err())
		}
	}
	if f.t.Logf("%d matches, %d messages: %+v", len(f.seats)/2, sent, wrong); wrong != none {
		f.t.Fail()
	}
}
