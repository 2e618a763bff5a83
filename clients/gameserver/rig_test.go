package gameserver_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/gameserver"
	duovar "github.com/duovar/duovar/clients/go"
	"github.com/duovar/duovar/duovartest"
	"github.com/duovar/duovar/internal/broker"
)

const game = "v1.0 arena"

// TestMain lets the test binary be a game server that says when it is registered and asked, and never answers.
func TestMain(m *testing.M) {
	url := os.Getenv("HANGING_SERVER_URL")
	if url == "" {
		os.Exit(m.Run())
	}
	conn, err := broker.Remote{URL: url, NKey: os.Getenv("HANGING_SERVER_KEY")}.Connect()
	if err == nil {
		_, err = gameserver.Register(context.Background(), conn, gameserver.Config{
			Game: game, Address: "hanging", Capacity: 1, Idle: func() int { return 1 },
			Open: func(room *gameserver.Room) error { fmt.Println(room.Match); select {} },
		})
	}
	if err != nil {
		panic(err)
	}
	fmt.Println("registered")
	_, _ = os.Stdin.Read(make([]byte, 1)) // until the test ends
}

type rig struct {
	*duovartest.Server
	t    *testing.T
	ctx  context.Context
	game string
}

func start(t *testing.T) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return &rig{duovartest.Start(t, duovartest.Settings("games: {"+game+": {queues: {default: {hand_off: true, grace: 2s}}}}")), t, ctx, game}
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// line is a way to NATS that can be cut.
type line struct{ cut atomic.Bool }

func (l *line) Dial(network, address string) (net.Conn, error) {
	if l.cut.Load() {
		return nil, net.ErrClosed
	}
	return net.Dial(network, address)
}

func (r *rig) connect(key string, with ...nats.Option) *nats.Conn {
	conn, err := broker.Remote{URL: r.NATSURL, NKey: key}.Connect(append(with, nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))...)
	r.check(err)
	r.t.Cleanup(conn.Close)
	return conn
}

// host is a game server that shows each room that it is asked to open.
type host struct {
	*gameserver.Server
	conn  *nats.Conn
	line  line
	rooms chan *gameserver.Room
}

func (r *rig) host(config gameserver.Config) *host {
	h := &host{rooms: make(chan *gameserver.Room, 100)}
	h.conn = r.connect(r.AdminKey, nats.SetCustomDialer(&h.line))
	open := config.Open
	config.Game, config.Capacity, config.Logger = game, max(config.Capacity, 1), slog.New(slog.NewTextHandler(r.t.Output(), nil))
	config.Open = func(room *gameserver.Room) error {
		if h.rooms <- room; open != nil {
			return open(room)
		}
		return nil
	}
	var err error
	h.Server, err = gameserver.Register(r.ctx, h.conn, config)
	r.check(err)
	r.t.Cleanup(func() { h.Shutdown(r.t.Context()) })
	return h
}

func (r *rig) dial(with ...duovar.Option) *duovar.Client {
	client, err := duovar.Dial(r.ctx, r.URL, r.game, with...)
	r.check(err)
	r.t.Cleanup(client.Disconnect)
	return client
}

// seeker is a player who is in line.
type seeker struct {
	*duovar.Client
	ticket   uint64
	statuses chan duovar.Status
	match    chan *duovar.Match
}

func (r *rig) queue(with ...duovar.Option) *seeker {
	s := &seeker{statuses: make(chan duovar.Status, 1000), match: make(chan *duovar.Match, 1)}
	s.Client = r.dial(append(with, duovar.WithStatus(func(status duovar.Status) { s.statuses <- status }))...)
	go func() {
		if match, err := s.Queue(r.ctx); err == nil {
			s.match <- match
		}
	}()
	s.ticket = r.status(s, duovar.Queued).Ticket
	return s
}

func (r *rig) status(s *seeker, state duovar.State) duovar.Status {
	r.t.Helper()
	for {
		if status := next(r, s.statuses); status.State == state {
			return status
		}
	}
}

func (r *rig) pair(with ...duovar.Option) (*duovar.Match, *duovar.Match) {
	r.t.Helper()
	a, b := r.queue(with...), r.queue(with...)
	return next(r, a.match), next(r, b.match)
}

func next[T any](r *rig, from <-chan T) (item T) {
	r.t.Helper()
	select {
	case item = <-from:
	case <-r.ctx.Done():
		r.t.Fatalf("gave up waiting on a %T", from)
	}
	return item
}
