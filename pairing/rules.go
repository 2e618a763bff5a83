// Package pairing is duovar's protocol: players draw tickets (line.go), tickets fill tables
// (table.go), a table is confirmed by a handshake (offer.go) and becomes a match (match.go).
//
// It does no I/O and starts no goroutine. A step is one method call followed by Settle, and its
// results are changes to the store and Effects. The store holds all that outlives a restart (record.go).
package pairing

import (
	"math/rand/v2"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/tidwall/btree"
)

// Config is what the rules take from outside.
type Config struct {
	Store    *cloudvar.Store
	Settings func(game, queue string) Settings
	Random   *rand.ChaCha8
	// Wall is the time of day, for variables that expire. Deadlines go by Advance.
	Wall func() time.Time
	// Admit may refuse a game one more queue, since a queue's counter is kept for good.
	Admit func(game, queue string) *wire.Error
	// MaxRooms caps a game's rooms. 0 is no cap.
	MaxRooms int
}

// Effect is something that the caller must pass on once the step's changes are saved.
type Effect struct {
	Kind  EffectKind
	To    *Player
	Event wire.Event
	Match *Match
	// Notice is set if Event says that To has lost their place.
	Notice *Notice
	// Server is the game server that a Place or Release is for.
	Server string
}

// EffectKind says what to do with an Effect.
type EffectKind int

// The kinds of effect.
const (
	// Tell gives Event to To.
	Tell EffectKind = iota
	// Reseat shows To the seats of Match again.
	Reseat
	// Started and Ended announce Match to back ends.
	Started
	Ended
	// Place asks Server for a room for Match, and Release takes that back.
	Place
	Release
)

// Rules holds the players, lines, rooms and matches of all games.
type Rules struct {
	Config
	now     time.Duration
	games   map[string]*game
	alarms  alarms
	effects []Effect

	unsettled   worklist[*queue]
	moving      worklist[*queue]
	unpublished worklist[publisher]
	unsaved     worklist[saver]
}

type game struct {
	name    string
	online  int
	players map[string]*Player
	queues  map[string]*queue
	matches map[string]*Match
	rooms   map[string]*room // by code
	lobby   *btree.BTreeG[*room]
	servers []*server
	// lastRoom is the newest room's number.
	lastRoom uint64
}

// New returns rules with nobody in them. Recover brings back what the store holds.
func New(config Config) *Rules {
	return &Rules{Config: config, games: map[string]*game{}, alarms: newAlarms()}
}

// Advance sets the time of the steps that follow.
func (r *Rules) Advance(now time.Duration) { r.now = now }

// Tick is the step that acts on deadlines and tells the line where it stands.
func (r *Rules) Tick() {
	for due := r.alarms.due(r.now); due != nil; due = r.alarms.due(r.now) {
		due.ring(r)
	}
	r.fillTables()
	r.tellLines()
}

// Settle ends a step: it forms the tables that have become possible, and returns the
// effects, which are valid until the next step.
func (r *Rules) Settle() []Effect {
	r.fillTables()
	effects := r.effects
	r.effects = r.effects[:0]
	return effects
}

func (r *Rules) tell(p *Player, event wire.Event) {
	r.effects = append(r.effects, Effect{To: p, Event: event})
}

func (r *Rules) game(name string) *game {
	g := r.games[name]
	if g == nil {
		g = &game{
			name: name, players: map[string]*Player{}, queues: map[string]*queue{},
			matches: map[string]*Match{}, rooms: map[string]*room{},
			lobby: newTree(func(a, b *room) bool { return a.number < b.number }),
		}
		r.games[name] = g
	}
	return g
}

// prune forgets a game that nothing refers to.
func (r *Rules) prune(g *game) {
	if len(g.players)+len(g.matches)+len(g.rooms)+len(g.servers) == 0 {
		delete(r.games, g.name)
	}
}

func newTree[T any](less func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(less, btree.Options{NoLocks: true, Degree: 16})
}

func millis(d time.Duration) *int64 { return new(max(d, 0).Milliseconds()) }
