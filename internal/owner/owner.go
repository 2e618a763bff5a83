// Package owner is the one writer of the store. It applies gateways' intents to the rules and
// gathers the changes and news that result, for its caller to commit and then publish.
// It does no I/O and starts no goroutine.
package owner

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/duovar/duovar/clients/wire"
	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/census"
	"github.com/duovar/duovar/internal/identity"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/settings"
	"github.com/duovar/duovar/internal/vars"
	"github.com/duovar/duovar/pairing"
)

const (
	// fullBatch is how many bytes of changes and news are enough for one commit.
	fullBatch = 512 << 10
	// expiryBudget is how many variables one tick may expire, and how many sessions it may forget.
	expiryBudget = 2000
	// noGame holds the variables of the whole server, and is the game of a request about it.
	noGame = ""
)

// Config is what an owner takes from outside.
type Config struct {
	// Epoch is higher than that of any owner before.
	Epoch    uint64
	Settings *settings.Settings
	Now      func() time.Time
	Seed     [32]byte
	Audience link.Audience
}

// Batch is the outcome of the steps since the last one. If Commit is set, Packets
// must wait until Changes are saved, even if there are none: a replaced owner must not answer reads.
type Batch struct {
	Changes []cloudvar.Var
	Commit  bool
	Packets []link.Packet
}

// Owner is for one goroutine.
type Owner struct {
	Config
	store  *cloudvar.Store
	rules  *pairing.Rules
	vars   *vars.Service
	random *rand.ChaCha8
	keys   identity.Keys
	clock  heartbeat.Clock
	now    time.Duration

	sessions     map[playerKey]*session
	unsaved      []*session
	absent       []absence
	absentWeight int
	gateways     []*gateway
	// mailed is the highest position of any mail, so that a gateway that is forgotten and returns sees a gap.
	mailed uint64
	feeds  feeds
	census *census.Census
	// promoteAt is when a waiting key starts to sign, or 0. After a restart the wait starts afresh.
	promoteAt time.Duration
	// revocations counts the times that all operators' tokens were revoked.
	revocations uint64
	// outboxBytes is the size of the match events that wait for the history.
	outboxBytes int
	// decoded and parsed are reused for each packet and request.
	decoded []link.Intent
	parsed  wire.Request
	// caused counts the bytes of the events that the present intent has led to.
	caused int

	batch Batch
	size  int
	// announced is how many of the store's changes the batch has news of.
	announced int
}

// New takes over a store, and carries on from what it holds.
func New(store *cloudvar.Store, config Config) (*Owner, error) {
	o := &Owner{Config: config, store: store, random: rand.NewChaCha8(config.Seed), sessions: map[playerKey]*session{}}
	o.rules = pairing.New(pairing.Config{
		Store: store, Settings: config.Settings.Queue, Random: o.random, Wall: config.Now,
		MaxRooms: config.Settings.Limits.RoomsPerGame,
	})
	o.vars = vars.New(vars.Config{Store: store, Settings: config.Settings, Now: config.Now, Playing: o.rules.Playing})
	o.rules.Admit = func(game, queue string) *wire.Error { return o.vars.AdmitQueue(game, queue, o.rules.Retire) }
	o.readClock()
	for _, restore := range []func() error{o.recoverKeys, o.recoverRevocations, o.recoverOutbox, o.recoverSessions, o.rules.Recover} {
		if err := restore(); err != nil {
			return nil, fmt.Errorf("the saved state is damaged; restore a backup: %w", err)
		}
	}
	o.startCensus()
	o.send(link.EveryGatewaySubject, link.Encode(&link.Mail{Epoch: o.Epoch}))
	o.startFeeds()
	o.settle()
	return o, nil
}

func (o *Owner) readClock() {
	o.now = o.clock.Read(o.Now())
	o.rules.Advance(o.now)
}

// Deliver takes a packet from a gateway or a back end.
func (o *Owner) Deliver(packet link.Packet) {
	o.readClock()
	switch packet.Subject {
	case link.CallSubject:
		o.call(packet)
	case link.OutboxSubject:
		o.serveOutbox(packet)
	default:
		intents := link.Intents{List: o.decoded}
		if link.Decode(packet.Data, &intents) == nil {
			o.receive(&intents)
		}
		clear(intents.List)
		o.decoded = intents.List[:0]
	}
}

// Tick acts on deadlines.
func (o *Owner) Tick() {
	o.readClock()
	o.lapseGateways()
	o.rules.Tick()
	o.settle()
	o.forgetAbsent()
	for budget := expiryBudget; budget > 0 && o.store.Expire(o.Now().UnixMilli()); budget-- {
	}
	o.tellPositions()
	o.promoteKey()
	o.census.Tick(o.Now())
}

// Full reports whether enough has gathered for one commit.
func (o *Owner) Full() bool { return o.size >= fullBatch }

// Cut returns all that has gathered.
func (o *Owner) Cut() Batch {
	o.saveSessions()
	o.rules.Save()
	o.announceChanges()
	o.batch.Changes, o.announced = o.store.TakeChanges(), 0
	o.batch.Commit = o.batch.Commit || len(o.batch.Changes) > 0
	for _, g := range o.gateways {
		o.post(g)
	}
	batch := o.batch
	o.batch, o.size = Batch{Packets: make([]link.Packet, 0, len(batch.Packets))}, 0
	return batch
}

// send publishes something once the batch is committed.
func (o *Owner) send(subject string, data []byte) {
	o.batch.Packets = append(o.batch.Packets, link.Packet{Subject: subject, Data: data})
	o.batch.Commit = true
	o.size += len(data)
}
