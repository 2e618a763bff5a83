// Package world runs the real gateways and owner in virtual time, joined by a bus and a log in memory
// that fail on request, and has a model player to put in front of them. One seed always gives one run.
package world

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/duovar/duovar/cloudvar"
	"github.com/duovar/duovar/heartbeat"
	"github.com/duovar/duovar/internal/link"
	"github.com/duovar/duovar/internal/settings"
)

// Weather is how badly the network and the disk behave. The zero Weather is perfect and takes no time.
type Weather struct {
	// Delay is the most that a packet, a frame or a commit takes.
	Delay time.Duration
	// Loss and Duplication are the chances for each packet between gateways and the owner.
	Loss, Duplication float64
}

// World is a cluster. It is for one goroutine.
type World struct {
	Schedule
	Weather Weather
	Nodes   []*Node
	// Saved is what the log holds: all that would survive a power cut.
	Saved *cloudvar.Store

	// Committed, if set, sees each record once it is in Saved.
	Committed func(changes []cloudvar.Var)
	// Published, if set, sees what a NATS subscriber to everything would.
	Published func(link.Packet)
	// Noted, if set, is told of what the cluster does by itself.
	Noted func(text string)

	settings *settings.Settings
	random   *rand.Rand
	log      log
	// gameServers are by the subjects that they listen to.
	gameServers map[string]*GameServer
	tick        time.Duration
}

var dawn = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// New returns a world whose nodes are all down. Set its hooks, then start them.
func New(s *settings.Settings, nodes int, seed uint64) *World {
	w := &World{Saved: cloudvar.New(), settings: s, gameServers: map[string]*GameServer{}, tick: heartbeat.Tick, random: rand.New(rand.NewPCG(seed, 0))}
	for i := range nodes {
		w.Nodes = append(w.Nodes, &Node{world: w, index: i, lanes: make([]lane, nodes)})
	}
	return w
}

// Time is the date on the virtual clock.
func (w *World) Time() time.Time { return dawn.Add(w.now) }

// Doze makes long idle stretches cheap: nodes tick as seldom as their clocks allow, and nothing is delayed or doubled.
func (w *World) Doze() { w.tick, w.Weather = link.PingInterval, Weather{} }

func (w *World) note(format string, args ...any) {
	if w.Noted != nil {
		w.Noted(fmt.Sprintf(format, args...))
	}
}

func (w *World) seed() (seed [32]byte) {
	binary.BigEndian.PutUint64(seed[:], w.random.Uint64())
	return seed
}

func (w *World) chance(p float64) bool { return p > 0 && w.random.Float64() < p }

// delay is mostly short, and now and then close to the weather's worst.
func (w *World) delay() time.Duration {
	if w.Weather.Delay == 0 {
		return 0
	}
	r := w.random.Float64()
	return time.Duration(r * r * r * float64(w.Weather.Delay))
}

// publish hands a packet to each subscriber. A gateway does not hear its own.
func (w *World) publish(from *process, byOwner bool, p link.Packet) {
	if from.node.cutOff {
		return
	}
	if w.Published != nil {
		w.Published(p)
	}
	if s := w.gameServers[p.Subject]; s != nil {
		w.carry(&s.in, func() { s.deliver(p) })
	}
	for i, n := range w.Nodes {
		switch to := n.process; {
		case to == nil || n.cutOff:
		case p.Subject == link.OwnerSubject:
			w.toOwner(&from.node.lanes[i], to, p)
		case (byOwner || to != from) && to.hears(p.Subject):
			w.carry(&from.node.lanes[i], func() { to.do(func() { to.gateway.Deliver(p) }) })
		}
	}
}

func (w *World) toOwner(by *lane, to *process, p link.Packet) {
	if r := to.owner; r != nil {
		w.carry(by, func() { to.do(func() { r.deliver(p) }) })
	}
}

func (w *World) carry(by *lane, arrive func()) {
	if w.chance(w.Weather.Loss) {
		return
	}
	by.carry(&w.Schedule, w.delay(), arrive)
	if w.chance(w.Weather.Duplication) {
		w.After(2*w.delay(), arrive) // outside the lane, so that it may also come out of order
	}
}
