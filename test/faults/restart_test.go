//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/internal/natstest"
)

// line is players who wait, and suit nobody.
type line struct {
	t       *testing.T
	mu      sync.Mutex
	players []waiter
}

type waiter struct {
	ticket uint64
	// state is Queued, Reconnecting or Reconnected. returned is when a ticket was last confirmed after the latter.
	state    duovar.State
	returned time.Time
}

func joinLine(t *testing.T, count int, url string) *line {
	l := &line{t: t, players: make([]waiter, count)}
	together(t, count, func(i int) error {
		client, err := dial(t, url, "line", duovar.WithStatus(func(s duovar.Status) { l.note(i, s) }))
		if err == nil {
			go func() { _, _ = client.Queue(t.Context(), duovar.WithValue(fmt.Sprint(i))) }()
		}
		return err
	})
	l.await("tickets", func(w waiter) bool { return w.state == duovar.Queued })
	return l
}

func (l *line) note(i int, s duovar.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := &l.players[i]
	switch {
	case l.t.Context().Err() != nil, w.state == "" && s.State != duovar.Queued:
		return
	case w.state == "":
		w.ticket = s.Ticket
	case s.State == duovar.Displaced, s.State == duovar.Queued && s.Ticket != w.ticket:
		l.t.Errorf("the holder of ticket %d was told: %+v", w.ticket, s)
	case s.State == duovar.Queued && w.state == duovar.Reconnected:
		w.returned = time.Now()
	}
	w.state = s.State
}

func (l *line) await(what string, holds func(waiter) bool) {
	l.t.Helper()
	natstest.Await(l.t, what, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return !slices.ContainsFunc(l.players, func(w waiter) bool { return !holds(w) })
	})
}

// expectSameTickets waits until all have reconnected and been told their tickets, and returns when each was, in order.
func (l *line) expectSameTickets() (times []time.Time) {
	l.t.Helper()
	l.await("the line to return", func(w waiter) bool { return !w.returned.IsZero() })
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range l.players {
		times, l.players[i].returned = append(times, l.players[i].returned), time.Time{}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

func TestARestartUnderManyClients(t *testing.T) {
	t.Parallel()
	server, _ := serveAlone(t)
	// One address may have 2,000 connections.
	l := joinLine(t, sized(150, 1900), server.url())
	for _, end := range []struct {
		name string
		do   func()
	}{{"SIGKILL", server.kill}, {"SIGTERM", server.stop}} {
		end.do()
		start := time.Now()
		server.restart()
		times := l.expectSameTickets()
		after := func(i int) time.Duration { return times[i].Sub(start).Round(time.Millisecond) }
		t.Logf("%s: of %d players the first had their ticket again after %v, half after %v, all after %v", end.name, len(times), after(0), after(len(times)/2), after(len(times)-1))
	}
}

// A ping is answered at once, so its answer shows that the server has read the writes before it.
func TestAStopSavesPendingWritesFirst(t *testing.T) {
	t.Parallel()
	const writers, writes = 20, 100
	server, _ := serveAlone(t)
	ctx := patiently(t)
	together(t, writers, func(i int) error {
		conn, _, err := websocket.Dial(ctx, server.url()+"/v1/writes", nil)
		if err != nil {
			return err
		}
		t.Cleanup(func() { _ = conn.CloseNow() })
		exchange := func(last string, frames ...string) (err error) {
			for _, frame := range frames {
				if err := conn.Write(ctx, websocket.MessageText, []byte(frame)); err != nil {
					return err
				}
			}
			for frame := []byte{}; err == nil && !strings.Contains(string(frame), last); {
				_, frame, err = conn.Read(ctx)
			}
			return err
		}
		if err := exchange("welcome", `{"op":"hello"}`); err != nil {
			return err
		}
		return exchange("pong", append(slices.Repeat([]string{`{"op":"add","name":"shared.sum","by":1}`}, writes), `{"op":"ping","id":"pong"}`)...)
	})
	server.stop()
	server.restart()
	sum, err := dialOne(t, server.url(), "writes").Get(ctx, "shared.sum")
	if want := fmt.Sprint(writers * writes); string(sum.Value) != want {
		t.Errorf("the sum is %s (%v), want %s", sum.Value, err, want)
	}
}
