// Package gateway serves players' connections: it judges their heartbeats, relays their messages,
// and passes everything else to the owner until it is answered.
//
// It does no I/O and starts no goroutine. One lock guards it, and is never held for parsing
// or for a system call, which is where the time goes.
package gateway

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/relay"
	"github.com/duovar/duovar/internal/settings"
)

// Config is what a gateway takes from outside.
type Config struct {
	// ID is new for each run.
	ID       string
	Settings *settings.Settings
	Now      func() time.Time
	Seed     [32]byte
	Audience link.Audience
	// Wake, if set, is called under the lock when Outbox has something. It must not block.
	Wake func()
	// Follow, if set, subscribes to a subject and passes what arrives to Deliver.
	Follow func(subject string) (stop func())
}

// Gateway is safe for concurrent use.
type Gateway struct {
	config Config
	limits *settings.Limits
	start  time.Time

	mu    sync.Mutex
	clock heartbeat.Clock
	// now is for deadlines, and leaves out the server's pauses. wall is for rates, and does not.
	now, wall time.Duration
	random    *rand.ChaCha8
	keys      identity.Keys
	owner     ownerLink
	outbox    outbox
	// spareIntents is Outbox's alone, and needs no lock.
	spareIntents []link.Intent

	revocations uint64
	refusals    map[string]uint64
	hangUps     map[int]uint64

	lastConn        uint64
	byConn          map[uint64]*Session
	sessions        []*Session
	games           map[string]*game
	byMatch         map[string]*relay.Table
	tables          []*relay.Table
	guesses, floods byAddress
	// followed are the games whose beats at other gateways are wanted here.
	followed []*game

	// written are the sessions whose Conn needs a Flush.
	written []*Session
	frame   []byte
}

// game is what a gateway holds for one game while it has sessions of it.
type game struct {
	name     string
	sessions int
	players  map[string]*Session
	watches  watchIndex
	remoteBeats
}

// New returns a gateway that has yet to hear from an owner.
func New(config Config) *Gateway {
	return &Gateway{
		config: config, limits: &config.Settings.Limits, start: config.Now(), random: rand.NewChaCha8(config.Seed),
		byConn: map[uint64]*Session{}, games: map[string]*game{}, byMatch: map[string]*relay.Table{},
		refusals: map[string]uint64{}, hangUps: map[int]uint64{},
	}
}

func (g *Gateway) lock() {
	now := g.config.Now()
	g.mu.Lock()
	g.now, g.wall = g.clock.Read(now), now.Sub(g.start)
}

// unlockAndFlush ends a step, and sends each client all that the step wrote to it at once.
func (g *Gateway) unlockAndFlush() {
	conns := slices.Grow(make([]Conn, 0, 8), len(g.written))
	for _, s := range g.written {
		s.written, conns = false, append(conns, s.conn)
	}
	g.written = emptied(g.written)
	g.mu.Unlock()
	for _, conn := range conns {
		conn.Flush()
	}
}

// Tick sends beats and acts on deadlines. Call it every heartbeat.Tick.
func (g *Gateway) Tick() {
	g.lock()
	g.ping()
	// Going backwards lets a session or table be swapped out as it is visited.
	for i := len(g.sessions) - 1; i >= 0; i-- {
		g.sessions[i].tick()
	}
	joinable := g.ready()
	g.tables = slices.DeleteFunc(g.tables, func(t *relay.Table) bool {
		t.Tick(joinable)
		return g.dropIfSpent(t)
	})
	g.guesses.prune(g.wall)
	g.floods.prune(g.wall)
	start, stop := g.changeFollows()
	g.unlockAndFlush()
	g.follow(start, stop)
}

// Dismiss asks every client to reconnect, here or elsewhere. What they have already sent still takes effect.
func (g *Gateway) Dismiss(reason string) {
	g.lock()
	defer g.unlockAndFlush()
	// Closing all before settling any spares players the news that their opponent is offline.
	for _, s := range g.sessions {
		s.hangUp(wire.CloseRestart, reason)
	}
	for i := len(g.sessions) - 1; i >= 0; i-- {
		g.sessions[i].advance()
	}
}

// Ready reports whether an owner has answered lately.
func (g *Gateway) Ready() bool {
	g.lock()
	defer g.mu.Unlock()
	return g.ready()
}

func (g *Gateway) ready() bool { return g.keys != nil && g.now-g.owner.heardAt < link.Lease }

// Idle reports whether the owner has answered everything.
func (g *Gateway) Idle() bool {
	g.lock()
	defer g.mu.Unlock()
	return !slices.ContainsFunc(g.sessions, func(s *Session) bool { return len(s.pending) > 0 })
}
