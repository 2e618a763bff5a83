package duovar_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/duovartest"
)

func TestMain(m *testing.M) {
	// Only the client's goroutines are judged here: the embedded NATS server keeps a few for the whole process.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/nats-io/nats-server/v2/server/ats.Register.func1"))
}

const (
	game      = "four in a row/☁"
	unlimited = "limits: {messages_per_second: 0, bytes_per_second: 0}"
)

// rig is a real server, and a deadline for everything that a test waits for.
type rig struct {
	*testing.T
	*duovartest.Server
	ctx context.Context
}

func start(t *testing.T, settings ...string) *rig {
	t.Parallel()
	server := duovartest.Start(t, duovartest.Settings(strings.Join(settings, "\n")))
	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
	t.Cleanup(cancel)
	return &rig{t, server, ctx}
}

func queueSettings(yaml string) string {
	return `games: {"` + game + `": {queues: {default: {` + yaml + `}}}}`
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) is(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got the error %v, want %v", err, want)
	}
}

func equal[T comparable](r *rig, got, want T) {
	r.Helper()
	if got != want {
		r.Fatalf("got %.200v, want %.200v", got, want)
	}
}

// later starts a call that blocks, and returns a function that waits for its result.
func later[T any](call func() (T, error)) func() (T, error) {
	once := sync.OnceValues(call)
	go func() { _, _ = once() }()
	return once
}

func second[T any](_ T, err error) error { return err }

// player is a client with a record of its statuses.
type player struct {
	*duovar.Client
	r        *rig
	statuses chan duovar.Status
}

func (r *rig) dial(url string, with ...duovar.Option) *player {
	r.Helper()
	p := &player{r: r, statuses: make(chan duovar.Status, 10_000)}
	var err error
	p.Client, err = duovar.Dial(r.ctx, url, game, append(with, duovar.WithStatus(func(s duovar.Status) { p.statuses <- s }))...)
	r.ok(err)
	r.Cleanup(p.Disconnect)
	return p
}

// hears skips to the next status of a kind.
func (p *player) hears(state duovar.State) duovar.Status {
	p.r.Helper()
	for {
		select {
		case s := <-p.statuses:
			if s.State == state {
				return s
			}
		case <-p.r.ctx.Done():
			p.r.Fatalf("the player was never told %q", state)
		}
	}
}

func (p *player) queue(with ...duovar.Option) func() (*duovar.Match, error) {
	return later(func() (*duovar.Match, error) { return p.Queue(p.r.ctx, with...) })
}

func (r *rig) matched(wait func() (*duovar.Match, error)) *duovar.Match {
	r.Helper()
	m, err := wait()
	r.ok(err)
	return m
}

func (r *rig) table(players ...*player) (matches []*duovar.Match) {
	r.Helper()
	var waits []func() (*duovar.Match, error)
	for _, p := range players {
		waits = append(waits, p.queue(duovar.WithSize(len(players))))
	}
	for _, wait := range waits {
		matches = append(matches, r.matched(wait))
	}
	return matches
}

func (r *rig) duel(a, b *player) (*duovar.Match, *duovar.Match) {
	r.Helper()
	matches := r.table(a, b)
	return matches[0], matches[1]
}

func (r *rig) receive(m *duovar.Match) duovar.Message {
	r.Helper()
	select {
	case message, open := <-m.Messages():
		if !open {
			r.Fatal("the match ended:", m.Err())
		}
		return message
	case <-r.ctx.Done():
		r.Fatal("no message came")
		panic("unreachable")
	}
}

func (r *rig) ends(m *duovar.Match, want error) {
	r.Helper()
	select {
	case message, open := <-m.Messages():
		if open {
			r.Fatalf("got the message %+v, want the end", message)
		}
		r.is(m.Err(), want)
	case <-r.ctx.Done():
		r.Fatal("the match did not end")
	}
}
