// Package gameserver lets a Go program host the matches of hand-off queues. It registers with duovar
// over NATS, keeps the lease, opens one room for each match and checks players' seat tokens.
// docs/handoff.md is the guide. Everything here is safe for concurrent use.
package gameserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/duovar/duovar/clients/wire"
)

const (
	// renewals is how often a lease is renewed within its length, so that some may be lost.
	renewals = 5
	// answerWait is how long a request waits before it counts as lost, and retryWait the pause after one that failed.
	answerWait, retryWait = time.Second, 100 * time.Millisecond
	// goodbyeWait is how long Shutdown tries to report the last rooms. The lease's lapse ends any others.
	goodbyeWait = 2 * time.Second
)

// Config describes a game server. Idle and Logger are optional.
type Config struct {
	Game string
	// Address is what players are told to connect to, in whatever form the game's clients expect.
	Address string
	// Capacity is how many rooms may be open at once, up to 3,000.
	Capacity int
	// Idle counts the rooms that are ready and empty. A server that has one is preferred.
	Idle func() int
	// Open makes a room ready for its players, within 3 s, or declines the match with an error.
	// It is called once however often duovar asks, each time on a goroutine of its own.
	Open   func(*Room) error
	Logger *slog.Logger
}

// Server is a registered game server.
type Server struct {
	config Config
	conn   *nats.Conn
	// id is new for each run, so that the matches of a run that crashed end with its lease.
	id       string
	orders   *nats.Subscription
	life     context.Context
	stop     context.CancelFunc
	renewing sync.WaitGroup
	hosting  sync.WaitGroup

	mu       sync.Mutex
	rooms    map[string]*Room
	keys     [][]byte
	draining bool
}

// Register returns once duovar knows the server, and keeps it known until [Server.Shutdown].
// conn needs admin rights, and should reconnect for ever. ctx bounds only this call.
func Register(ctx context.Context, conn *nats.Conn, config Config) (_ *Server, err error) {
	if config.Open == nil || config.Capacity < 1 {
		return nil, errors.New("a game server needs an Open function and a Capacity of at least 1")
	}
	s := &Server{config: config, conn: conn, id: rand.Text(), rooms: map[string]*Room{}}
	s.config.Logger = cmp.Or(config.Logger, slog.Default())
	s.life, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if s.orders, err = conn.Subscribe(wire.ServerSubject(config.Game, s.id), s.obey); err != nil {
		s.stop()
		return nil, err
	}
	var lease time.Duration
	err = persist(ctx, func() (err error) {
		if errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
			return wire.Errorf(wire.CodeForbidden, "connect to NATS with admin rights: %v", conn.LastError())
		}
		lease, err = s.renew(ctx)
		return err
	})
	if err != nil {
		s.halt()
		return nil, fmt.Errorf("registering with duovar: %w", err)
	}
	s.renewing.Go(func() { s.keepLease(lease / renewals) })
	return s, nil
}

// Shutdown takes no more matches and waits for the open rooms to finish. If ctx ends first, it finishes them.
func (s *Server) Shutdown(ctx context.Context) {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	_, _ = s.renew(s.life) // without it, duovar asks in vain and then turns to another server
	stop := context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, room := range s.rooms {
			room.Finish()
		}
		time.AfterFunc(goodbyeWait, s.stop)
	})
	defer stop()
	s.hosting.Wait()
	s.halt()
}

func (s *Server) halt() {
	_ = s.orders.Unsubscribe() // which fails only if the connection is closed
	s.stop()
	s.renewing.Wait()
}

func (s *Server) keepLease(interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ticker.C:
		case <-s.life.Done():
			return
		}
		_, err := s.renew(s.life)
		if err != nil && !failing && s.life.Err() == nil {
			s.config.Logger.Warn("cannot renew the lease with duovar; still trying", "error", err)
		}
		failing = err != nil
	}
}

// renew registers, and ends the rooms that duovar has given up.
func (s *Server) renew(ctx context.Context) (time.Duration, error) {
	request := wire.ServerRequest{Op: wire.OpRegister, Registration: wire.Registration{Address: s.config.Address}}
	if s.config.Idle != nil {
		request.Idle = s.config.Idle()
	}
	s.mu.Lock()
	if !s.draining {
		request.Capacity = s.config.Capacity
	}
	listed := maps.Clone(s.rooms)
	s.mu.Unlock()
	request.Matches = slices.Collect(maps.Keys(listed))

	lease, err := s.ask(ctx, request)
	if err != nil {
		return 0, err
	}
	for _, match := range lease.Release {
		if room := listed[match]; room != nil {
			room.end(ErrReleased)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = lease.Keys
	return time.Duration(lease.LeaseMS) * time.Millisecond, nil
}

// ask makes one request. A refusal is a *wire.Error.
func (s *Server) ask(ctx context.Context, request wire.ServerRequest) (*wire.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	request.Server = s.id
	reply, err := s.conn.RequestWithContext(ctx, wire.Subject(wire.PrivateRoot, s.config.Game, "request"), wire.Marshal(request))
	if err != nil {
		return nil, err
	}
	var answer struct {
		wire.Lease
		wire.Error
	}
	if err := wire.Unmarshal(reply.Data, &answer); err != nil {
		return nil, err
	}
	if answer.Code != "" {
		return nil, &answer.Error
	}
	return &answer.Lease, nil
}

// persist repeats a request until duovar has answered it, either way, or ctx ends. All three requests bear repeating.
func persist(ctx context.Context, request func() error) error {
	for {
		err := request()
		refusal, refused := errors.AsType[*wire.Error](err)
		if err == nil || refused && refusal.Code != wire.CodeUnavailable || errors.Is(err, nats.ErrConnectionClosed) {
			return err
		}
		select {
		case <-time.After(retryWait):
		case <-ctx.Done():
			return fmt.Errorf("%w (last: %w)", ctx.Err(), err)
		}
	}
}
